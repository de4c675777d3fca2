//! Tests of the Cloudflare and Fastly clients, against mock servers.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::{
    ops::Range,
    sync::Arc,
    time::{Duration, SystemTime},
};

use hopwell_core::{
    Rate,
    ports::{Edge, EdgeCopy},
};
use hopwell_testkit::{CdnMock, Relay};

fn edge(url: &str) -> Arc<dyn Edge> {
    hopwell_edge::connect(&url.parse().unwrap()).unwrap()
}

fn tags(numbers: Range<usize>) -> Vec<String> {
    numbers.map(|n| format!("link-{n:04}")).collect()
}

fn copies(numbers: Range<usize>) -> Vec<EdgeCopy> {
    let copy = |tag| EdgeCopy { host: "sho.rt".into(), path: format!("/{tag}"), tag };
    tags(numbers).into_iter().map(copy).collect()
}

async fn both() -> [CdnMock; 2] {
    [CdnMock::cloudflare().await, CdnMock::fastly().await]
}

#[tokio::test]
async fn tags_are_purged_once_each_in_batches_that_the_cdn_takes() {
    for (cdn, limit) in both().await.into_iter().zip([100, 256]) {
        let edge = edge(&cdn.url());
        assert_eq!(edge.batch_limit(), limit);
        edge.purge(&[]).await.unwrap();
        edge.purge(&[copies(0..limit + 1), copies(0..5)].concat()).await.unwrap();
        assert_eq!(cdn.batches(), [tags(0..limit), tags(limit..limit + 1)]);
        assert_eq!(cdn.requests(), 2);
    }
}

#[tokio::test]
async fn a_wrong_token_fails_in_the_cdns_words() {
    for (cdn, words) in both().await.into_iter().zip(["code 10000", "credentials"]) {
        let edge = edge(&cdn.url().replace(CdnMock::TOKEN, "s3cret"));
        let error = edge.purge(&copies(0..1)).await.unwrap_err();
        assert!(error.cause.contains("401") && error.cause.contains(words), "{error}");
        assert!(!edge.name().contains("s3cret"));
        assert_eq!((error.retry_after, cdn.purged()), (None, vec![]));
    }
}

#[tokio::test]
async fn a_200_that_confirms_nothing_is_a_failure() {
    let unsuccessful = r#"{"success": false, "errors": [{"code": 1, "message": "No"}]}"#;
    let too_large = " ".repeat(2_000_000) + r#"{"success": true}"#;
    for cdn in both().await {
        let edge = edge(&cdn.url());
        for body in [unsuccessful, r#"{"link-0000": "1"}"#, "<p>Sign in", "", "[]", &too_large] {
            cdn.answer_next(200, &[], body);
            assert!(edge.purge(&copies(0..2)).await.is_err(), "{body:.80}");
        }
    }
}

