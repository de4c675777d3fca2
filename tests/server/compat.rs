//! The APIs of other products, on the wire. `tests/clients` runs their real clients.

mod bitly;
mod shlink;
mod yourls;

use crate::support::*;

/// Sends a request with the key wherever one of the products expects it. `line` has a method, a
/// path and perhaps a body.
async fn call(caller: &Caller, line: &str) -> Answer {
    let mut parts = line.splitn(3, ' ');
    let (method, path) = (parts.next().unwrap().parse().unwrap(), parts.next().unwrap());
    let request = caller.anonymous(method, &path.replace("KEY", &caller.key));
    let request = request.bearer_auth(&caller.key).header("x-api-key", &caller.key);
    Answer::to(request.body(parts.next().unwrap_or_default().to_owned())).await
}

#[tokio::test]
async fn they_give_the_same_rights_as_our_own_api_and_ignore_no_parameter() {
    let app = TestApp::start().await;
    let (_, stranger) = app.add_user("a@example.com", "member").await;
    let reader = app.issue_key(json!({ "read_only": true })).await;
    let link = json!({ "custom_alias": "a", "long_url": "https://example.com/secret", "tags": ["secret"] });
    let before = app.try_create(link).await.json;
    let group = format!("GET v4/groups/{}/bitlinks", before["owner_id"].as_str().unwrap());
    let reads = [
        "GET rest/v3/short-urls/a",
        "GET rest/v3/short-urls/a/visits",
        "GET rest/v3/short-urls/a/redirect-rules",
        "GET yourls-api.php?signature=KEY&action=expand&shorturl=a",
        "GET yourls-api.php?signature=KEY&action=url-stats&shorturl=a",
        "GET v4/bitlinks/sho.rt/a",
        "GET v4/bitlinks/sho.rt/a/clicks",
        r#"POST v4/expand {"bitlink_id": "sho.rt/a"}"#,
        &group,
    ];
    let lists = [
        "GET rest/v3/short-urls",
        "GET rest/v3/tags",
        "GET rest/v3/tags/stats",
        "GET yourls-api.php?signature=KEY&action=stats&limit=9",
    ];
    let changes = [
        r#"PATCH rest/v3/short-urls/a {"title": "New"}"#,
        "DELETE rest/v3/short-urls/a",
        "POST rest/v3/short-urls/a/redirect-rules {}",
        r#"PATCH rest/v3/domains/redirects {"domain": "sho.rt"}"#,
        r#"PATCH v4/bitlinks/sho.rt/a {"title": "New"}"#,
        "DELETE v4/bitlinks/sho.rt/a",
    ];
    let own_writes = [
        r#"POST rest/v3/short-urls {"longUrl": "https://example.com/"}"#,
        "GET rest/v3/short-urls/shorten?apiKey=KEY&longUrl=example.com",
        r#"PUT rest/v3/tags {"oldName": "secret", "newName": "b"}"#,
        "DELETE rest/v3/tags?tags[]=secret",
        "GET yourls-api.php?signature=KEY&action=shorturl&url=example.com",
        r#"POST v4/shorten {"long_url": "https://example.com/"}"#,
    ];
    for line in reads.iter().chain(&changes) {
        assert_eq!(call(&stranger, line).await.status, 403, "{line}");
    }
    for line in lists {
        assert!(!call(&stranger, line).await.expect(200).text.contains("secret"), "{line}");
    }
    for line in reads.iter().chain(&lists) {
        assert_eq!(call(&reader, line).await.status, 200, "{line}");
    }
    for line in changes.iter().chain(&own_writes) {
        assert_eq!(call(&reader, line).await.status, 403, "{line}");
    }
    for line in [&reads[..], &lists, &changes, &own_writes].concat() {
        let status = if line.contains("rest/") { 401 } else { 403 };
        assert_eq!(
            call(&app.with_key("a-key-that-is-not-known"), line).await.status,
            status,
            "{line}"
        );
    }
    for line in [&reads[..], &lists, &changes, &own_writes].concat() {
        let mut parts = Vec::from_iter(line.splitn(3, ' ').map(str::to_owned));
        let separator = if parts[1].contains('?') { '&' } else { '?' };
        parts[1] += &format!("{separator}nonsense=1");
        let answer = call(&app, &parts.join(" ")).await;
        assert!(answer.status == 400 && answer.text.contains("nonsense"), "{line}: {answer:?}");
    }
    assert_eq!(app.get("links").await.json["links"], json!([before]));
}

#[tokio::test]
async fn they_have_the_same_blocklist_and_rate_limit() {
    let app = TestApp::with(|setup| setup.limit_each_key_to("3/h")).await;
    app.post("blocklist", json!({ "entry": "bad.example" })).await.expect(201);
    let creates = [
        (
            r#"POST rest/v3/short-urls {"longUrl": "https://HOST/"}"#,
            "type",
            ["invalid-data", "rate-limited"],
        ),
        (
            "GET yourls-api.php?signature=KEY&format=json&action=shorturl&url=HOST",
            "code",
            ["error:spam", "error:flood"],
        ),
        (
            r#"POST v4/shorten {"long_url": "https://HOST/"}"#,
            "message",
            ["INVALID_ARG_LONG_URL", "RATE_LIMIT_EXCEEDED"],
        ),
    ];
    for (round, host, status) in [(0, "bad.example", 400), (1, "good.example", 429)] {
        for (line, field, codes) in creates {
            let answer = call(&app, &line.replace("HOST", host)).await.expect(status);
            assert!(answer.string(field).ends_with(codes[round]), "{}", answer.text);
            assert_eq!(answer.headers.contains_key("retry-after"), status == 429);
        }
    }
}
