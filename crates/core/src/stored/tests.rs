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
