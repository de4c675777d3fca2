use serde_json::{Value, json};

use super::*;
use crate::{Agent, Device};

fn rules(typed: Value) -> Result<Rules, InvalidValue> {
    Rules::parse(serde_json::from_value(typed).unwrap())
}

fn split(weights: &[u32]) -> Result<Split, InvalidValue> {
    let variant = |(&weight, n)| Variant { long_url: format!("https://example.com/{n}"), weight };
    Split::parse(weights.iter().zip(0..).map(variant).collect())
}

#[test]
fn the_first_rule_whose_conditions_all_hold_wins() {
    let rules = rules(json!([
        {"country": ["de", "AT"], "os": ["iOS"], "long_url": "https://example.com/both"},
        {"language": ["pt_BR"], "long_url": "https://example.com/brazil"},
        {"language": ["de"], "long_url": "https://example.com/german"},
        {"device": ["Tablet"], "long_url": "https://example.com/tablet"},
    ]))
    .unwrap();
    for (country, os, device, language, expected) in [
        ("AT", "iOS", Device::Tablet, "de", Some("both")),
        ("AT", "Android", Device::Tablet, "DE-at", Some("german")),
        ("", "iOS", Device::Tablet, "den", Some("tablet")),
        ("FR", "iOS", Device::Mobile, "pt-br", Some("brazil")),
        ("FR", "iOS", Device::Mobile, "pt", None),
    ] {
        let agent = Agent { is_bot: false, device, browser: "", os };
        let visitor = Profile { country: country.parse().ok(), agent, language: Some(language) };
        let page = rules
            .first_match(&visitor)
            .and_then(|(_, rule)| rule.long_url.as_str().rsplit('/').next());
        assert_eq!(page, expected, "{visitor:?}");
    }
}

#[test]
fn a_rule_that_could_never_work_is_refused_by_its_number() {
    for (condition, values, cause) in [
        ("country", json!(["Germany"]), "two-letter"),
        ("country", json!(["uk"]), "GB"),
        ("os", json!(["iphone"]), "ios, android"),
        ("device", json!(["phone"]), "desktop, mobile"),
        ("language", json!(["german"]), "pt-BR"),
        ("language", json!([]), "needs a country"),
    ] {
        let good = json!({"os": ["ios"], "long_url": "https://example.com/"});
        let bad = json!({condition: values, "long_url": "https://example.com/"});
        let InvalidValue(message) = rules(json!([good, bad])).unwrap_err();
        assert!(message.starts_with("Rule 2: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn only_the_best_language_counts() {
    for (header, best) in [
        ("de-DE,de;q=0.9,en;q=0.8", Some("de-DE")),
        ("en; q=0.5, fr , de", Some("fr")),
        ("de;q=0, *, en;Q=0.1", Some("en")),
        ("de;q=much", None),
        ("", None),
    ] {
        assert_eq!(preferred_language(header), best, "{header}");
    }
}

#[test]
fn a_split_shares_lots_by_weight() {
    let split = split(&[0, 70, 0, 30]).unwrap();
    let lots = (0..1_000).map(|n| n * (u64::MAX / 1_000) + 1_000);
    let picks: Vec<_> = lots.chain([0, u64::MAX]).map(|lot| split.pick(lot).unwrap()).collect();
    let count = |end| picks.iter().filter(|url| url.as_str().ends_with(end)).count();
    assert_eq!(['0', '1', '2', '3'].map(count), [0, 701, 0, 301]);
}

#[test]
fn a_split_needs_a_weight() {
    assert!(split(&[0, 0]).is_err());
    assert!(split(&[1; Split::MAX_VARIANTS + 1]).is_err());
    assert_eq!(split(&[]).unwrap().pick(0), None);
}

#[test]
fn a_query_is_forwarded_byte_for_byte() {
    for (location, query, expected) in [
        ("/p", "a=%2f+%zz&a=2&&b", "/p?a=%2f+%zz&a=2&&b"),
        ("/p?x=1#top?y", "a=1", "/p?x=1&a=1#top?y"),
        ("/p#/route?y", "a=1", "/p?a=1#/route?y"),
        ("/p?", "a", "/p?a"),
        ("/p?x=1&", "a", "/p?x=1&a"),
        ("/p", "qr", "/p"),
        ("/p", "", "/p"),
        ("/p", "qr=&a=qr&qrcode=1&qr=7", "/p?a=qr&qrcode=1&qr=7"),
    ] {
        assert_eq!(with_query(location, query, false), expected);
    }
}

#[test]
fn an_overriding_query_replaces_only_parameters_of_the_same_name() {
    for (location, query, expected) in [
        ("/p?a=1&b=%2f&a=2#a=3", "a=9", "/p?b=%2f&a=9#a=3"),
        ("/p?a+b=1&A=1&ab=1", "a%20b=2&a", "/p?A=1&ab=1&a%20b=2&a"),
        ("/p?qr=1&&a=1", "qr&&b", "/p?qr=1&&a=1&&b"),
        ("/p?a=1", "", "/p?a=1"),
    ] {
        assert_eq!(with_query(location, query, true), expected);
    }
}

#[test]
fn the_stored_form_is_fixed() {
    let stored = json!({
        "starts_at": "2031-01-01T00:00:00Z", "forward_query": true, "max_clicks": 3,
        "password": "$argon2id$", "rules": [{"os": ["ios"], "long_url": "https://example.com/i"}],
        "split": [{"long_url": "https://example.com/0", "weight": 1}],
    });
    let campaign: Campaign = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(json!(campaign), stored);
}
