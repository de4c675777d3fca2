//! A page of links, and its filters.

use std::collections::{HashMap, hash_map::Entry};

use axum::response::Response;
use hopwell_core::{Owners, Status, Tags};
use hopwell_service::{
    Service,
    links::{ListRequest, MAX_PAGES_COUNTED, Total},
};
use jiff::Timestamp;

use crate::{
    app::Context,
    dashboard::{
        SignedIn,
        builder::Offers,
        chart::Sparkline,
        error_page::for_script,
        format,
        shown_link::ShownLink,
        urls::{self, QueryParams},
    },
    problem::Problem,
};

const PAGE_SIZE: usize = 25;
const FILTERS: [&str; 5] = ["q", "tag", "status", "health", "domain"];

#[derive(Default)]
pub(in crate::dashboard) struct List {
    /// Whether the list could be read. It is `false` while storage is down.
    pub is_read: bool,
    pub params: QueryParams,
    pub rows: Vec<Row>,
    /// The name and the form reference of each link that cannot be read.
    pub damaged: Vec<(String, String)>,
    /// The path of the next page.
    pub next: Option<String>,
    pub tags: Vec<String>,
    /// `None` if the links could not be counted.
    pub total: Option<Total>,
}

pub(in crate::dashboard) struct Row {
    pub shown: ShownLink,
    pub status: Status,
    pub is_domain_retired: bool,
    /// The count and the sparkline are `None` while analytics is down.
    pub clicks: Option<String>,
    pub sparkline: Option<Sparkline>,
    /// The link's workspace. It is set only in a list of the whole server's links.
    pub owner: Option<String>,
    /// Says how many people opened the link after it had ended, if any did.
    pub late_visits: Option<String>,
    pub retained_until: Option<Timestamp>,
}

/// Counts a list that is too long to count while its page is drawn.
pub(in crate::dashboard) async fn total(
    context: Context,
    user: SignedIn,
    params: QueryParams,
) -> Response {
    for_script(async {
        let request = List::request(&context.service, Some(user.scope()?.owners), &params)?;
        let total = context.service.links.total(&user.caller, &request, MAX_PAGES_COUNTED).await?;
        Ok(axum::Json(format::total(&total)))
    })
    .await
}

impl List {
    pub async fn read(
        service: &Service,
        user: &SignedIn,
        query: &QueryParams,
        offers: &Offers,
    ) -> Result<Self, Problem> {
        let scope = user.scope()?;
        let mut params = Self::params_in(query).without(&["owner"]).joined(&scope.params());
        let request = Self::request(service, Some(scope.owners), &params)?;
        let page = service.links.list(&user.caller, request.clone()).await?;
        let total = match request.after.or(page.next) {
            None => Some(Total { links: page.links.len() as u64, is_exact: true }),
            Some(_) => service.links.total(&user.caller, &request, 1).await.ok(),
        };
        let sparklines = service.stats.sparklines(&user.caller, &page.links).await?;
        let mut sparklines = sparklines.iter().flatten().map(|days| Sparkline::new(days));

        let mut tags = Vec::from_iter(offers.tags.iter().map(|tag| tag.name.clone()));
        if let Some(chosen) = params.take("tag") {
            let offered = tags.iter().find(|tag| Tags::fold(tag) == Tags::fold(&chosen));
            params = params.with("tag", offered.unwrap_or(&chosen));
            tags.extend(offered.is_none().then_some(chosen));
        }

        let mut owners = HashMap::new();
        for id in page
            .links
            .iter()
            .filter(|_| scope.owners == Owners::All)
            .filter_map(|view| view.link.owner)
        {
            if let Entry::Vacant(entry) = owners.entry(id) {
                entry.insert(
                    service.workspaces.get(&user.caller, id).await.ok().map(|view| view.name),
                );
            }
        }
        let rows = page.links.into_iter().map(|view| Row {
            status: view.status,
            late_visits: view.late_visits.and_then(format::late_visits),
            retained_until: service.retained_until(&view.link),
            is_domain_retired: view.is_domain_retired,
            clicks: view.clicks.map(|clicks| format::counted(clicks, "click")),
            sparkline: sparklines.next(),
            owner: view.link.owner.and_then(|id| owners.get(&id)?.clone()),
            shown: ShownLink::new(view.link, service.public_url())
                .with_health(view.health, service.now()),
        });
        let next = page.next.map(|cursor| params.with("cursor", &cursor.to_string()).at("/"));
        let damaged = page.damaged.iter().map(|key| (key.name(), urls::reference(key))).collect();
        Ok(Self { is_read: true, rows: rows.collect(), damaged, params, next, tags, total })
    }

