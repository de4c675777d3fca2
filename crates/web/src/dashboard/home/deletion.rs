//! The confirmation before links are deleted for good. It is a page of its own, so that Back can return to
//! it without resending a form.

use askama::Template;
use axum::{extract::RawQuery, response::Response};
use hopwell_core::LinkKey;
use hopwell_service::{
    Error,
    links::{MAX_BULK_LINKS, MAX_PAGES_COUNTED},
};

use super::{List, Selection};
use crate::{
    app::Context,
    dashboard::{
        Frame, Section, SignedIn, format, html,
        urls::{self, Chosen, QueryParams},
    },
    problem::PageResult,
};

#[derive(Template)]
#[template(path = "dashboard/confirm_delete.html")]
struct ConfirmDelete {
    frame: Frame,
    codes: Vec<String>,
    /// How many links the bin has, if all of them are meant.
    whole_bin: Option<String>,
    list: QueryParams,
}

pub(in crate::dashboard) fn path_for(key: &LinkKey) -> String {
    urls::of_selection("/selection", &[urls::reference(key)], &QueryParams::default())
        .unwrap_or("/".into())
}

pub(super) fn ask(
    user: &SignedIn,
    Selection { code: codes, all, .. }: Selection,
    list: QueryParams,
) -> Response {
    if all {
        return user.redirect(
            &QueryParams::default()
                .with("all", "true")
                .with("list", &list.query())
                .at("/selection"),
        );
    }
    match urls::of_selection("/selection", &codes, &list) {
        Some(path) => user.redirect(&path),
        None => {
            html(&ConfirmDelete { frame: user.frame(Section::Links), codes, whole_bin: None, list })
        }
    }
}

pub(in crate::dashboard) async fn confirm(
    context: Context,
    user: SignedIn,
    RawQuery(query): RawQuery,
) -> PageResult {
    let chosen: Chosen = serde_html_form::from_str(&query.unwrap_or_default()).unwrap_or_default();
    let list = List::params_in(&QueryParams::parse(&chosen.list));
    let user = user.within_named(&context.service, list.text("owner")).await.unwrap_or(user);
    let frame = user.frame(Section::Links);
    if chosen.all {
        let request = List::request(&context.service, Some(user.scope()?.owners), &list)?;
        let total =
            context.service.links.total(&user.caller, &request.in_bin(), MAX_PAGES_COUNTED).await?;
        let whole_bin = (total.links > 0).then(|| format::total(&total));
        return Ok(html(&ConfirmDelete { frame, codes: Vec::new(), whole_bin, list }));
    }
    if !(1..=MAX_BULK_LINKS).contains(&chosen.code.len()) {
        return Ok(user.redirect(&list.at("/")));
    }
    let mut codes = Vec::new();
    for code in chosen.code {
        let link =
            async { context.service.links.get(&user.caller, &urls::referenced(&code)?).await };
        if !matches!(link.await, Err(Error::Gone(_))) {
            codes.push(code);
        }
    }
    Ok(html(&ConfirmDelete { frame, codes, whole_bin: None, list }))
}
