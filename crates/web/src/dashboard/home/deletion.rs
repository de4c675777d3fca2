//! The confirmation before links are deleted. It is a page of its own, so that Back can return to
//! it without resending a form.

use askama::Template;
use axum::{extract::RawQuery, response::Response};
use hopwell_core::LinkKey;
use hopwell_service::{Error, links::MAX_BULK_LINKS};
use serde::Deserialize;

use super::List;
use crate::{
    app::Context,
    dashboard::{
        Frame, Section, SignedIn, html,
        urls::{self, QueryParams},
    },
};

/// Proxies refuse URLs from about twice this length.
const MAX_PATH_BYTES: usize = 4_000;

#[derive(Template)]
#[template(path = "dashboard/confirm_delete.html")]
struct ConfirmDelete {
    frame: Frame,
    codes: Vec<String>,
    list: QueryParams,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Chosen {
    code: Vec<String>,
    list: String,
}

pub(in crate::dashboard) fn path_for(key: &LinkKey) -> String {
    path(&[urls::reference(key)], &QueryParams::default())
}

fn path(codes: &[String], list: &QueryParams) -> String {
    let list = (!list.is_empty()).then(|| ("list", list.query()));
    let pairs: Vec<_> = codes.iter().map(|code| ("code", code.clone())).chain(list).collect();
    format!("/selection?{}", serde_urlencoded::to_string(pairs).unwrap_or_default())
}

pub(super) fn ask(user: &SignedIn, codes: Vec<String>, list: QueryParams) -> Response {
    match path(&codes, &list) {
        path if path.len() <= MAX_PATH_BYTES => user.redirect(&path),
        _ => html(&ConfirmDelete { frame: user.frame(Section::Links), codes, list }),
    }
}

pub(in crate::dashboard) async fn confirm(
    context: Context,
    user: SignedIn,
    RawQuery(query): RawQuery,
) -> Response {
    let chosen: Chosen = serde_html_form::from_str(&query.unwrap_or_default()).unwrap_or_default();
    let list = List::params_in(&QueryParams::parse(&chosen.list));
    if !(1..=MAX_BULK_LINKS).contains(&chosen.code.len()) {
        return user.redirect(&list.at("/"));
    }
    let mut codes = Vec::new();
    for code in chosen.code {
        let link =
            async { context.service.links.get(&user.caller, &urls::referenced(&code)?).await };
        if !matches!(link.await, Err(Error::Gone(_))) {
            codes.push(code);
        }
    }
    html(&ConfirmDelete { frame: user.frame(Section::Links), codes, list })
}