#[tokio::test]
async fn an_error_is_one_short_line_without_the_token() {
    let words = format!("Bad\n{} {}", CdnMock::TOKEN, "é".repeat(5_000));
    let body = serde_json::json!({
        "success": false, "errors": [{"code": 1, "message": words}], "msg": words,
    });
    for cdn in both().await {
        cdn.answer_next(400, &[], &body.to_string());
        let cause = edge(&cdn.url()).purge(&copies(0..1)).await.unwrap_err().cause;
        assert!(cause.starts_with("it answered 400 Bad Request: Bad … éé"), "{cause}");
        assert!(cause.chars().count() < 400);
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    for (cdn, elsewhere) in both().await.into_iter().zip(both().await) {
        cdn.answer_next(307, &[("location", &format!("http://{}/", elsewhere.address()))], "");
        let error = edge(&cdn.url()).purge(&copies(0..1)).await.unwrap_err();
        assert!(error.cause.contains("307"), "{error}");
        assert_eq!(elsewhere.requests(), 0);
    }
}

#[tokio::test]
async fn an_outage_fails_and_the_next_call_works() {
    for cdn in both().await {
        let relay = Relay::to(&cdn.address().to_string()).await;
        let edge =
            edge(&cdn.url().replace(&cdn.address().to_string(), &relay.address().to_string()));
        cdn.set_down(true);
        assert!(edge.purge(&copies(0..1)).await.unwrap_err().cause.contains("503"));
        cdn.set_down(false);
        relay.cut();
        assert!(edge.purge(&copies(0..1)).await.unwrap_err().cause.contains("cannot be reached"));
        relay.mend();
        edge.purge(&copies(1..2)).await.unwrap();
        assert_eq!(cdn.purged().last(), tags(1..2).last());
    }
}

#[tokio::test]
async fn cloudflares_calls_are_paced_so_that_none_is_refused() {
    let cdn = CdnMock::cloudflare().await;
    cdn.limit(Rate::new(20, 1), 25);
    let edge = edge(&format!("{}&rate=20/s", cdn.url()));
    for n in 0..40 {
        edge.purge(&copies(n..n + 1)).await.unwrap();
    }
    assert_eq!((cdn.purged(), cdn.requests()), (tags(0..40), 40));
}

#[tokio::test]
async fn fastlys_keys_are_paced_so_that_none_is_refused() {
    let cdn = CdnMock::fastly().await;
    cdn.limit(Rate::new(1_000, 1), 1_300);
    edge(&format!("{}&rate=1000/s", cdn.url())).purge(&copies(0..2_048)).await.unwrap();
    assert_eq!((cdn.purged(), cdn.requests()), (tags(0..2_048), 8));
}

#[tokio::test]
async fn a_limit_that_others_have_used_up_says_when_to_return() {
    // Cloudflare gives no time, so the client waits for the next token. Fastly gives its reset
    // time.
    for (cdn, seconds) in both().await.into_iter().zip([12..13, 300..602]) {
        cdn.limit(Rate::new(1, 600), 1);
        edge(&cdn.url()).purge(&copies(0..1)).await.unwrap();
        let error = edge(&cdn.url()).purge(&copies(1..2)).await.unwrap_err();
        assert!(seconds.contains(&error.retry_after.unwrap().as_secs()), "{error:?}");
        assert_eq!(cdn.purged(), tags(0..1));
    }
}

#[tokio::test]
async fn cloudflares_code_for_its_limit_counts_under_any_status() {
    let cdn = CdnMock::cloudflare().await;
    cdn.answer_next(200, &[], r#"{"success": false, "errors": [{"code": 1134, "message": ""}]}"#);
    let error = edge(&cdn.url()).purge(&copies(0..1)).await.unwrap_err();
    assert_eq!(error.retry_after, Some(Duration::from_secs(12)));
}

#[tokio::test]
async fn nothing_is_sent_until_retry_after_has_passed() {
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(900));
    let forever = u64::MAX.to_string();
    for (header, seconds) in [("300", 300..301), (&date, 600..901), (&forever, 3_600..3_601)] {
        for cdn in both().await {
            let edge = edge(&cdn.url());
            cdn.answer_next(429, &[("retry-after", header)], "");
            let error = edge.purge(&copies(0..1)).await.unwrap_err();
            assert!(seconds.contains(&error.retry_after.unwrap().as_secs()), "{error:?}");
            assert!(edge.purge(&copies(0..1)).await.unwrap_err().retry_after.is_some());
            assert_eq!(cdn.requests(), 1);
        }
    }
}

#[tokio::test]
async fn another_server_on_nginxs_port_purges_nothing() {
    let other = CdnMock::fastly().await;
    let edge = edge(&format!("nginx+http://{}", other.address()));
    for status in [404, 200] {
        other.answer_next(status, &[], "");
        let error = edge.purge(&copies(0..1)).await.unwrap_err();
        assert!(error.cause.contains("not as the purge listener"), "{error}");
    }
}
