use serde_json::{Value, json};

use super::*;
use crate::{Code, Domain};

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
