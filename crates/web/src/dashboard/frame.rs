//! The data of the layout around every page. A template that extends the layout has a field
//! `frame`.

use std::{convert::Infallible, fmt::Display, net::IpAddr};

use askama::Template;
use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, StatusCode, request::Parts},
    response::{Html, IntoResponse, Redirect, Response},
};
use hopwell_core::{ImageId, WebhookId};
use jiff::{Timestamp, tz::TimeZone};

use super::{Scope, assets::FINGERPRINT, cookies};
use crate::app::Context;

/// `zone.js` sets this cookie.
const ZONE_COOKIE: &str = "hopwell_zone";

#[derive(Clone)]
pub(crate) struct Frame {
    /// The dashboard's root, such as `/-` or `/s/-`. Pages contain no host, so they work under any.
    pub root: String,
    /// The viewer's time zone.
    pub zone: TimeZone,
    pub viewer: Option<Viewer>,
    /// Whether short links and invitations open only on the server's own machine.
    pub are_links_local: bool,
    pub fetches_destinations: bool,
    section: Option<Section>,
}

#[derive(Clone)]
pub(crate) struct Viewer {
    pub email: String,
    pub is_admin: bool,
    pub csrf: String,
    pub author_mark: String,
    pub alerts: Alerts,
    pub scope: Scope,
    /// Whether the switcher offers everybody's links, which it does once there are other users.
    pub sees_whole_server: bool,
}

/// The warnings and counts that every page shows to its viewer.
#[derive(Clone, Default)]
pub(crate) struct Alerts {
    pub is_suspended: bool,
    /// Whether short links work only locally, although the server is used from other machines.
    pub lacks_public_url: bool,
    pub reported_links: usize,
    /// A webhook that the server has paused.
    pub paused_webhook: Option<WebhookId>,
    /// The proxy's address, and the value of `trusted_proxies` that would trust it.
    pub untrusted_proxy: Option<(IpAddr, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Links,
    Campaigns,
    Analytics,
    Tags,
    Team,
    Templates,
    Branding,
    Shares,
    Webhooks,
    Import,
    Keys,
    Users,
    Moderation,
    Server,
    Api,
    Account,
}

pub(super) struct Tab {
    pub label: &'static str,
    pub icon: &'static str,
    pub path: String,
    pub is_current: bool,
    /// The number in the tab's badge.
    pub waiting: Option<String>,
}

impl Frame {
    pub(super) fn at(root: String) -> Self {
        Self {
            root,
            zone: TimeZone::UTC,
            viewer: None,
            are_links_local: false,
            fetches_destinations: false,
            section: None,
        }
    }

    pub(super) fn root_of(context: &Context) -> String {
        format!("{}/-", context.service.public_url().prefix())
    }

    /// Adds the navigation, with `section` marked as current.
    pub fn signed_in(self, viewer: Viewer, section: Section) -> Self {
        Self { viewer: Some(viewer), section: Some(section), ..self }
    }

    /// Redirects to a path relative to the dashboard's root, such as `/keys`.
    pub fn redirect(&self, path: &str) -> Response {
        Redirect::to(&format!("{}{path}", self.root)).into_response()
    }

    /// Returns the path of the public front page.
    pub fn front_page(&self) -> &str {
        self.root.strip_suffix('-').unwrap_or("/")
    }

    pub fn is_for_admin(&self) -> bool {
        self.viewer.as_ref().is_some_and(|viewer| viewer.is_admin)
    }

    pub fn is_for_suspended(&self) -> bool {
        self.viewer.as_ref().is_some_and(|viewer| viewer.alerts.is_suspended)
    }

    pub fn lacks_public_url(&self) -> bool {
        self.viewer.as_ref().is_some_and(|viewer| viewer.alerts.lacks_public_url)
    }

    pub fn csrf(&self) -> &str {
        self.viewer.as_ref().map_or("", |viewer| &viewer.csrf)
    }

    pub fn asset(&self, name: &str) -> String {
        format!("{}/assets/{}/{name}", self.root, *FINGERPRINT)
    }

