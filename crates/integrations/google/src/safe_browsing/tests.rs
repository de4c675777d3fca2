use super::*;
use crate::{
    safe_browsing,
    tests::{BAD, Fixture},
};

fn prefixes_sent(fixture: &Fixture) -> Vec<Vec<u8>> {
    let request = fixture.google.last_request();
    let sent = request.query_pairs().filter(|(name, _)| name == "hashPrefixes");
    sent.map(|(_, prefix)| URL_SAFE.decode(&*prefix).unwrap()).collect()
}

#[tokio::test]
async fn only_prefixes_that_are_not_cached_are_sent() {
    let fixture = Fixture::of(safe_browsing).await;
    fixture.threat("https://example.com/", 0).await;
    // The SHA-256 of `example.com/` starts with 73d986e0.
    assert_eq!(fixture.google.last_request().query(), Some("alt=proto&hashPrefixes=c9mG4A%3D%3D"));
    fixture.threat("https://example.com/a", 0).await;
    assert_eq!(prefixes_sent(&fixture), [&Sha256::digest("example.com/a")[..4]]);
}

#[tokio::test]
async fn an_empty_answer_is_kept_as_long_as_google_says_but_a_day_at_most() {
    for (said, kept) in [(300, 300), (3_600, 3_600), (u32::MAX, 86_400)] {
        let fixture = Fixture::of(safe_browsing).await;
        fixture.google.set_cache_seconds(said);
        assert_eq!(fixture.threat(BAD, 0).await, None);
        fixture.google.list("bad.example/", "POTENTIALLY_HARMFUL_APPLICATION");
        assert_eq!(fixture.threat(BAD, kept - 1).await, None);
        assert_eq!(fixture.threat(BAD, kept).await, Some(Threat::HarmfulApp));
    }
}

#[tokio::test]
async fn a_duration_of_zero_keeps_nothing() {
    let fixture = Fixture::of(safe_browsing).await;
    fixture.google.set_cache_seconds(0);
    fixture.google.list("bad.example/", "MALWARE");
    assert_eq!(fixture.threat(BAD, 0).await, Some(Threat::Malware));
    fixture.google.unlist("bad.example/");
    assert_eq!(fixture.threat(BAD, 0).await, None);
}

#[tokio::test]
async fn a_cached_threat_needs_no_answer_about_other_prefixes() {
    let fixture = Fixture::of(safe_browsing).await;
    fixture.google.list("bad.example/", "MALWARE");
    fixture.threat(BAD, 0).await;
    fixture.google.set_down(true);
    assert_eq!(fixture.threat("https://www.bad.example/new", 1).await, Some(Threat::Malware));
}

#[tokio::test]
async fn a_shared_prefix_is_no_threat_and_is_kept_ten_minutes() {
    let fixture = Fixture::of(safe_browsing).await;
    fixture.google.set_cache_seconds(3_600);
    fixture.google.list_collision("good.example/", "MALWARE");
    for (second, requests) in [(0, 1), (599, 1), (600, 2)] {
        assert_eq!(fixture.threat("https://good.example/a", second).await, None);
        assert_eq!(fixture.google.requests(), requests);
    }
    assert_eq!(prefixes_sent(&fixture), [&Sha256::digest("good.example/")[..4]]);
}

#[tokio::test]
async fn a_detail_that_is_not_for_enforcement_is_passed_over() {
    for (kind, attributes) in [
        ("MALWARE", &["CANARY"][..]),
        ("MALWARE", &["FRAME_ONLY"]),
        ("MALWARE", &["THREAT_ATTRIBUTE_UNSPECIFIED"]),
        ("MALWARE", &["FUTURE"]),
        ("THREAT_TYPE_UNSPECIFIED", &[]),
        ("FUTURE", &[]),
    ] {
        let fixture = Fixture::of(safe_browsing).await;
        fixture.google.list_with("bad.example/", kind, attributes);
        assert_eq!(fixture.threat(BAD, 0).await, None, "{kind} {attributes:?}");
        fixture.google.list("bad.example/", "UNWANTED_SOFTWARE");
        assert_eq!(fixture.threat(BAD, 300).await, Some(Threat::UnwantedSoftware));
    }
}

#[test]
fn no_part_of_an_answer_passes_for_the_whole() {
    let whole =
        [&b"\x0a\x26\x0a\x20"[..], &[7; 32], b"\x12\x02\x08\x02\x12\x03\x08\xac\x02"].concat();
    let result = SearchResult::read(&whole).unwrap();
    assert_eq!(threat_to(&[[7; 32]], &result.listings), Some(Threat::Phishing));
    assert_eq!(result.cache_duration.as_secs(), 300);
    assert!((0..whole.len()).all(|end| SearchResult::read(&whole[..end]).is_err()));
    // This response has a hash of only one byte.
    assert!(SearchResult::read(b"\x0a\x03\x0a\x01\x07\x12\x00").is_err());
}
