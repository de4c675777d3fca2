//! What each domain serves to phones and browsers: the files for app links, and its search engine.

use askama::Template;
use axum::{
    Extension, Router,
    http::header,
    response::{IntoResponse, Response},
    routing::get,
};
use hopwell_core::{AppFile, Code};
use serde::Deserialize;

use crate::{
    api::{HostDomain, Query},
    app::Context,
    page,
};

pub(crate) fn router() -> Router<Context> {
    let file = |file: AppFile| get(app_file).layer(Extension(file));
    Router::new()
        .route("/.well-known/apple-app-site-association", file(AppFile::Apple))
        .route("/.well-known/assetlinks.json", file(AppFile::Android))
        .route("/-/opensearch.xml", get(description))
        .route("/-/go", get(go))
}

/// Apple and Google fetch these without signing in, and follow no redirect.
async fn app_file(HostDomain(domain): HostDomain, Extension(file): Extension<AppFile>) -> Response {
    let text = match file {
        AppFile::Apple => &domain.apple_app_site_association,
        AppFile::Android => &domain.assetlinks,
    };
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (header::CACHE_CONTROL, "public, max-age=600"),
    ];
    match text.as_ref().filter(|_| !domain.is_retired) {
        Some(text) => (headers, text.as_str().to_owned()).into_response(),
        None => page::UNKNOWN.response(),
    }
}

#[derive(Template)]
#[template(path = "opensearch.xml")]
struct Description<'a> {
    host: &'a str,
    base: &'a str,
}

async fn description(context: Context, HostDomain(settings): HostDomain) -> impl IntoResponse {
    let (public_url, domain) = (context.service.public_url(), &settings.domain);
    let text = Description { host: public_url.host_of(domain), base: &public_url.base_of(domain) }
        .to_string();
    ([(header::CONTENT_TYPE, "application/opensearchdescription+xml")], text)
}

#[derive(Deserialize)]
struct Typed {
    #[serde(default)]
    q: String,
}

/// Turns `jira 123` into `/jira/123`. With a `/` in its first word, the text keeps its spaces.
async fn go(
    context: Context,
    HostDomain(settings): HostDomain,
    Query(Typed { q }): Query<Typed>,
) -> Response {
    let is_path = q.split_whitespace().next().is_some_and(|first| first.contains('/'));
    let path =
        if is_path { q.trim().to_owned() } else { Vec::from_iter(q.split_whitespace()).join("/") };
    let base = context.service.public_url().base_of(&settings.domain);
    page::elsewhere(&format!(
        "{base}/{}",
        Code::from_stored(path.trim_start_matches('/')).in_path()
    ))
    .response()
}