    pub fn image(&self, id: &ImageId) -> String {
        format!("{}/images/{id}", self.root)
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    pub fn date(&self, time: &Timestamp) -> String {
        self.zone.to_datetime(*time).strftime("%-d %b %Y").to_string()
    }

    pub fn time(&self, time: &Timestamp) -> String {
        self.zone.to_datetime(*time).strftime("%-d %b %Y, %H:%M").to_string()
    }

    pub(super) fn daily_tabs(&self) -> Vec<Tab> {
        self.tabs(&[
            (Section::Links, "Links", "link", "/"),
            (Section::Campaigns, "Campaigns", "campaign", "/campaigns"),
            (Section::Analytics, "Analytics", "chart", "/analytics"),
            (Section::Tags, "Tags", "tag", "/tags"),
        ])
    }

    /// Returns the groups of settings that the viewer may open, each with its heading.
    pub(super) fn settings_tabs(&self) -> Vec<(&'static str, Vec<Tab>)> {
        let workspace = self.tabs(&[
            (Section::Team, "Team", "people", ""),
            (Section::Templates, "UTM templates", "utm", "/utm-templates"),
            (Section::Branding, "Branding", "image", "/branding"),
            (Section::Shares, "Shared reports", "share", "/shares"),
            (Section::Webhooks, "Webhooks", "live", "/webhooks"),
            (Section::Import, "Import and export", "download", "/import"),
        ]);
        let own = self.tabs(&[
            (Section::Account, "Account", "person", "/account"),
            (Section::Keys, "Keys", "key", "/keys"),
            (Section::Api, "API", "code", "/api"),
        ]);
        let server = self.tabs(&[
            (Section::Users, "Users", "people", "/users"),
            (Section::Moderation, "Moderation", "shield", "/moderation"),
            (Section::Server, "Server", "globe", "/domains"),
        ]);
        let server = self.is_for_admin().then_some(("Administration", server));
        [("Workspace", workspace), ("You", own)].into_iter().chain(server).collect()
    }

    /// Each row has a section, its label, its icon and its path.
    fn tabs(&self, rows: &[(Section, &'static str, &'static str, &str)]) -> Vec<Tab> {
        let Some(Viewer { scope, .. }) = &self.viewer else { return Vec::new() };
        let tab = |&(section, label, icon, path)| {
            let path = match section {
                Section::Team => format!("/workspaces/{}", scope.team?),
                _ => scope.at(path),
            };
            let waiting = self.reported_links().filter(|_| section == Section::Moderation);
            Some(Tab { label, icon, path, is_current: self.section == Some(section), waiting })
        };
        rows.iter().filter_map(tab).collect()
    }

    /// Returns `path` within the page's workspace, with the dashboard's root before it.
    pub fn here(&self, path: &str) -> String {
        let path = self.viewer.as_ref().map_or(path.to_owned(), |viewer| viewer.scope.at(path));
        format!("{}{path}", self.root)
    }

    /// Returns the address that opens this section of the dashboard in another workspace.
    pub(super) fn switch_to(&self, owners: impl Display) -> String {
        let page = match self.section {
            Some(Section::Analytics) => "/analytics",
            Some(Section::Campaigns) => "/campaigns",
            Some(Section::Tags) => "/tags",
            Some(Section::Templates) => "/utm-templates",
            Some(Section::Branding) => "/branding",
            Some(Section::Shares) => "/shares",
            Some(Section::Webhooks) => "/webhooks",
            _ => "/",
        };
        format!("{}/switch?owner={owners}&to={page}", self.root)
    }

    pub(super) fn reported_links(&self) -> Option<String> {
        match self.viewer.as_ref()?.alerts.reported_links {
            0 => None,
            count @ ..100 => Some(count.to_string()),
            _ => Some("99+".into()),
        }
    }

    pub(super) fn paused_webhook(&self) -> Option<WebhookId> {
        self.viewer
            .as_ref()?
            .alerts
            .paused_webhook
            .filter(|_| self.section != Some(Section::Webhooks))
    }

    /// Returns the proxy's address, and the setting that would trust it.
    pub(super) fn untrusted_proxy(&self) -> Option<(IpAddr, String)> {
        let (address, trusted) = self.viewer.as_ref()?.alerts.untrusted_proxy.as_ref()?;
        Some((*address, format!("HOPWELL_TRUSTED_PROXIES={trusted}")))
    }
}

impl FromRequestParts<Context> for Frame {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self, Infallible> {
        Ok(Self {
            zone: zone_of(&parts.headers).unwrap_or(TimeZone::UTC),
            are_links_local: context.service.public_url().is_local(),
            fetches_destinations: context.service.watchdog.config().is_some(),
            ..Self::at(Self::root_of(context))
        })
    }
}

fn zone_of(headers: &HeaderMap) -> Option<TimeZone> {
    zone_named(cookies::value(headers, ZONE_COOKIE)?)
}

pub(super) fn zone_named(name: &str) -> Option<TimeZone> {
    TimeZone::get(name).ok().filter(|zone| zone.iana_name().is_some())
}

pub(crate) fn html(page: &impl Template) -> Response {
    match page.render() {
        Ok(text) => Html(text).into_response(),
        Err(error) => {
            tracing::error!(%error, "cannot draw a page");
            (StatusCode::INTERNAL_SERVER_ERROR, "The page could not be drawn.\n").into_response()
        }
    }
}
