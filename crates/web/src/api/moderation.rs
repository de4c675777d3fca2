//! An administrator's decisions on a link or an account.

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
};
use hopwell_core::{Label, UserId};
use hopwell_service::safety::{Score, Trust};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, EssentialCaller, IdPath, LinkPath, precondition},
    json,
};
use crate::app::Context;

/// Block a link
///
/// For administrators. Visitors get a 451, and the link's reports count as upheld.
#[utoipa::path(post, path = "/api/v1/links/{code}/block", operation_id = "blockLink",
    tag = "Moderation",
    params(LinkPath),
    request_body = Option<Block>,
    responses((status = 204, description = "It is blocked")),
)]
pub(super) async fn block(
    context: Context,
    EssentialCaller(caller): EssentialCaller,
    LinkPath(key): LinkPath,
    body: BufferedBody,
) -> ApiResult<StatusCode> {
    let is_empty = body.bytes().trim_ascii().is_empty();
    let reason = if is_empty { None } else { json::parse::<Block>(body.bytes())?.reason };
    let note = Label::reason(&reason.unwrap_or_default())?;
    context.service.moderator.block(&caller, &key, note).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Release a link
///
/// For administrators. Lifts a block, a quarantine or a warning, in a way that no rescan undoes.
/// Honours `If-Match`.
#[utoipa::path(delete, path = "/api/v1/links/{code}/block", operation_id = "releaseLink",
    tag = "Moderation",
    params(LinkPath),
    responses((status = 204, description = "It is released")),
)]
pub(super) async fn release(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    headers: HeaderMap,
) -> ApiResult<StatusCode> {
    context.service.moderator.release(&caller, &key, &precondition(&headers)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Suspend a user
///
/// For administrators. The user can change nothing, and their links are blocked.
#[utoipa::path(post, path = "/api/v1/users/{id}/suspension", operation_id = "suspendUser",
    tag = "Moderation",
    params(("id" = String, Path)),
    responses((status = 204, description = "The user is suspended")),
)]
pub(super) async fn suspend(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<UserId>,
) -> ApiResult<StatusCode> {
    context.service.moderator.set_suspended(&caller, id, true).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lift a suspension
///
/// For administrators.
#[utoipa::path(delete, path = "/api/v1/users/{id}/suspension", operation_id = "reinstateUser",
    tag = "Moderation",
    params(("id" = String, Path)),
    responses((status = 204, description = "The user and their links are back")),
)]
pub(super) async fn reinstate(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<UserId>,
) -> ApiResult<StatusCode> {
    context.service.moderator.set_suspended(&caller, id, false).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read an abuse score
///
/// One's own, or for an administrator anybody's. An administrator's is always 0.
#[utoipa::path(get, path = "/api/v1/users/{id}/score", operation_id = "getScore",
    tag = "Moderation",
    params(("id" = String, Path)),
    responses((status = 200, description = "The score and its causes", body = ScoreJson)),
)]
pub(super) async fn score(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<UserId>,
) -> ApiResult<Json<ScoreJson>> {
    Ok(Json(context.service.moderator.score(&caller, id).await?.unwrap_or_default().into()))
}

/// Clear an abuse score
///
/// For administrators. Links that are held for review stay so.
#[utoipa::path(delete, path = "/api/v1/users/{id}/score", operation_id = "clearScore",
    tag = "Moderation",
    params(("id" = String, Path)),
    responses((status = 204, description = "The strikes are gone")),
)]
pub(super) async fn clear_score(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<UserId>,
) -> ApiResult<StatusCode> {
    context.service.moderator.clear_strikes(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Block {
    /// The link's owner sees it, and visitors do not.
    #[schema(max_length = 2000, example = "Phishing")]
    reason: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Score)]
pub(super) struct ScoreJson {
    score: u32,
    /// `none`, `slowed`, or `held` if new destinations also wait for review.
    effect: &'static str,
    /// The part of the score that is for being a new account.
    points_for_age: u32,
    strikes: Vec<StrikeJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Strike)]
struct StrikeJson {
    /// `refused_destination`, `upheld_report` or `burst`.
    offence: &'static str,
    /// The destination, the link or the hour.
    subject: String,
    points: u32,
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
}

impl From<Score> for ScoreJson {
    fn from(score: Score) -> Self {
        let strikes = score.parts.iter().flat_map(|part| {
            part.strikes.iter().map(|strike| StrikeJson {
                offence: part.offence.name(),
                subject: strike.subject.clone(),
                points: part.points / part.strikes.len() as u32,
                at: strike.at,
            })
        });
        Self {
            score: score.points(),
            effect: match score.trust() {
                Trust::Full => "none",
                Trust::Slowed => "slowed",
                Trust::Held => "held",
            },
            points_for_age: score.points_for_age,
            strikes: strikes.collect(),
        }
    }
}