    /// Returns the request for the page that `params` describe, without its workspace.
    pub fn request(
        service: &Service,
        owners: Option<Owners>,
        params: &QueryParams,
    ) -> Result<ListRequest, Problem> {
        let (status, archived) =
            match (params.text("view"), params.get("status").map(str::parse).transpose()?) {
                ("bin", _) | (_, Some(Status::InBin)) => (Some(Status::InBin), None),
                ("archived", status) => (status, Some(true)),
                ("all", status) => (status, None),
                (_, status) => (status, Some(false)),
            };
        Ok(ListRequest {
            updated_since: None,
            owners,
            search: params.get("q").map(str::to_owned),
            tag: params.get("tag").map(str::to_owned),
            domain: params.get("domain").map(|host| service.domains.named(host)).transpose()?,
            skips_retired_domains: status == Some(Status::Active),
            restriction: None,
            status,
            health: params.get("health").map(str::parse).transpose()?,
            archived,
            order: params.get("sort").map(str::parse).transpose()?.unwrap_or_default(),
            after: params.get("cursor").map(str::parse).transpose()?,
            limit: PAGE_SIZE,
        })
    }

    /// Keeps only the parameters that belong to the list.
    pub fn params_in(query: &QueryParams) -> QueryParams {
        query.keeping(|name| {
            FILTERS.contains(&name) || ["owner", "view", "sort", "cursor"].contains(&name)
        })
    }

    pub fn is_filtered(&self) -> bool {
        FILTERS.iter().any(|name| self.params.get(name).is_some())
    }

    pub fn is_bin(&self) -> bool {
        self.params.text("view") == "bin" || self.params.text("status") == Status::InBin.name()
    }

    /// Whether the list has more links than this page shows.
    pub fn has_pages(&self) -> bool {
        self.next.is_some() || self.params.get("cursor").is_some()
    }

    /// Returns the path of another view, with the same filters.
    pub fn in_view(&self, view: &str) -> String {
        let params = self.params.without(&["cursor", "view"]);
        if view.is_empty() { params } else { params.with("view", view) }.at("/")
    }

    pub fn unfiltered(&self) -> String {
        self.params.keeping(|name| name == "owner" || name == "view").at("/")
    }

    pub fn export_path(&self) -> String {
        let params = self.params.without(&["cursor", "view"]);
        match self.params.text("view") {
            "bin" => params.with("status", Status::InBin.name()),
            "all" => params,
            view => params.with("archived", if view == "archived" { "true" } else { "false" }),
        }
        .at("/export")
    }

    /// Moving a whole workspace takes its archived links along.
    pub fn move_path(&self) -> String {
        let is_whole = !self.is_filtered() && self.params.get("view").is_none();
        if is_whole { self.first_page().with("view", "all") } else { self.first_page() }.at("/move")
    }

    pub fn first_page(&self) -> QueryParams {
        self.params.without(&["cursor"])
    }

    /// Returns the path of the chosen tag's statistics.
    pub fn tag_stats_path(&self) -> Option<String> {
        self.params
            .get("tag")
            .map(|_| self.params.keeping(|name| name == "tag" || name == "owner").at("/analytics"))
    }
}
