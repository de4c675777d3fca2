//! `hopwell admin`. It takes the server's settings, and works whether or not the server is running.

use std::sync::Arc;

use anyhow::Result;
use clap::{Args, Subcommand};
use hopwell_core::{Email, Label, Role};
use hopwell_service::accounts::Accounts;

use crate::{
    clock::SystemClock,
    output,
    settings::{Flags, Settings},
};

#[derive(Args)]
pub struct Admin {
    #[command(subcommand)]
    task: Task,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Task {
    /// Print a new API key, in place of a lost one
    IssueKey {
        /// A user's email address or id; by default the first administrator
        #[arg(long)]
        user: Option<String>,
        /// What the key is for
        #[arg(long, default_value = "hopwell admin")]
        name: String,
    },
    /// List the users
    Users,
}

impl Admin {
    pub async fn run(self) -> Result<()> {
        let directory = hopwell_sqlite::open_directory(&Settings::load(&self.flags)?.data_dir)?;
        match self.task {
            Task::IssueKey { user, name } => {
                let accounts = Accounts::new(directory, Arc::new(SystemClock));
                let issued = accounts.recover_key(user.as_deref(), Label::key_name(&name)?).await?;
                output::line(issued.secret.reveal())?;
            }
            Task::Users => {
                let rows = directory.users().await?.into_iter().map(|user| {
                    let role = if user.role == Role::Admin { "admin" } else { "member" };
                    let email = user.email.as_ref().map_or("-", Email::as_str);
                    [user.id.to_string(), role.to_owned(), email.to_owned()]
                });
                output::table(
                    [["ID", "ROLE", "EMAIL"].map(str::to_owned)].into_iter().chain(rows),
                )?;
            }
        }
        Ok(())
    }
}
