//! Tests of etcd's authentication, and of the error messages.

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy, sink},
    net::TcpListener,
};

use super::*;

/// A direct client of the server, which bypasses the coordinator.
pub struct DirectClient {
    http: reqwest::Client,
    host: String,
    token: String,
}

impl DirectClient {
    pub async fn of(location: &Location) -> Self {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let mut operator = Self { http, host: location.hosts.clone(), token: String::new() };
        let Address { user, password, .. } = url("etcd").parse().unwrap();
        let signed_in =
            operator.post("auth/authenticate", json!({ "name": user, "password": password }));
        operator.token = signed_in.await["token"].as_str().unwrap().into();
        operator
    }

    async fn post(&self, method: &str, body: Value) -> Value {
        let mut refusal = String::new();
        // A request is refused if another test changes a user while it is on its way.
        for _ in 0..10 {
            let mut request = self.http.post(format!("http://{}/v3/{method}", self.host));
            if !self.token.is_empty() {
                request = request.header("authorization", &self.token);
            }
            let response = request.json(&body).send().await.unwrap();
            if response.status().is_success() {
                return response.json().await.unwrap();
            }
            refusal = response.text().await.unwrap();
        }
        panic!("{method}: {refusal}");
    }
}

#[async_trait]
impl Operator for DirectClient {
    async fn get(&self, key: &str) -> Vec<u8> {
        let answer = self.post("kv/range", json!({ "key": BASE64.encode(key) })).await;
        BASE64.decode(answer["kvs"][0]["value"].as_str().unwrap_or_default()).unwrap()
    }

    async fn put(&self, key: &str, value: &[u8]) {
        self.post("kv/put", json!({ "key": BASE64.encode(key), "value": BASE64.encode(value) }))
            .await;
    }

    async fn delete(&self, key: &str) {
        self.post("kv/deleterange", json!({ "key": BASE64.encode(key) })).await;
    }
}

#[tokio::test]
async fn wrong_or_missing_credentials_are_named() {
    for (credentials, advice) in [
        ("root:hunter2@", "refused the user or the password"),
        ("nobody:hunter2@", "refused the user or the password"),
        ("", "USER:PASSWORD@"),
    ] {
        let ids = Location::on("etcd").with_credentials(credentials).open();
        for message in [outage(ids.high_water_mark().await), outage(ids.advance(1).await)] {
            assert!(message.contains(advice) && !message.contains("hunter2"), "{message}");
        }
    }
}

#[tokio::test]
async fn a_user_needs_only_the_key_and_replaces_a_token_that_has_ended() {
    let name = unique("user");
    let location = Location::on("etcd").with_credentials(&format!("{name}:secret@"));
    let (ids, root) = (location.open(), DirectClient::of(&location).await);
    root.post("auth/user/add", json!({ "name": name, "password": "secret" })).await;
    assert!(outage(ids.advance(10).await).contains("grant it readwrite"));

    let permission = json!({ "permType": "READWRITE", "key": BASE64.encode(location.key()) });
    root.post("auth/role/add", json!({ "name": name })).await;
    root.post("auth/role/grant", json!({ "name": name, "perm": permission })).await;
    root.post("auth/user/grant", json!({ "user": name, "role": name })).await;
    assert_eq!(ids.advance(10).await, Ok(0..10));

    // Setting a password ends the user's tokens, even if it is the same one.
    root.post("auth/user/changepw", json!({ "name": name, "password": "secret" })).await;
    assert_eq!(ids.advance(10).await, Ok(10..20));
    root.post("auth/user/delete", json!({ "name": name })).await;
    root.post("auth/role/delete", json!({ "role": name })).await;
    assert!(outage(ids.advance(10).await).contains("refused the user"));
}

#[tokio::test]
async fn a_certificate_from_another_authority_is_refused() {
    let stranger = concat!("tls_ca=", env!("CARGO_MANIFEST_DIR"), "/tests/engines/stranger.pem");
    for options in [stranger, "tls=true"] {
        let ids = Location { options: options.into(), ..Location::on("etcd-tls") }.open();
        let message = outage(ids.advance(1).await);
        assert!(message.contains("invalid peer certificate"), "{options}: {message}");
    }
}

#[tokio::test]
async fn a_server_that_is_not_etcd_gives_no_mark_and_sends_us_nowhere() {
    let location = Location::on("etcd").with_credentials("");
    let redirect = format!("307 Elsewhere\r\nlocation: http://{}/v3/kv/range", location.hosts);
    for (head, complaint) in
        [("200 OK", "not of its v3 API"), ("404 Not Found", "gateway"), (&redirect, "307")]
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let ids = location.at(listener.local_addr().unwrap()).open();
        let answer =
            format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: 2\r\n\r\n{{}}");
        tokio::spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                client.read_u8().await.unwrap();
                client.write_all(answer.as_bytes()).await.unwrap();
                copy(&mut client, &mut sink()).await.ok();
            }
        });
        let message = outage(ids.high_water_mark().await);
        assert!(message.contains(complaint), "{message}");
    }
}
