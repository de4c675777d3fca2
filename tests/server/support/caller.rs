use std::{fmt::Debug, net::SocketAddr, str::FromStr};

use reqwest::{Certificate, Client, Method, RequestBuilder, header::HeaderMap, redirect};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{URL, eventually};

pub const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

/// An API client with a key.
#[derive(Clone)]
pub struct Caller {
    pub base: String,
    pub key: String,
    http: Client,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Caller {
    pub fn new(base: String, key: &str) -> Self {
        let http =
            Client::builder().no_proxy().tls_certs_only([]).redirect(redirect::Policy::none());
        Self { base, key: key.to_owned(), http: http.build().unwrap() }
    }

    /// Returns this caller for the server's HTTPS port, with a client that trusts only `root`. Each
    /// request has a connection of its own.
    pub fn over_https(&self, host: &str, address: SocketAddr, root: &str) -> Self {
        let root = Certificate::from_pem(root.as_bytes()).unwrap();
        let http = Client::builder().no_proxy().tls_certs_only([root]).resolve(host, address);
        let http =
            http.redirect(redirect::Policy::none()).pool_max_idle_per_host(0).build().unwrap();
        Self { base: format!("https://{host}:{}", address.port()), key: self.key.clone(), http }
    }

    pub async fn is_reachable(&self) -> bool {
        self.anonymous(Method::GET, "-/healthy").send().await.is_ok()
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.to_owned(), ..self.clone() }
    }

    /// A request without the key.
    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/{path}", self.base))
    }

    pub fn api(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, &format!("api/v1/{path}")).bearer_auth(&self.key)
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.api(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.api(Method::POST, path).json(&body)).await
    }

    /// Sends a request's head, and waits until the server asks for its body.
    pub async fn begin_post(&self, path: &str, body: Value) -> Unfinished {
        let (key, body) = (&self.key, body.to_string());
        let head = format!(
            "POST /api/v1/{path} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {key}\r\nconnection: close\r\n\
             expect: 100-continue\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        let mut stream = TcpStream::connect(self.base.trim_start_matches("http://")).await.unwrap();
        stream.write_all(head.as_bytes()).await.unwrap();
        stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).await.unwrap();
        Unfinished { stream, body }
    }

    pub async fn delete(&self, path: &str) -> Answer {
        Answer::to(self.api(Method::DELETE, path)).await
    }

    pub async fn edit(&self, code: &str, patch: Value) -> Answer {
        self.patch(&format!("links/{code}"), patch).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.api(Method::PATCH, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.api(Method::PUT, path).json(&body)).await
    }

    pub async fn upload(&self, query: &str, file: Vec<u8>) -> Answer {
        Answer::to(self.api(Method::POST, &format!("images{query}")).body(file)).await
    }

    pub async fn download(&self, path: &str) -> Vec<u8> {
        let response =
            self.api(Method::GET, path).send().await.unwrap().error_for_status().unwrap();
        response.bytes().await.unwrap().into()
    }

    /// Returns the answer, with the webhook's id and secret.
    pub async fn add_webhook(&self, url: &str, events: &[&str]) -> Answer {
        self.post("webhooks", json!({ "url": url, "events": events })).await.expect(201)
    }

    pub async fn add_workspace(&self, name: &str) -> String {
        self.post("workspaces", json!({ "name": name })).await.expect(201).string("id")
    }

    pub async fn set_member(&self, workspace: &str, user: &str, role: &str) -> Answer {
        let request = self.api(Method::PUT, &format!("workspaces/{workspace}/members/{user}"));
        Answer::to(request.json(&json!({ "role": role }))).await
    }

    /// Issues a key with these fields, and returns a caller with it.
    pub async fn issue_key(&self, mut fields: Value) -> Self {
        fields["name"] = "test".into();
        self.with_key(&self.post("keys", fields).await.expect(201).string("key"))
    }

    /// Asks for a link to [`URL`] with these fields besides.
    pub async fn try_create(&self, mut fields: Value) -> Answer {
        fields.as_object_mut().unwrap().entry("long_url").or_insert(json!(URL));
        self.post("shorten", fields).await
    }

    pub async fn create(&self, fields: Value) -> String {
        self.try_create(fields).await.expect(201).string("short_code")
    }

    pub async fn create_many(&self, count: usize) -> Vec<String> {
        let batch =
            self.post("batch", json!({ "links": vec![json!({ "url": URL }); count] })).await;
        batch.expect(200).each("results", "short_code")
    }

    /// Adds a user, and gives their id and a caller with a key of theirs.
    pub async fn add_user(&self, email: &str, role: &str) -> (String, Self) {
        let user = self.post("users", json!({ "email": email, "role": role })).await.expect(201);
        (user.string("id"), self.issue_key(json!({ "user_id": user.json["id"] })).await)
    }

    /// Follows a short link as a browser would.
    pub async fn visit(&self, path: &str) -> Answer {
        Answer::to(self.anonymous(Method::GET, path).header("user-agent", BROWSER)).await
    }

    pub async fn metric(&self, name: &str) -> u64 {
        self.metric_as(name).await
    }

    pub async fn metric_as<T: FromStr<Err: Debug>>(&self, name: &str) -> T {
        let request = self.anonymous(Method::GET, "-/metrics").bearer_auth(&self.key);
        let text = Answer::to(request).await.expect(200).text;
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {name} in {text}")).parse().unwrap()
    }

    pub async fn metric_reaches(&self, name: &str, value: u64) {
        eventually(&format!("{name} is {value}"), async || self.metric(name).await == value).await;
    }
}

