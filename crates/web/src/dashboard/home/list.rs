//! A page of links, and the choices that narrow it.

use hopwell_core::{Status, Tags};
use hopwell_service::{Service, links::ListRequest};

use crate::{
    api,
    dashboard::{
        SignedIn,
        chart::Sparkline,
        format,
        shown_link::ShownLink,
        urls::{self, Choices},
    },
    problem::Problem,
};

const PAGE: usize = 25;
const TAGS_OFFERED: usize = 100;
const NARROWING: [&str; 5] = ["q", "tag", "status", "domain", "owner"];

#[derive(Default)]
pub(super) struct List {
    /// False while storage is down.
    pub is_read: bool,
    pub choices: Choices,
    pub rows: Vec<Row>,
    /// The links that cannot be read: each one's name, and what a form calls it.
    pub damaged: Vec<(String, String)>,
    /// The path of the next page.
    pub next: Option<String>,
    pub tags: Vec<String>,
    /// Values and labels, for an administrator.
    pub owners: Vec<(String, String)>,
}

pub(super) struct Row {
    pub shown: ShownLink,
    pub status: Status,
    pub is_domain_retired: bool,
    /// These two are missing while analytics is down.
    pub clicks: Option<String>,
    pub sparkline: Option<Sparkline>,
    /// Only in a list of everyone's links.
    pub owner: Option<String>,
}

impl List {
    pub async fn read(
        service: &Service,
        user: &SignedIn,
        asked: &Choices,
    ) -> Result<Self, Problem> {
        let mut choices = Self::choices_in(asked);
        let status = choices.get("status").map(str::parse).transpose()?;
        let request = ListRequest {
            owners: choices.get("owner").map(api::owners).transpose()?,
            search: choices.get("q").map(str::to_owned),
            tag: choices.get("tag").map(str::to_owned),
            domain: choices.get("domain").map(|host| service.domains.named(host)).transpose()?,
            skips_retired_domains: status == Some(Status::Active),
            restriction: None,
            status,
            order: choices.get("sort").map(str::parse).transpose()?.unwrap_or_default(),
            after: choices.get("cursor").map(str::parse).transpose()?,
            limit: PAGE,
        };
        let page = service.links.list(&user.caller, request).await?;
        let sparklines = service.reports.sparklines(&user.caller, &page.links).await?;
        let mut sparklines = sparklines.iter().flatten().map(|days| Sparkline::new(days));

        let tags = service.links.tags(&user.caller, "", TAGS_OFFERED).await?;
        let mut tags: Vec<_> = tags.into_iter().map(|tag| tag.name).collect();
        if let Some(chosen) = choices.take("tag") {
            let offered = tags.iter().find(|tag| Tags::fold(tag) == Tags::fold(&chosen));
            choices = choices.with("tag", offered.unwrap_or(&chosen));
            tags.extend(offered.is_none().then_some(chosen));
        }

        let owners = owners(service, user).await?;
        let owner_named = |id: String| owners.iter().find(|(value, _)| *value == id);
        let rows = page.links.into_iter().map(|view| Row {
            status: view.status,
            is_domain_retired: view.is_domain_retired,
            clicks: view.clicks.map(|clicks| format::counted(clicks, "click")),
            sparkline: sparklines.next(),
            owner: (view.link.owner.filter(|_| choices.get("owner") == Some("all")))
                .and_then(|id| Some(owner_named(id.to_string())?.1.clone())),
            shown: ShownLink::new(view.link, service.public_url()),
        });
        let next = page.next.map(|cursor| choices.with("cursor", &cursor.to_string()).at("/"));
        let damaged = page.damaged.iter().map(|key| (key.name(), urls::reference(key))).collect();
        Ok(Self { is_read: true, rows: rows.collect(), damaged, choices, next, tags, owners })
    }

    /// Those of a query's parameters that are the list's.
    pub fn choices_in(query: &Choices) -> Choices {
        query.keeping(|name| NARROWING.contains(&name) || name == "sort" || name == "cursor")
    }

    pub fn is_narrowed(&self) -> bool {
        NARROWING.iter().any(|name| self.choices.get(name).is_some())
    }

    pub fn first_page(&self) -> Choices {
        self.choices.without(&["cursor"])
    }

    /// The path of the report on the chosen tag, which covers the viewer's own links.
    pub fn tag_report(&self) -> Option<String> {
        let tag = self.choices.get("tag").filter(|_| self.choices.get("owner").is_none())?;
        Some(Choices::default().with("tag", tag).at("/analytics"))
    }
}

async fn owners(service: &Service, user: &SignedIn) -> Result<Vec<(String, String)>, Problem> {
    let users = user.listable_users(service).await?;
    Ok(users.iter().map(|user| (user.id.to_string(), format::name_of(user).to_owned())).collect())
}
