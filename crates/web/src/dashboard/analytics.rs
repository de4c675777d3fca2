//! The statistics of all of the viewer's links, or of the links with one tag.

use askama::Template;
use axum::{extract::State, response::Response};
use hopwell_service::stats::Subject;

use super::{
    Frame, Section, SignedIn, html,
    stats::{self, StatsView},
    urls::QueryParams,
};
use crate::{app::Context, problem::Problem};

#[derive(Template)]
#[template(path = "dashboard/analytics.html")]
struct Analytics<'a> {
    frame: Frame,
    tag: Option<&'a str>,
    stats: StatsView,
}

pub(super) async fn show(
    State(context): State<Context>,
    user: SignedIn,
    params: QueryParams,
) -> Response {
    let subject = subject(&params);
    let stats = StatsView::read(&context.service, &user, &subject, "/analytics", &params).await;
    html(&Analytics { frame: user.frame(Section::Analytics), tag: params.get("tag"), stats })
}

pub(super) async fn csv(
    State(context): State<Context>,
    user: SignedIn,
    params: QueryParams,
) -> Result<Response, Problem> {
    stats::csv(&context.service, &user, &subject(&params), &params).await
}

fn subject(params: &QueryParams) -> Subject {
    params.get("tag").map_or(Subject::Everything, |tag| Subject::Tag(tag.to_owned()))
}
