//! A program or a browser at a loopback address of its own.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use reqwest::{Method, RequestBuilder, Response, header::SET_COOKIE, redirect::Policy};
use serde_json::{Value, json};

use crate::sample::KEY;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    server: SocketAddr,
    pub key: String,
}

/// What a form must send back.
pub struct Form {
    pub cookies: String,
    pub csrf: String,
}

impl Client {
    /// Creates a client with the administrator's key.
    pub fn at(address: [u8; 4], server: SocketAddr) -> Result<Self> {
        let http = (reqwest::Client::builder().no_proxy().redirect(Policy::none()))
            .local_address(IpAddr::from(address))
            .pool_max_idle_per_host(0)
            .timeout(Duration::from_secs(300));
        Ok(Self { http: http.build()?, server, key: KEY.into() })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}/{path}", self.server))
    }

    pub fn api(&self, method: Method, path: &str) -> RequestBuilder {
        self.request(method, &format!("api/v1/{path}")).bearer_auth(&self.key)
    }

    pub async fn get(&self, path: &str) -> Result<()> {
        expect(200, self.api(Method::GET, path)).await?.bytes().await?;
        Ok(())
    }

    pub async fn post(&self, path: &str, body: Value, status: u16) -> Result<Value> {
        Ok(expect(status, self.api(Method::POST, path).json(&body)).await?.json().await?)
    }

    pub async fn create(&self, mut link: Value) -> Result<String> {
        link["long_url"] = json!("https://example.com/");
        text(&self.post("links", link, 201).await?["short_code"])
    }

    /// A client like this one, with the key of a new member.
    pub async fn new_member(&self, name: &str) -> Result<Self> {
        let user = json!({ "email": format!("{name}@example.com"), "role": "member" });
        let id = self.post("users", user, 201).await?["id"].take();
        let key = self.post("keys", json!({ "name": "drill", "user_id": id }), 201).await?;
        Ok(Self { key: text(&key["key"])?, ..self.clone() })
    }

    pub async fn open_form(&self, page: &str, cookies: &str) -> Result<Form> {
        let page = expect(200, self.request(Method::GET, page).header("cookie", cookies)).await?;
        let cookies = format!("{}{cookies}", cookies_of(&page));
        let html = page.text().await?;
        let field = html.split_once("name=\"csrf\" value=\"").and_then(|it| it.1.split_once('"'));
        Ok(Form { cookies, csrf: field.context("the page has no form")?.0.into() })
    }

    /// Submits a form, which must be accepted. Returns the cookies that the response sets.
    pub async fn submit(&self, path: &str, form: &Form, fields: &[(&str, &str)]) -> Result<String> {
        let body = serde_urlencoded::to_string([fields, &[("csrf", &form.csrf)]].concat())?;
        let request = self.request(Method::POST, path).header("cookie", &form.cookies).body(body);
        Ok(cookies_of(&expect(303, request).await?))
    }
}

pub async fn expect(status: u16, request: RequestBuilder) -> Result<Response> {
    let answer = request.send().await?;
    let (got, url) = (answer.status(), answer.url().clone());
    ensure!(got == status, "{url} gave {got}: {}", answer.text().await?);
    Ok(answer)
}

pub fn text(value: &Value) -> Result<String> {
    Ok(value.as_str().with_context(|| format!("{value} is no text"))?.into())
}

fn cookies_of(answer: &Response) -> String {
    let lines = answer.headers().get_all(SET_COOKIE).iter();
    lines.filter_map(|line| Some(format!("{}; ", line.to_str().ok()?.split(';').next()?))).collect()
}
