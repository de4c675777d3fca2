//! The blocklist's entries, and the state of its threat feeds.

use axum::{Json, http::StatusCode};
use hopwell_core::{BlocklistEntry, EntryId, Label};
use hopwell_service::safety::ThreatFeedHealth;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, IdPath, Query},
    json,
    paging::Paging,
};
use crate::app::Context;

/// Add a blocklist entry
///
/// For administrators. The links that it covers are quarantined.
#[utoipa::path(post, path = "/api/v1/blocklist", operation_id = "addBlocklistEntry",
    tag = "Moderation",
    request_body = NewEntry,
    responses((status = 201, description = "The entry, new or not", body = EntryJson)),
)]
pub(super) async fn add(
    context: Context,
    Authenticated(caller): Authenticated,
    body: BufferedBody,
) -> ApiResult<(StatusCode, Json<EntryJson>)> {
    caller.must_be_admin()?;
    let NewEntry { entry, reason } = json::parse(body.bytes())?;
    let note = Label::reason(&reason.unwrap_or_default())?;
    let added = context.service.moderator.add_entry(&caller, entry.parse()?, note).await?;
    Ok((StatusCode::CREATED, Json(added.into())))
}

/// List the blocklist
///
/// For administrators.
#[utoipa::path(get, path = "/api/v1/blocklist", operation_id = "listBlocklist", tag = "Moderation",
    params(Paging),
    responses((status = 200, description = "Entries, newest first, and feeds", body = Blocklist)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Blocklist>> {
    let (moderator, limit) = (&context.service.moderator, paging.limit()?);
    let mut entries = moderator.entries(&caller, paging.cursor()?, limit + 1).await?;
    Ok(Json(Blocklist {
        next_cursor: Paging::cut(&mut entries, limit, |entry| entry.id),
        entries: entries.into_iter().map(EntryJson::from).collect(),
        feeds: moderator.threat_feeds(&caller)?.into_iter().map(FeedJson::from).collect(),
    }))
}

/// Remove a blocklist entry
///
/// For administrators. The links that only it held work again.
#[utoipa::path(delete, path = "/api/v1/blocklist/{id}", operation_id = "removeBlocklistEntry",
    tag = "Moderation",
    params(("id" = String, Path)),
    responses((status = 204, description = "It is removed")),
)]
pub(super) async fn remove(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<EntryId>,
) -> ApiResult<StatusCode> {
    context.service.moderator.remove_entry(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Release a feed's links
///
/// For administrators. Lifts the feed's quarantine from the links that it no longer lists. The feed
/// need not be in the settings any more.
#[utoipa::path(post, path = "/api/v1/blocklist/release", operation_id = "releaseFeedLinks",
    tag = "Moderation",
    request_body = FeedRelease,
    responses((status = 200, description = "How many were released", body = FeedReleaseResult)),
)]
pub(super) async fn release(
    context: Context,
    Authenticated(caller): Authenticated,
    body: BufferedBody,
) -> ApiResult<Json<FeedReleaseResult>> {
    caller.must_be_admin()?;
    let FeedRelease { feed, even_if_listed } = json::parse(body.bytes())?;
    let (moderator, even_if_listed) = (&context.service.moderator, even_if_listed == Some(true));
    let released = moderator.release_from_threat_feed(&caller, &feed, even_if_listed).await?;
    Ok(Json(FeedReleaseResult { released }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct FeedRelease {
    /// Its `name` in the list of feeds.
    #[schema(example = "openphish.com/feed.txt")]
    feed: String,
    /// Also releases the links that it still lists. No feed or advisory catches those again while
    /// their destinations stay.
    even_if_listed: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct FeedReleaseResult {
    released: u64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewBlocklistEntry)]
struct NewEntry {
    /// A host, which covers its subdomains, or a URL. `host` and `url` are accepted as its name.
    #[serde(alias = "host", alias = "url")]
    #[schema(example = "bad.example")]
    entry: String,
    /// Only administrators see it.
    #[schema(max_length = 2000)]
    reason: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Blocklist {
    entries: Vec<EntryJson>,
    #[schema(required)]
    next_cursor: Option<String>,
    feeds: Vec<FeedJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = BlocklistEntry)]
pub(super) struct EntryJson {
    id: String,
    /// In its canonical form.
    entry: String,
    #[schema(required)]
    reason: Option<String>,
    user_id: String,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Feed)]
struct FeedJson {
    name: String,
    /// In the feed's current copy.
    entries: usize,
    /// When it was last found in order, since the server started.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    read_at: Option<Timestamp>,
    /// Why the latest attempt to read it failed.
    #[schema(required)]
    failure: Option<String>,
    /// How many lines of the last good reading were neither an entry, a comment nor blank.
    skipped: u64,
    /// The numbers of the first 20 of them.
    skipped_lines: Vec<u64>,
}

impl From<BlocklistEntry> for EntryJson {
    fn from(entry: BlocklistEntry) -> Self {
        Self {
            id: entry.id.to_string(),
            entry: entry.pattern.to_string(),
            reason: entry.note.map(|note| note.as_str().to_owned()),
            user_id: entry.added_by.to_string(),
            created_at: entry.created_at,
        }
    }
}

impl From<ThreatFeedHealth> for FeedJson {
    fn from(feed: ThreatFeedHealth) -> Self {
        Self {
            name: feed.name,
            entries: feed.entries,
            read_at: feed.read_at.map(hopwell_core::time::whole_seconds),
            failure: feed.failure,
            skipped: feed.skipped.count,
            skipped_lines: feed.skipped.first,
        }
    }
}
