//! The open reports, grouped by link.

use askama::Template;
use axum::{extract::State, response::Response};
use hopwell_core::{AbuseReport, Canonical, Link, PublicUrl, Role, User};
use hopwell_service::moderation::ReportedLink;

use super::{Desk, name_of, owner_among};
use crate::{
    app::Context,
    dashboard::{Frame, SignedIn, address, address::Choices, html, wording},
    problem::Problem,
};

const LINKS: usize = 50;
const REPORTS_OF_A_LINK: usize = 5;

#[derive(Template)]
#[template(path = "dashboard/moderation/queue.html")]
struct Queue {
    frame: Frame,
    desk: Desk,
    items: Vec<Item>,
}

struct Item {
    name: String,
    path: String,
    link: Option<Link>,
    /// The one with which the link was first reported. Its owner may have changed it since.
    first: AbuseReport,
    host: Option<String>,
    owner: Option<User>,
    summary: String,
    latest: Vec<AbuseReport>,
}

pub(in crate::dashboard) async fn show(
    State(context): State<Context>,
    admin: SignedIn,
    choices: Choices,
) -> Result<Response, Problem> {
    let service = &context.service;
    let queue = service.moderator.queue(&admin.caller, LINKS).await?;
    let users = admin.listable_users(service).await?;
    let items = queue.into_iter().filter_map(|item| Item::new(item, &users, service.public_url()));
    let (frame, desk) = Desk::at("/moderation", &admin, &choices);
    Ok(html(&Queue { frame, desk, items: items.collect() }))
}

impl Item {
    fn new(reported: ReportedLink, users: &[User], public_url: &PublicUrl) -> Option<Self> {
        let ReportedLink { key, link, mut reports, reporters } = reported;
        let first = reports.last()?.clone();
        let from =
            if reporters == 1 { "1 address".into() } else { format!("{reporters} addresses") };
        let summary = format!("{} from {from}", wording::counted(reports.len() as u64, "report"));
        reports.truncate(REPORTS_OF_A_LINK);
        Some(Self {
            name: wording::readable(&public_url.short_url(&key.code)),
            path: address::of_link(&key.code),
            host: Canonical::of(&first.destination)
                .map(|url| url.host.without_www().as_str().into()),
            owner: owner_among(users, first.owner),
            link,
            first,
            summary,
            latest: reports,
        })
    }

    /// Where it leads now, if that is not what was reported.
    fn changed_to(&self) -> Option<&str> {
        let now = &self.link.as_ref()?.settings.destination;
        (*now != self.first.destination).then(|| now.as_str())
    }

    fn uphold_label(&self) -> &'static str {
        if self.link.is_some() { "Block the link" } else { "Uphold" }
    }

    fn suspendable(&self) -> Option<&User> {
        self.owner.as_ref().filter(|user| user.role == Role::Member && user.suspended_at.is_none())
    }
}
