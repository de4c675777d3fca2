//! The list of backups, their schedule, and taking one now.

use askama::Template;
use bytesize::ByteSize;
use hopwell_core::ports::{Backup, BackupKind};
use hopwell_service::{Error, backups::BackupStatus};
use jiff::Timestamp;
use serde::Deserialize;

use super::{Form, Frame, NoFields, Section, SignedIn, format, html, refused};
use crate::{
    api::Query,
    app::Context,
    problem::{PageResult, Problem},
};

#[derive(Template)]
#[template(path = "dashboard/backups.html")]
struct Backups {
    frame: Frame,
    status: BackupStatus,
    /// An error here does not fail the page, which is needed most when backups cannot be listed.
    backups: Result<Vec<Backup>, Error>,
    just_taken: bool,
    now: Timestamp,
}

#[derive(Deserialize)]
pub(super) struct Outcome {
    #[serde(default)]
    taken: bool,
}

pub(super) async fn show(
    context: Context,
    user: SignedIn,
    Query(outcome): Query<Outcome>,
) -> PageResult {
    Ok(html(&Backups { just_taken: outcome.taken, ..Backups::seen_by(&context, &user).await? }))
}

pub(super) async fn take(context: Context, user: SignedIn, _: Form<NoFields>) -> PageResult {
    match context.service.backups.take(&user.caller).await {
        Ok(_) => Ok(user.frame(Section::Server).redirect("/backups?taken=true")),
        Err(error @ Error::Store(_)) => {
            Ok(refused(error, &Backups::seen_by(&context, &user).await?))
        }
        Err(error) => Err(error.into()),
    }
}

impl Backups {
    async fn seen_by(context: &Context, user: &SignedIn) -> Result<Self, Problem> {
        Ok(Self {
            frame: user.frame(Section::Server),
            status: context.service.backups.status(&user.caller)?,
            backups: context.service.backups.list(&user.caller).await,
            just_taken: false,
            now: context.service.now(),
        })
    }

    fn restore_command(&self) -> String {
        // Skips backups dated in the future, which a wrong clock may have made long ago.
        let newest = self.backups.iter().flatten().find(|backup| backup.taken_at <= self.now);
        let file = match (&self.status.config, newest) {
            (Some(config), Some(backup)) => quoted(&format!("{}/{}", config.place, backup.name)),
            _ => "FILE".to_owned(),
        };
        format!("hopwell admin restore {file} --data-dir {} --force", quoted(&self.status.data_dir))
    }

    fn backup_command(&self) -> String {
        format!("hopwell admin backup --data-dir {}", quoted(&self.status.data_dir))
    }
}

/// Quotes `text` as one shell word.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn size(bytes: &u64) -> String {
    ByteSize(*bytes).display().si().to_string()
}
