use serde_json::json;

use super::*;

const GOOGLE: Restriction =
    Restriction::Google { threat: Threat::Phishing, advisor: Advisor::WebRisk };

fn feed() -> Restriction {
    Restriction::Feed { name: "list.txt".into() }
}

fn with(restrictions: impl IntoIterator<Item = Restriction>) -> Safety {
    let mut safety = Safety::default();
    restrictions.into_iter().for_each(|restriction| safety.impose(restriction));
    safety
}

#[test]
fn the_gravest_is_in_force_and_the_others_outlast_it() {
    let mut safety = with([Restriction::Reported, Restriction::Review, GOOGLE]);
    for expected in [GOOGLE, Restriction::Review, Restriction::Reported] {
        assert_eq!(safety.in_force(), Some(&expected));
        safety.lift(|restriction| *restriction == expected);
    }
    assert_eq!(with([Restriction::Unscanned { held: false }]).in_force(), None);
}

#[test]
fn a_release_covers_what_was_overruled_and_nothing_else() {
    let mut from_feed = with([feed()]);
    from_feed.release();
    for again in [feed(), GOOGLE, Restriction::Reported] {
        from_feed.impose(again);
    }
    assert_eq!(from_feed.restrictions(), [Restriction::Reported]);

    let mut from_waiting = with([Restriction::Review, Restriction::Unscanned { held: true }]);
    from_waiting.release();
    from_waiting.impose(feed());
    assert_eq!(from_waiting.restrictions(), [feed(), Restriction::Unscanned { held: false }]);
}

#[test]
fn a_release_ends_with_the_destination() {
    let mut safety = with([feed()]);
    safety.release();
    assert_eq!(safety.for_new_destination(), Safety::default());
}

#[test]
fn the_stored_form_is_pinned() {
    let id = "00000000-0000-0000-0000-000000000000";
    let since = "1970-01-01T00:00:00Z";
    let stored = json!({
        "restrictions": [
            { "kind": "blocked", "note": null },
            { "kind": "suspended", "user": id, "since": since },
            { "kind": "blocklist", "entry": id, "pattern": "bad.example" },
            { "kind": "feed", "name": "list.txt" },
            { "kind": "google", "threat": "unwanted_software", "advisor": "safe_browsing" },
            { "kind": "lapsed" },
            { "kind": "review" },
            { "kind": "disguised", "how": "look_alike" },
            { "kind": "reported" },
            { "kind": "unscanned", "held": false },
        ],
        "pardons": [
            "threats", { "entry": id }, { "suspension": since }, "disguise", "reports",
        ],
    });
    let safety: Safety = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(json!(safety), stored);
    assert!(safety.restrictions().iter().all(|one| json!(one)["kind"] == one.kind()));
}

#[test]
fn an_unknown_restriction_blocks_the_link_until_an_administrator_releases_it() {
    for unknown in [
        json!({ "kind": "court_order", "case": 7 }),
        json!({ "kind": "google", "threat": "a_new_threat", "advisor": "web_risk" }),
        json!({ "kind": "review", "until": "2031-01-01T00:00:00Z" }),
    ] {
        let stored = json!({ "restrictions": [{ "kind": "reported" }, unknown], "pardons": [] });
        let safety: Safety = serde_json::from_value(stored.clone()).unwrap();
        assert!(safety.marks().any(|mark| unknown["kind"] == mark), "{unknown}");
        let mut safety = safety.for_new_destination();
        assert_eq!((safety.effect(), json!(safety)), (Effect::Block, stored));
        safety.release();
        assert_eq!(safety.effect(), Effect::None);
    }
    let without_a_kind = json!({ "restrictions": [{ "kine": "review" }], "pardons": [] });
    assert!(serde_json::from_value::<Safety>(without_a_kind).is_err());
}
