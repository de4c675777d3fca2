//! A page of links, and its filters.

use hopwell_core::{Status, Tags};
use hopwell_service::{Service, links::ListRequest};

use crate::{
    api,
    dashboard::{
        SignedIn,
        chart::Sparkline,
        format,
        shown_link::ShownLink,
        urls::{self, QueryParams},
    },
    problem::Problem,
};

const PAGE_SIZE: usize = 25;
const MAX_TAG_OPTIONS: usize = 100;
const FILTERS: [&str; 5] = ["q", "tag", "status", "domain", "owner"];

#[derive(Default)]
pub(super) struct List {
    /// Whether the list could be read. It is `false` while storage is down.
    pub is_read: bool,
    pub params: QueryParams,
    pub rows: Vec<Row>,
    /// The name and the form reference of each link that cannot be read.
    pub damaged: Vec<(String, String)>,
    /// The path of the next page.
    pub next: Option<String>,
    pub tags: Vec<String>,
    /// The id and name of each user, for an administrator's filter.
    pub owners: Vec<(String, String)>,
}

pub(super) struct Row {
    pub shown: ShownLink,
    pub status: Status,
    pub is_domain_retired: bool,
    /// The count and the sparkline are `None` while analytics is down.
    pub clicks: Option<String>,
    pub sparkline: Option<Sparkline>,
    /// Set only in a list of everyone's links.
    pub owner: Option<String>,
}

impl List {
    pub async fn read(
        service: &Service,
        user: &SignedIn,
        query: &QueryParams,
    ) -> Result<Self, Problem> {
        let mut params = Self::params_in(query);
        let status = params.get("status").map(str::parse).transpose()?;
        let request = ListRequest {
            owners: params.get("owner").map(api::owners).transpose()?,
            search: params.get("q").map(str::to_owned),
            tag: params.get("tag").map(str::to_owned),
            domain: params.get("domain").map(|host| service.domains.named(host)).transpose()?,
            skips_retired_domains: status == Some(Status::Active),
            restriction: None,
            status,
            order: params.get("sort").map(str::parse).transpose()?.unwrap_or_default(),
            after: params.get("cursor").map(str::parse).transpose()?,
            limit: PAGE_SIZE,
        };
        let page = service.links.list(&user.caller, request).await?;
        let sparklines = service.stats.sparklines(&user.caller, &page.links).await?;
        let mut sparklines = sparklines.iter().flatten().map(|days| Sparkline::new(days));

        let tags = service.links.tags(&user.caller, "", MAX_TAG_OPTIONS).await?;
        let mut tags: Vec<_> = tags.into_iter().map(|tag| tag.name).collect();
        if let Some(chosen) = params.take("tag") {
            let offered = tags.iter().find(|tag| Tags::fold(tag) == Tags::fold(&chosen));
            params = params.with("tag", offered.unwrap_or(&chosen));
            tags.extend(offered.is_none().then_some(chosen));
        }

        let owners = owners(service, user).await?;
        let owner_named = |id: String| owners.iter().find(|(value, _)| *value == id);
        let rows = page.links.into_iter().map(|view| Row {
            status: view.status,
            is_domain_retired: view.is_domain_retired,
            clicks: view.clicks.map(|clicks| format::counted(clicks, "click")),
            sparkline: sparklines.next(),
            owner: (view.link.owner.filter(|_| params.get("owner") == Some("all")))
                .and_then(|id| Some(owner_named(id.to_string())?.1.clone())),
            shown: ShownLink::new(view.link, service.public_url()),
        });
        let next = page.next.map(|cursor| params.with("cursor", &cursor.to_string()).at("/"));
        let damaged = page.damaged.iter().map(|key| (key.name(), urls::reference(key))).collect();
        Ok(Self { is_read: true, rows: rows.collect(), damaged, params, next, tags, owners })
    }

    /// Keeps only the parameters that belong to the list.
    pub fn params_in(query: &QueryParams) -> QueryParams {
        query.keeping(|name| FILTERS.contains(&name) || name == "sort" || name == "cursor")
    }

    pub fn is_filtered(&self) -> bool {
        FILTERS.iter().any(|name| self.params.get(name).is_some())
    }

    pub fn first_page(&self) -> QueryParams {
        self.params.without(&["cursor"])
    }

    /// Returns the path of the chosen tag's statistics, which cover only the viewer's own links.
    pub fn tag_stats_path(&self) -> Option<String> {
        let tag = self.params.get("tag").filter(|_| self.params.get("owner").is_none())?;
        Some(QueryParams::default().with("tag", tag).at("/analytics"))
    }
}

async fn owners(service: &Service, user: &SignedIn) -> Result<Vec<(String, String)>, Problem> {
    let users = user.listable_users(service).await?;
    Ok(users.iter().map(|user| (user.id.to_string(), format::name_of(user).to_owned())).collect())
}
