//! The viewer's tags. Each leads to its links and its statistics.

use askama::Template;
use axum::{extract::State, response::Response};
use hopwell_core::TagUse;
use hopwell_service::links::MAX_LINKS_COUNTED;

use super::{Frame, Section, SignedIn, format, html, urls::QueryParams};
use crate::{app::Context, problem::Problem};

const PAGE_SIZE: usize = 100;

#[derive(Template)]
#[template(path = "dashboard/tags.html")]
struct TagsPage {
    frame: Frame,
    tags: Vec<TagUse>,
    /// The tag that the next page comes after.
    next: Option<String>,
}

pub(super) async fn show(
    State(context): State<Context>,
    user: SignedIn,
    params: QueryParams,
) -> Result<Response, Problem> {
    let mut tags =
        context.service.links.tags(&user.caller, params.text("after"), PAGE_SIZE + 1).await?;
    let next = (tags.len() > PAGE_SIZE).then(|| tags[PAGE_SIZE - 1].name.clone());
    tags.truncate(PAGE_SIZE);
    Ok(html(&TagsPage { frame: user.frame(Section::Tags), tags, next }))
}

fn links_with(tag: &TagUse) -> String {
    let links = format::counted(tag.links as u64, "link");
    if tag.links == MAX_LINKS_COUNTED { format!("{links} or more") } else { links }
}
