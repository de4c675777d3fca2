//! A visit to a private domain. A stranger is sent to sign in before any code is looked up.

use askama::Template;
use axum::http::StatusCode;
use hopwell_core::{Alias, Code, Domain, Label, Link, LinkKey, OwnerId, ShownHost};
use hopwell_service::{
    Error, Result, Service,
    accounts::{Action, Caller},
    resolve::Resolution,
};
use serde::Deserialize;

use super::{PageRef, RedirectRequest};
use crate::{
    dashboard::private_domains::{pass_in, sign_in_url},
    page::{self, Page},
    server::{header_lines::HeaderLines, https_redirect},
};

#[derive(Template)]
#[template(path = "directory.html")]
struct Directory<'a> {
    title: &'a str,
    message: String,
    /// What the domain's links start with.
    base: &'a str,
    search: &'a str,
    links: Vec<Listed>,
    next: Option<String>,
    /// The label and the address of the way to make a link.
    create: Option<(String, String)>,
}

struct Listed {
    name: String,
    path: String,
    title: Option<String>,
    host: String,
    takes_paths: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Query {
    q: String,
    cursor: String,
}

pub(super) async fn resolve(
    service: &Service,
    request: &RedirectRequest<'_, impl HeaderLines>,
    domain: &Domain,
) -> Result<Resolution, PageRef> {
    let (path, query, from) = (request.code, request.query, request.client.address);
    if request.client.should_use_https {
        return Err(https_redirect::page(service, domain, path, query).into());
    }
    let pass = pass_in(request.headers).unwrap_or_default();
    let user = match service.accounts.verify_domain_pass(pass, domain).await {
        Ok(user) => user,
        Err(Error::SignedOut) => {
            return Err(page::elsewhere(&sign_in_url(service, domain, path, query)).into());
        }
        Err(_) => return Err(PageRef::Fixed(&page::UNAVAILABLE)),
    };
    let settings = service.domains.settings(domain);
    if path.is_empty() {
        return Err(match &settings.home {
            Some(home) => page::elsewhere(home.as_str()).into(),
            None => or_error(directory(service, &user, domain, query).await),
        });
    }
    let key = Code::from_path(path).map(|code| LinkKey { domain: domain.clone(), code });
    let mut resolution = match &key {
        Some(key) => service.resolver.resolve(key, path, from).await,
        None => service.resolver.resolve_go_link(domain, path, from).await,
    };
    if let (Resolution::Unknown, Some(key), None) = (&resolution, &key, &settings.not_found) {
        return Err(or_error(close_matches(service, &user, key).await));
    }
    resolution.forbid_reuse();
    Ok(resolution)
}

async fn directory(service: &Service, user: &Caller, domain: &Domain, query: &str) -> Result<Page> {
    let Query { q, cursor } = serde_urlencoded::from_str(query).unwrap_or_default();
    let found = service.links.directory(user, domain, &q, cursor.parse().ok()).await?;
    let base = &service.public_url().base_of(domain);
    let message = match (found.links.is_empty() && found.next.is_none(), q.is_empty()) {
        (true, true) => "There are no links here yet.",
        (true, false) => "No link matches.",
        (false, _) => "The most used links come first.",
    };
    let page = Directory {
        title: &Domain::from_stored(service.public_url().host_of(domain)).readable(),
        message: message.into(),
        base,
        search: &q,
        links: found
            .links
            .iter()
            .map(|view| Listed::new(&view.link, view.link.key.code.clone()))
            .collect(),
        next: found.next.and_then(|next| {
            serde_urlencoded::to_string([("q", &q), ("cursor", &next.to_string())]).ok()
        }),
        create: workspace_for(service, user, domain)
            .map(|owner| ("Create a link".into(), builder_url(service, owner, domain, ""))),
    };
    Ok(Page::render(StatusCode::OK, &page).taking_brand())
}

async fn close_matches(service: &Service, user: &Caller, key: &LinkKey) -> Result<Page> {
    let (typed, matches) = (key.code.as_str(), service.links.close_matches(user, key).await?);
    // A mistyped go-link keeps its extra path.
    let rest_after = |code: &Code| {
        let (at, _) = typed.match_indices('/').nth(code.as_str().matches('/').count())?;
        Some(&typed[at..])
    };
    let listed = |(code, link): (Code, Link)| match rest_after(&code) {
        Some(rest) if link.settings.extra.takes_paths() => {
            let code = Code::from_stored(&format!("{code}{rest}"));
            Listed { takes_paths: false, ..Listed::new(&link, code) }
        }
        _ => Listed::new(&link, code),
    };
    let owner = workspace_for(service, user, &key.domain);
    let is_free = match owner {
        Some(owner) => service.links.is_free(user, owner, key).await.ok(),
        None => None,
    };
    let is_taken = is_free == Some(false);
    let message = match (is_taken, matches.is_empty()) {
        (true, _) => format!("The link “{typed:.128}” is paused, or has not started."),
        (false, true) => format!("There is no link “{typed:.128}”."),
        (false, false) => format!("There is no link “{typed:.128}”. Did you mean one of these?"),
    };
    let create = owner
        .filter(|_| is_free == Some(true) && Alias::parse(typed).is_ok())
        .map(|owner| ("Create this link".into(), builder_url(service, owner, &key.domain, typed)));
    let page = Directory {
        title: "Link not found",
        message,
        base: &service.public_url().base_of(&key.domain),
        search: "",
        links: matches.into_iter().map(listed).collect(),
        next: None,
        create,
    };
    Ok(Page::render(StatusCode::NOT_FOUND, &page).taking_brand())
}

/// Returns a workspace in which the user may make links on the domain.
fn workspace_for(service: &Service, user: &Caller, domain: &Domain) -> Option<OwnerId> {
    let settings = service.domains.settings(domain);
    let reserved = settings.workspaces.iter().flatten().copied();
    let mut workspaces = [user.default_workspace()].into_iter().chain(reserved);
    workspaces.find(|&id| settings.is_open_to(Some(id)) && user.may(Action::Edit, id).is_ok())
}

fn builder_url(service: &Service, owner: OwnerId, domain: &Domain, alias: &str) -> String {
    let (public_url, owner) = (service.public_url(), owner.to_string());
    // Where any workspace will do, the builder stays in the one that the user had open.
    let owner = service.domains.settings(domain).workspaces.is_some().then_some(("owner", &*owner));
    let params = [("on", public_url.host_of(domain)), ("alias", alias)];
    let query = serde_urlencoded::to_string(Vec::from_iter(params.into_iter().chain(owner)));
    format!("{public_url}/-/?{}", query.unwrap_or_default())
}

fn or_error(page: Result<Page>) -> PageRef {
    match page {
        Ok(page) => page.into(),
        Err(Error::Value(cause)) => {
            Page::new(StatusCode::BAD_REQUEST, "Bad request", &cause.0).into()
        }
        Err(_) => PageRef::Fixed(&page::UNAVAILABLE),
    }
}

impl Listed {
    fn new(link: &Link, code: Code) -> Self {
        Self {
            name: code.to_string(),
            path: code.in_path().to_string(),
            title: link.settings.title.clone().map(Label::into_string),
            host: ShownHost::of(link.settings.destination.as_str()).ascii,
            takes_paths: link.settings.extra.takes_paths(),
        }
    }
}