pub struct Unfinished {
    stream: TcpStream,
    body: String,
}

impl Unfinished {
    /// Sends the body, and gives the whole answer as it came.
    pub async fn finish(mut self) -> String {
        self.stream.write_all(self.body.as_bytes()).await.unwrap();
        let mut answer = String::new();
        self.stream.read_to_string(&mut answer).await.unwrap();
        answer
    }
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::if_any(request).await.unwrap()
    }

    pub async fn if_any(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(Self { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn leads_to(&self, location: &str) {
        assert_eq!((self.status, self.header("location")), (302, location), "{}", self.text);
    }

    /// Checks that this is a problem document whose detail has `cause` in it.
    #[track_caller]
    pub fn is_problem(&self, status: u16, code: &str, cause: &str) {
        assert_eq!((self.status, &self.json["code"]), (status, &json!(code)), "{}", self.text);
        assert_eq!(self.json["status"], status);
        assert_eq!(self.header("content-type"), "application/problem+json");
        assert!(self.string("detail").contains(cause), "no {cause:?} in {}", self.text);
        assert_eq!(self.headers.contains_key("retry-after"), matches!(status, 429 | 503));
    }

    /// Checks that this is a page that nobody may cache.
    #[track_caller]
    pub fn is_page(&self, status: u16) {
        assert_eq!(
            (self.status, self.header("content-type")),
            (status, "text/html; charset=utf-8")
        );
        assert_eq!(self.header("cache-control"), "private, no-store, max-age=0");
        assert_eq!(self.headers.contains_key("retry-after"), matches!(status, 429 | 503));
        assert!(self.text.contains("<h1>"));
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn string(&self, field: &str) -> String {
        self.json[field]
            .as_str()
            .unwrap_or_else(|| panic!("no {field} in {}", self.text))
            .to_owned()
    }

    /// One field of each item of a list.
    #[track_caller]
    pub fn each(&self, list: &str, field: &str) -> Vec<String> {
        let items =
            self.json[list].as_array().unwrap_or_else(|| panic!("no {list} in {}", self.text));
        items.iter().map(|item| item[field].as_str().unwrap_or_default().to_owned()).collect()
    }
}
