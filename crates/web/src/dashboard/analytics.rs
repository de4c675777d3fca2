//! The report on all of the viewer's links, or on those with a tag.

use askama::Template;
use axum::{extract::State, response::Response};
use hopwell_service::reports::Subject;

use super::{
    Frame, Section, SignedIn, html,
    stats::{self, ReportView},
    urls::Choices,
};
use crate::{app::Context, problem::Problem};

#[derive(Template)]
#[template(path = "dashboard/analytics.html")]
struct Analytics<'a> {
    frame: Frame,
    tag: Option<&'a str>,
    report: ReportView,
}

pub(super) async fn show(
    State(context): State<Context>,
    user: SignedIn,
    choices: Choices,
) -> Response {
    let subject = subject(&choices);
    let report = ReportView::read(&context.service, &user, &subject, "/analytics", &choices).await;
    html(&Analytics { frame: user.frame(Section::Analytics), tag: choices.get("tag"), report })
}

pub(super) async fn csv(
    State(context): State<Context>,
    user: SignedIn,
    choices: Choices,
) -> Result<Response, Problem> {
    stats::csv(&context.service, &user, &subject(&choices), &choices).await
}

fn subject(choices: &Choices) -> Subject {
    choices.get("tag").map_or(Subject::Everything, |tag| Subject::Tag(tag.to_owned()))
}
