//! The URLs of pages. A code is one path segment. A tag goes in the query, because it can be any
//! text, even `..`, which a browser would resolve away.

use std::collections::BTreeMap;

use axum::{extract::FromRequestParts, http::request::Parts};
use hopwell_core::{Code, Domain, LinkKey};
use hopwell_service::{Error, stats::Subject};
use serde::Deserialize;

use crate::{app::Context, problem::Problem};

/// Returns the path of a link's page, relative to the dashboard's root.
pub(super) fn of_link(key: &LinkKey) -> String {
    let domain = key.domain.host().map(|host| format!("/domains/{host}")).unwrap_or_default();
    format!("{domain}/links/{}", key.code.in_path().to_string().replace('/', "%2F"))
}

/// Encodes a link's key as one form value. This is unambiguous because no code starts with `/`.
pub(super) fn reference(key: &LinkKey) -> String {
    key.domain.host().map(|host| format!("//{host}/")).unwrap_or_default() + key.code.as_str()
}

/// Returns the path of a page that asks about the chosen links, and that then goes back to `list`.
/// Returns `None` if it is too long, since proxies refuse URLs from about twice that length.
pub(super) fn of_selection(
    page: &str,
    references: &[String],
    list: &QueryParams,
) -> Option<String> {
    const MAX_BYTES: usize = 4_000;
    let list = (!list.is_empty()).then(|| ("list", list.query()));
    let pairs: Vec<_> = references.iter().map(|code| ("code", code.clone())).chain(list).collect();
    let path = format!("{page}?{}", serde_urlencoded::to_string(pairs).unwrap_or_default());
    (path.len() <= MAX_BYTES).then_some(path)
}

/// The query of such a page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Chosen {
    pub code: Vec<String>,
    pub all: bool,
    pub list: String,
}

pub(super) fn referenced(reference: &str) -> Result<LinkKey, Error> {
    let elsewhere = reference.strip_prefix("//").and_then(|rest| rest.split_once('/'));
    let (host, code) = elsewhere.unwrap_or(("", reference));
    let code = Code::requested(code).ok_or(Error::NotFound("link"))?;
    Ok(LinkKey { domain: Domain::from_stored(host), code })
}

/// Returns the parameter that names a report's link or tag, if it has one.
pub(super) fn of_subject(subject: &Subject) -> QueryParams {
    match subject {
        Subject::Link(key) => QueryParams::default().with("link", &reference(key)),
        Subject::Tag(tag) => QueryParams::default().with("tag", tag),
        Subject::Everything => QueryParams::default(),
    }
}

pub(super) fn subject_in(params: &QueryParams) -> Result<Subject, Error> {
    let tag = params.get("tag").map_or(Subject::Everything, |tag| Subject::Tag(tag.to_owned()));
    params.get("link").map_or(Ok(tag), |link| referenced(link).map(Subject::Link))
}

/// Returns the path and query of a subject's report, relative to the dashboard's root.
pub(super) fn of_report(subject: &Subject, workspace: QueryParams, view: QueryParams) -> String {
    match subject {
        Subject::Link(key) => view.at(&of_link(key)) + "#report",
        _ => view.joined(&workspace).joined(&of_subject(subject)).at("/analytics"),
    }
}

/// A page's query parameters, which its links and forms pass on with small changes.
#[derive(Clone, Default)]
pub(super) struct QueryParams(BTreeMap<String, String>);

impl QueryParams {
    /// A parameter with no value counts as absent.
    pub fn parse(query: &str) -> Self {
        let pairs: Vec<(String, String)> = serde_urlencoded::from_str(query).unwrap_or_default();
        Self(pairs.into_iter().filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut params = self.clone();
        params.0.insert(name.to_owned(), value.to_owned());
        params
    }

    pub fn joined(mut self, other: &Self) -> Self {
        self.0.extend(other.0.clone());
        self
    }

    pub fn without(&self, names: &[&str]) -> Self {
        self.keeping(|name| !names.contains(&name))
    }

    pub fn keeping(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let mut params = self.clone();
        params.0.retain(|name, _| is_kept(name));
        params
    }

    pub fn pairs(&self) -> &BTreeMap<String, String> {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn query(&self) -> String {
        serde_urlencoded::to_string(&self.0).unwrap_or_default()
    }

    /// Returns `path` with this query appended.
    pub fn at(&self, path: &str) -> String {
        if self.is_empty() { path.to_owned() } else { format!("{path}?{}", self.query()) }
    }
}

impl FromRequestParts<Context> for QueryParams {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> Result<Self, Problem> {
        Ok(Self::parse(parts.uri.query().unwrap_or_default()))
    }
}
