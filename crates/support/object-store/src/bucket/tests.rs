use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::mpsc,
    thread,
};

use object_store::ObjectStoreExt;

use super::*;
use crate::failure;

const ROLE: &str = r#"{"AccessKeyId": "ROLEKEY", "SecretAccessKey": "hush", "Token": "t",
    "Expiration": "2099-01-01T00:00:00Z"}"#;
const VARIABLES: [(&str, &str); 4] = [
    ("AWS_ACCESS_KEY_ID", "ENVKEY"),
    ("AWS_SECRET_ACCESS_KEY", "hush"),
    ("AWS_SESSION_TOKEN", "envtoken"),
    ("AWS_REGION", "there"),
];

/// Reads a file from a mock server that answers with `status` and `code`, and that also plays the
/// metadata service. Returns the error, and the heads of the requests.
async fn read(url: &str, variables: &[(&str, &str)], status: u16, code: &str) -> (String, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    let refusal = format!("<Error>\n<Code>{code}</Code><Message>KEY hush</Message></Error>");
    let (seen, requests) = mpsc::channel();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
            let (status, body) = match head.split(' ').nth(1).unwrap() {
                path if path.ends_with("security-credentials/name") => (200, ROLE),
                path if path.starts_with("/latest/") => (200, "name"),
                _ => (status, refusal.as_str()),
            };
            seen.send(head + "\n").unwrap();
            let headers = format!("connection: close\r\ncontent-length: {}", body.len());
            write!(client, "HTTP/1.1 {status} \r\n{headers}\r\n\r\n{body}").unwrap();
        }
    });
    let variable = |name: &str| match name {
        "AWS_ENDPOINT_URL" | "AWS_EC2_METADATA_SERVICE_ENDPOINT" => Some(server.clone()),
        _ => variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string()),
    };
    let failure = match url.parse::<Bucket>().unwrap().open(&variable) {
        Ok(store) => failure::cause(&store.get(&"file".into()).await.unwrap_err()),
        Err(refusal) => refusal,
    };
    (failure, requests.try_iter().collect())
}

#[tokio::test]
async fn the_url_comes_before_the_variables() {
    let (_, sent) = read("s3://KEY:a/b+c@bucket/a/b?region=here", &VARIABLES, 404, "").await;
    assert!(
        sent.starts_with("GET /bucket/a/b/file ") && sent.contains("Credential=KEY/"),
        "{sent}"
    );
    assert!(sent.contains("/here/s3/") && !sent.contains("envtoken"), "{sent}");

    let (_, sent) = read("s3://bucket", &VARIABLES, 404, "").await;
    assert!(["=ENVKEY/", "/there/s3/", "envtoken"].iter().all(|it| sent.contains(it)), "{sent}");
}

#[tokio::test]
async fn the_metadata_service_is_asked_only_by_the_option() {
    let (failure, sent) = read("s3://bucket", &VARIABLES[..1], 404, "").await;
    assert!(failure.starts_with("it has no key") && sent.is_empty(), "{failure} {sent}");

    let (_, sent) = read("s3://bucket?role=true", &VARIABLES, 404, "").await;
    assert!(sent.starts_with("PUT /latest/api/token") && sent.contains("=ROLEKEY/"), "{sent}");
}

#[tokio::test]
async fn a_failure_is_one_line_after_a_few_tries() {
    for (status, code, tries, line) in [
        (404, "NoSuchKey", 1, "there is no such file"),
        (404, "NoSuchBucket", 1, "the server answered 404 Not Found (NoSuchBucket)"),
        (503, "SlowDown", 4, "the server answered 503 Service Unavailable (SlowDown)"),
        (
            403,
            "KEY hush",
            1,
            "the server answered 403 Forbidden; check the key, its secret and its permissions",
        ),
    ] {
        let (failure, sent) = read("s3://KEY:hush@bucket", &[], status, code).await;
        assert_eq!((failure.as_str(), sent.matches("GET /").count()), (line, tries));
    }
}
