//! The blocklist's entries, and the state of its threat feeds.

use askama::Template;
use hopwell_core::{BlocklistEntry, EntryId, Label, ports::SkippedLines};
use hopwell_service::{Service, moderation::HeldByThreatFeeds, safety::ThreatFeedHealth};
use serde::Deserialize;

use super::ModerationTabs;
use crate::{
    api::{IdPath, Paging},
    app::Context,
    dashboard::{
        FieldErrors, Form, Frame, NoFields, Section, SignedIn, format, html, refused,
        urls::QueryParams,
    },
    problem::{PageResult, Problem},
};

const PATH: &str = "/moderation/blocklist";
const PAGE_SIZE: usize = 100;

#[derive(Template)]
#[template(path = "dashboard/moderation/blocklist.html")]
struct Blocklist {
    frame: Frame,
    tabs: ModerationTabs,
    entries: Vec<BlocklistEntry>,
    next: Option<String>,
    feeds: Vec<ThreatFeedHealth>,
    held: HeldByThreatFeeds,
    /// How many links were just released from a threat feed.
    released: Option<String>,
    fields: Fields,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::dashboard) struct Fields {
    entry: String,
    reason: String,
}

#[derive(Deserialize)]
pub(in crate::dashboard) struct Release {
    feed: String,
    #[serde(default)]
    even_if_listed: bool,
}

pub(in crate::dashboard) async fn show(
    context: Context,
    admin: SignedIn,
    params: QueryParams,
) -> PageResult {
    Ok(html(&Blocklist::read(&context.service, &admin, &params).await?))
}

pub(in crate::dashboard) async fn add(
    context: Context,
    admin: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let mut errors = FieldErrors::default();
    let pattern = errors.check("entry", fields.entry.parse());
    let mut error = FieldErrors::refusal();
    if let Some((pattern, note)) =
        pattern.zip(errors.check("reason", Label::reason(&fields.reason)))
    {
        match context.service.moderator.add_entry(&admin.caller, pattern, note).await {
            Ok(_) => return Ok(admin.redirect(&format!("{PATH}?done=add_entry"))),
            Err(refusal) => error = refusal,
        }
        errors = FieldErrors::only(FieldErrors::FORM, &error);
    }
    let page = Blocklist::read(&context.service, &admin, &QueryParams::default()).await?;
    Ok(refused(error, &Blocklist { fields, errors, ..page }))
}

pub(in crate::dashboard) async fn remove(
    context: Context,
    admin: SignedIn,
    IdPath(id): IdPath<EntryId>,
    _: Form<NoFields>,
) -> PageResult {
    context.service.moderator.remove_entry(&admin.caller, id).await?;
    Ok(admin.redirect(&format!("{PATH}?done=remove_entry")))
}

pub(in crate::dashboard) async fn release(
    context: Context,
    admin: SignedIn,
    Form(Release { feed, even_if_listed }): Form<Release>,
) -> PageResult {
    let released =
        context.service.moderator.release_from_threat_feed(&admin.caller, &feed, even_if_listed);
    Ok(admin.redirect(&format!("{PATH}?released={}", released.await?)))
}

impl Blocklist {
    /// Returns the threat feeds that still hold links, but are no longer in the settings.
    fn former_feeds(&self) -> Vec<&str> {
        let names = self.held.links.keys().map(String::as_str);
        names.filter(|name| self.feeds.iter().all(|feed| feed.name != *name)).collect()
    }

    /// Describes how many links a threat feed holds, or returns `None` if it is known to hold none.
    fn links_held_by(&self, feed: &str) -> Option<String> {
        let count = self.held.links.get(feed).copied().unwrap_or_default();
        let links = format::counted(count, "link");
        if self.held.is_partial { Some(links + " or more") } else { (count > 0).then_some(links) }
    }

    async fn read(
        service: &Service,
        admin: &SignedIn,
        params: &QueryParams,
    ) -> Result<Self, Problem> {
        let below = params.get("cursor").map(str::parse).transpose()?;
        let mut entries = service.moderator.entries(&admin.caller, below, PAGE_SIZE + 1).await?;
        Ok(Self {
            frame: admin.frame(Section::Moderation),
            tabs: ModerationTabs::at(PATH, params),
            next: Paging::cut(&mut entries, PAGE_SIZE, |entry| entry.id),
            entries,
            feeds: service.moderator.threat_feeds(&admin.caller)?,
            // An error is ignored, because the entries are useful while the link store is down.
            held: service.moderator.held_by_threat_feeds(&admin.caller).await.unwrap_or_default(),
            released: params.text("released").parse().ok().map(|n| format::counted(n, "link")),
            fields: Fields::default(),
            errors: FieldErrors::default(),
        })
    }
}

fn entries_of(feed: &ThreatFeedHealth) -> String {
    format::number(feed.entries as u64)
}

fn skipped_lines(feed: &ThreatFeedHealth) -> Option<String> {
    let SkippedLines { count, first } = &feed.skipped;
    let numbers: Vec<_> = first.iter().map(|number| format!("line {number}")).collect();
    let more = if *count > first.len() as u64 { ", and more" } else { "" };
    let lines = format::counted(*count, "line");
    (*count > 0)
        .then(|| format!("Skipped {lines} that could not be read: {}{more}.", numbers.join(", ")))
}
