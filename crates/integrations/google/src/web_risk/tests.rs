use futures_util::future::join_all;

use super::*;
use crate::{
    tests::{BAD, Fixture},
    web_risk,
};

#[tokio::test]
async fn the_request_holds_no_user_fragment_or_key() {
    let fixture = Fixture::of(web_risk).await;
    fixture.threat("https://ann:secret@example.com/a?b=c&d#token", 0).await;
    assert_eq!(
        fixture.google.last_request().query().unwrap(),
        "threatTypes=MALWARE&threatTypes=SOCIAL_ENGINEERING&threatTypes=UNWANTED_SOFTWARE\
         &uri=https%3A%2F%2Fexample.com%2Fa%3Fb%3Dc%26d"
    );
}

#[tokio::test]
async fn a_clean_answer_is_kept_for_a_minute() {
    let fixture = Fixture::of(web_risk).await;
    assert_eq!(fixture.threat(BAD, 0).await, None);
    fixture.google.list("bad.example/", "MALWARE");
    assert_eq!(fixture.threat(BAD, 59).await, None);
    assert_eq!(fixture.threat(BAD, 60).await, Some(Threat::Malware));
}

#[tokio::test]
async fn simultaneous_checks_share_one_call() {
    let fixture = Fixture::of(web_risk).await;
    for (second, requests) in [(0, 1), (60, 2)] {
        join_all((0..1_000).map(|_| fixture.threat(BAD, second))).await;
        assert_eq!(fixture.google.requests(), requests);
    }
}

#[tokio::test]
async fn unknown_threat_types_are_passed_over() {
    for (types, expected) in
        [(r#"["FUTURE"]"#, None), (r#"["FUTURE","MALWARE"]"#, Some(Threat::Malware)), ("[]", None)]
    {
        let fixture = Fixture::of(web_risk).await;
        fixture
            .google
            .answer_next(200, format!(r#"{{"threat":{{"threatTypes":{types},"new":1}}}}"#));
        assert_eq!(fixture.threat(BAD, 0).await, expected);
    }
}

#[tokio::test]
async fn a_threat_with_a_past_expiry_or_none_is_given_but_not_kept() {
    for expiry in [r#","expireTime":"2029-12-31T23:59:59.045123456Z""#, ""] {
        let fixture = Fixture::of(web_risk).await;
        fixture
            .google
            .answer_next(200, format!(r#"{{"threat":{{"threatTypes":["MALWARE"]{expiry}}}}}"#));
        assert_eq!(fixture.threat(BAD, 0).await, Some(Threat::Malware));
        assert_eq!(fixture.threat(BAD, 0).await, None);
    }
}
