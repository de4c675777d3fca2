//! Backups. None can be downloaded, since each holds the server's secrets.

use axum::{Json, http::StatusCode};
use hopwell_core::ports::{Backup, BackupKind};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{ApiResult, extract::Authenticated};
use crate::app::Context;

/// Take a backup
///
/// Administrators only. It is written to the server's `backup_dir`, which keeps the newest
/// `backup_keep` manual ones beside the scheduled ones. It is finished even if the caller stops waiting.
#[utoipa::path(post, path = "/api/v1/backups", operation_id = "takeBackup", tag = "Backups",
    responses(
        (status = 201, description = "The finished backup", body = BackupJson),
        (status = 409, description = "`backups_off`: the server has no `backup_dir`"),
    ),
)]
pub(super) async fn take(
    context: Context,
    Authenticated(caller): Authenticated,
) -> ApiResult<(StatusCode, Json<BackupJson>)> {
    Ok((StatusCode::CREATED, Json(context.service.backups.take(&caller).await?.into())))
}

/// List backups
///
/// Administrators only. Without a `backup_dir` there are none.
#[utoipa::path(get, path = "/api/v1/backups", operation_id = "listBackups", tag = "Backups",
    responses((status = 200, description = "The backups, newest first", body = BackupList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
) -> ApiResult<Json<BackupList>> {
    let backups = context.service.backups.list(&caller).await?;
    Ok(Json(BackupList { backups: backups.into_iter().map(BackupJson::from).collect() }))
}

#[derive(Serialize, ToSchema)]
pub(super) struct BackupList {
    backups: Vec<BackupJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Backup)]
pub(super) struct BackupJson {
    /// The file's name in `backup_dir`.
    name: String,
    #[schema(value_type = String, format = DateTime)]
    taken_at: Timestamp,
    bytes: u64,
    /// Whether somebody asked for it. The others were scheduled.
    manual: bool,
}

impl From<Backup> for BackupJson {
    fn from(Backup { name, kind, taken_at, bytes }: Backup) -> Self {
        Self { name, taken_at, bytes, manual: kind == BackupKind::Manual }
    }
}
