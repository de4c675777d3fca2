use serde_json::{Value, json};

use super::*;
use crate::{Code, Domain, Patch, Restriction, Status};

fn key() -> LinkKey {
    LinkKey { domain: Domain::DEFAULT, code: Code::from_stored("Menu") }
}

fn plain() -> Value {
    json!({
        "format": 1, "id": "01900000-0000-7000-8000-000000000001", "origin": 0, "version": 3,
        "created_at": "2030-01-01T00:00:00.000001Z", "long_url": "https://example.com/",
        "paused": false, "redirect_status": 302,
    })
}

#[test]
fn the_stored_form_is_pinned() {
    let mut full = plain();
    let more = json!({
        "origin": 2, "owner": "01900000-0000-7000-8000-000000000002", "title": "Café",
        "tags": ["Spring"], "expires_at": "2031-01-01T00:00:00Z", "paused": true,
        "redirect_status": 308, "import": ["2030-02-01T00:00:00Z", 12],
        "safety": { "restrictions": [{ "kind": "review" }], "pardons": [] },
        "campaign": {
            "starts_at": null, "forward_query": true, "max_clicks": 5, "password": null,
            "rules": [], "split": [],
        },
    });
    full.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    for (stored, origin) in [(plain(), Origin::Generated), (full, Origin::Imported)] {
        let link = Link::from_stored(key(), &stored.to_string(), 4).unwrap();
        assert_eq!((link.origin, link.version, link.clicks_taken), (origin, 3, 4));
        assert_eq!(link.to_stored().unwrap().parse::<Value>().unwrap(), stored);
    }
    assert_eq!([Fate::Deleted, Fate::Expired].map(Fate::to_stored), [1, 2]);
}

#[test]
fn what_a_later_release_wrote_is_not_misread() {
    for (field, value) in [("format", 2), ("origin", 3), ("redirect_status", 303)] {
        let mut stored = plain();
        stored[field] = value.into();
        let read = Link::from_stored(key(), &stored.to_string(), 0);
        assert!(matches!(read, Err(StoreError::Damaged(_))), "{field}");
    }
}

#[test]
fn no_flipped_bit_lifts_a_limit_or_gives_a_destination_that_cannot_be_sent() {
    let mut stored = plain();
    stored["expires_at"] = json!("2031-01-01T00:00:00Z");
    stored["safety"] = json!({ "restrictions": [{ "kind": "review" }], "pardons": [] });
    stored["campaign"] = json!({
        "starts_at": "2030-06-01T00:00:00Z", "forward_query": false, "max_clicks": 1,
        "password": "a-hash", "rules": [], "split": [{ "long_url": "https://a.example/", "weight": 1 }],
    });
    let whole = stored.to_string().into_bytes();
    let read = |bytes: &[u8]| Link::from_stored(key(), str::from_utf8(bytes).ok()?, 0).ok();
    assert!(read(&whole).is_some());
    for bit in 0..8 * whole.len() {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let Some(Link { settings, safety, .. }) = read(&bytes) else { continue };
        let Campaign { starts_at, max_clicks, password, .. } = &settings.campaign;
        assert!(starts_at.is_some() && max_clicks.is_some() && password.is_some(), "{bit}");
        assert!(settings.expires_at.is_some() && !safety.restrictions().is_empty(), "{bit}");
        assert!(settings.destinations().all(|to| !to.as_str().contains(char::is_control)), "{bit}");
    }
}

/// A link as a newer version could have stored it.
fn from_a_newer_version() -> Value {
    let mut stored = plain();
    let fields = json!({ "card": { "title": "A" }, "notes": "B" });
    stored["extra"] = json!({ "checksum": 2_214_329_355_u32, "fields": fields });
    stored["campaign"] = json!(Campaign::default());
    stored["campaign"]["pixels"] = json!([1]);
    stored["safety"] = json!({
        "restrictions": [{ "kind": "court_order", "case": 7 }], "pardons": ["appeal"], "score": 3,
    });
    stored
}

#[test]
fn unknown_fields_survive_an_edit_and_a_moderation_decision() {
    let mut stored = from_a_newer_version();
    let link = Link::from_stored(key(), &stored.to_string(), 0).unwrap();
    let (edited, change) = (link.revised(None, link.created_at, |link| {
        let pause = Patch { paused: Some(true), ..Patch::default() };
        link.settings = pause.applied_to(link.settings.clone());
        link.safety.impose(Restriction::Reported);
    }))
    .unwrap();
    assert_eq!(edited.status(link.created_at), Status::Blocked);
    assert_eq!(Vec::from_iter(change.fields.keys()), ["paused", "restrictions"]);

    (stored["paused"], stored["version"]) = (json!(true), json!(4));
    stored["extra"]["fields"]["updated_at"] = json!(link.created_at);
    stored["extra"]["checksum"] = json!(441_094_840);
    stored["safety"]["restrictions"].as_array_mut().unwrap().push(json!({ "kind": "reported" }));
    assert_eq!(edited.to_stored().unwrap().parse::<Value>().unwrap(), stored);
}

#[test]
fn a_change_to_an_extra_field_enters_the_history() {
    let link = Link::from_stored(key(), &from_a_newer_version().to_string(), 0).unwrap();
    let remove = |link: &mut Link| _ = link.settings.extra.unknown.remove("notes");
    let (_, change) = link.revised(None, link.created_at, remove).unwrap();
    assert_eq!(json!(change.fields), json!({ "notes": { "from": "B", "to": null } }));
}

#[test]
fn no_flipped_bit_changes_an_extra_field_or_opens_a_link_with_an_unknown_restriction() {
    let whole = from_a_newer_version().to_string().into_bytes();
    let read = |bytes: &[u8]| Link::from_stored(key(), str::from_utf8(bytes).ok()?, 0).ok();
    let sound = read(&whole).unwrap();
    for bit in 0..8 * whole.len() {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let Some(link) = read(&bytes) else { continue };
        assert_eq!(link.settings.extra, sound.settings.extra, "{bit}");
        assert_eq!(link.status(link.created_at), Status::Blocked, "{bit}");
    }
}
