//! The list of campaigns, and a campaign's page: its links, their QR codes and its report.

pub(super) mod new;

use askama::Template;
use hopwell_core::{Status, Utm};
use hopwell_exchange::as_text;
use hopwell_service::{
    campaigns::Campaign,
    links::{LinkView, Total},
    stats::Subject,
};

use super::{
    Frame, Scope, Section, SignedIn, format, html, shown_link::ShownLink, stats::StatsView,
    urls::QueryParams,
};
use crate::{app::Context, problem::PageResult};

const PAGE_SIZE: usize = 25;

#[derive(Template)]
#[template(path = "dashboard/campaigns.html")]
struct CampaignList {
    frame: Frame,
    scope: Scope,
    /// Each campaign, with its number of links and their clicks.
    campaigns: Vec<(Campaign, String, Option<String>)>,
    /// How many campaigns come before the next page.
    next: Option<usize>,
}

#[derive(Template)]
#[template(path = "dashboard/campaign.html")]
struct CampaignPage {
    frame: Frame,
    scope: Scope,
    campaign: Campaign,
    is_new: bool,
    rows: Vec<Row>,
    has_more: bool,
    /// The query that names the campaign.
    params: QueryParams,
    stats: StatsView,
}

struct Row {
    channel: String,
    utm: Utm,
    shown: ShownLink,
    status: Status,
    clicks: Option<String>,
    late_visits: Option<String>,
}

pub(super) async fn list(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let (service, scope) = (&context.service.campaigns, user.scope()?.clone());
    let (mut campaigns, mut next) = (Vec::new(), None);
    if let Some(owner) = scope.owners.workspace() {
        let (all, skipped) = (
            service.list(&user.caller, owner).await?,
            params.text("skip").parse::<usize>().unwrap_or(0),
        );
        next = Some(skipped.saturating_add(PAGE_SIZE)).filter(|&next| next < all.len());
        for campaign in all.into_iter().skip(skipped).take(PAGE_SIZE) {
            let (links, has_more) = service.links_of(&user.caller, owner, &campaign.name).await?;
            let clicks =
                links.iter().map(|view| view.clicks).sum::<Option<u64>>().filter(|_| !has_more);
            let total = format::total(&Total { links: links.len() as u64, is_exact: !has_more });
            campaigns.push((
                campaign,
                total,
                clicks.map(|clicks| format::counted(clicks, "click")),
            ));
        }
    }
    Ok(html(&CampaignList { frame: user.frame(Section::Campaigns), scope, campaigns, next }))
}

pub(super) async fn show(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let (service, scope) = (&context.service, user.scope()?.clone());
    let campaign =
        service.campaigns.get(&user.caller, scope.workspace()?, params.text("tag")).await?;
    let (links, has_more) =
        service.campaigns.links_of(&user.caller, scope.workspace()?, &campaign.name).await?;
    let row = |LinkView { link, status, clicks, late_visits, .. }| {
        let (utm, shown) = (
            Utm::of(link.settings.destination.as_str()),
            ShownLink::new(link, service.public_url()),
        );
        let title = shown.title().map(|title| title.rsplit_once(" · ").map_or(title, |it| it.1));
        Row {
            channel: title.unwrap_or(utm.source()).to_owned(),
            utm,
            shown,
            status,
            clicks: clicks.map(format::number),
            late_visits: late_visits.and_then(format::late_visits),
        }
    };
    let subject = Subject::Tag(campaign.name.clone());
    Ok(html(&CampaignPage {
        frame: user.frame(Section::Campaigns),
        is_new: params.text("done") == "create",
        rows: links.into_iter().map(row).collect(),
        has_more,
        stats: StatsView::read(service, &user, &subject, "/campaign", &params).await?,
        params: scope.params().with("tag", &campaign.name),
        scope,
        campaign,
    }))
}

impl CampaignPage {
    /// Returns the table with tabs between its cells, which a spreadsheet pastes as columns.
    fn table(&self) -> String {
        let cell = |text: &str| {
            as_text(text.replace(char::is_control, " ").trim().trim_start_matches('"')).into_owned()
        };
        let line = |cells: [&str; 5]| cells.map(cell).join("\t") + "\n";
        let rows = self.rows.iter().map(|Row { channel, utm, shown, .. }| {
            line([channel, &shown.short_url, utm.source(), utm.medium(), shown.destination()])
        });
        rows.fold(line(["Channel", "Short link", "Source", "Medium", "Destination"]), |all, row| {
            all + &row
        })
    }
}
