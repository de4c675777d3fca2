//! The statistics of all of a workspace's links, or of the links with one tag.

use askama::Template;
use hopwell_service::stats::Subject;
use serde::Deserialize;

use super::{
    Form, Frame, Scope, Section, SignedIn,
    frame::zone_named,
    html,
    stats::{self, StatsView},
    urls::QueryParams,
};
use crate::{app::Context, problem::PageResult};

#[derive(Template)]
#[template(path = "dashboard/analytics.html")]
struct Analytics<'a> {
    frame: Frame,
    scope: Scope,
    tag: Option<&'a str>,
    done: Option<String>,
    /// Whether the viewer gets the weekly summary, or `None` if this report has none.
    is_subscribed: Option<bool>,
    stats: StatsView,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Subscription {
    owner: String,
    zone: String,
    is_wanted: bool,
}

pub(super) async fn show(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let (service, scope, tag) = (&context.service, user.scope()?.clone(), params.get("tag"));
    let (mut is_subscribed, mut done) = (None, None);
    if let Some(workspace) =
        scope.owners.workspace().filter(|_| tag.is_none() && service.sends_mail())
    {
        let own = service
            .summaries
            .list(&user.caller)
            .await?
            .into_iter()
            .find(|one| one.workspace == workspace);
        is_subscribed = Some(own.is_some());
        done = params.get("done").map(|_| match own {
            Some(own) => {
                format!("You get this report by mail on Mondays at 08:00, {} time.", own.zone)
            }
            None => "You no longer get this report by mail.".into(),
        });
    }
    let stats = StatsView::read(service, &user, &subject(&params), "/analytics", &params).await?;
    Ok(html(&Analytics {
        frame: user.frame(Section::Analytics),
        scope,
        tag,
        done,
        is_subscribed,
        stats,
    }))
}

pub(super) async fn csv(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    user.scope()?;
    let (selection, controls) =
        stats::select(&context.service, &user, &subject(&params), "", &params).await?;
    stats::csv(&context.service, &selection, &controls).await
}

pub(super) async fn subscribe(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Subscription>,
) -> PageResult {
    let (summaries, user) =
        (&context.service.summaries, user.within_named(&context.service, &fields.owner).await?);
    let (scope, zone) = (
        &user.viewer.scope,
        zone_named(&fields.zone).unwrap_or(user.frame(Section::Analytics).zone),
    );
    match fields.is_wanted {
        true => drop(summaries.subscribe(&user.caller, scope.workspace()?, &zone).await?),
        false => summaries.unsubscribe(&user.caller, scope.workspace()?).await?,
    }
    Ok(user.redirect(&scope.params().with("done", "summary").at("/analytics")))
}

fn subject(params: &QueryParams) -> Subject {
    params.get("tag").map_or(Subject::Everything, |tag| Subject::Tag(tag.to_owned()))
}
