//! `hopwell admin`. It takes the server's settings, and works whether or not the server is running.

mod backups;
mod copy;
mod replay;
mod skip_ids;

use std::{io, sync::Arc};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use hopwell_core::{Email, Label, Role};
use hopwell_service::accounts::{Accounts, new_token};

use crate::{
    backends,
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
    #[command(flatten)]
    Accounts(AccountTask),
    /// Copy the links, accounts, secrets and clicks into one file, and print its path
    Backup(backups::Backup),
    /// Verify a backup, put it in data_dir, and skip the ids that were used since
    Restore(backups::Restore),
    /// After restoring PostgreSQL or Cassandra, skip the ids that were used since the backup
    SkipIds(skip_ids::SkipIds),
    /// Move a running deployment from SQLite to PostgreSQL, its links on to Cassandra, or its clicks to ClickHouse
    Copy(copy::CopyTo),
    /// Give analytics the archived clicks that it lacks
    Replay(replay::Replay),
}

#[derive(Subcommand)]
enum AccountTask {
    /// Print a new API key, in place of a lost one
    IssueKey {
        /// A user's email address or id; by default the first administrator
        #[arg(long)]
        user: Option<String>,
        /// What the key is for
        #[arg(long, default_value = "hopwell admin")]
        name: String,
    },
    /// Print a new password for the dashboard, and sign the user out everywhere
    ResetPassword {
        /// A user's email address or id; by default the first administrator
        #[arg(long)]
        user: Option<String>,
        /// Also give the user this email address
        #[arg(long, value_name = "ADDRESS")]
        set_email: Option<Email>,
        /// Read the password from the first line of standard input
        #[arg(long)]
        password_stdin: bool,
    },
    /// List the users
    Users,
}

impl Admin {
    pub async fn run(self) -> Result<()> {
        let settings = Settings::load(&self.flags)?;
        match self.task {
            Task::Accounts(task) => task.run(&settings).await,
            Task::Backup(backup) => backup.run(&settings).await,
            Task::Restore(restore) => restore.run(&settings),
            Task::SkipIds(skip) => skip.run(&settings).await,
            Task::Copy(copy) => copy.run(&settings).await,
            Task::Replay(replay) => replay.run(&settings).await,
        }
    }
}

impl AccountTask {
    async fn run(self, settings: &Settings) -> Result<()> {
        let directory = backends::open_directory(settings).await?;
        let accounts = Accounts::new(directory.clone(), Arc::new(SystemClock));
        match self {
            Self::IssueKey { user, name } => {
                let issued = accounts.recover_key(user.as_deref(), Label::key_name(&name)?).await?;
                output::line(issued.secret.reveal())?;
            }
            Self::ResetPassword { user, set_email, password_stdin } => {
                let password =
                    if password_stdin { first_line()? } else { new_token()?.reveal().to_owned() };
                let email =
                    accounts.reset_password(user.as_deref(), set_email, &password.parse()?).await?;
                eprintln!("{} has a new password.", output::printable(email.as_str()));
                if !password_stdin {
                    output::line(password)?;
                }
            }
            Self::Users => {
                let rows = directory.users().await?.into_iter().map(|user| {
                    let role = if user.role == Role::Admin { "admin" } else { "member" };
                    let email = user.email.as_ref().map_or("-", Email::as_str);
                    [user.id.to_string(), role.to_owned(), email.to_owned()]
                });
                let header = ["ID", "ROLE", "EMAIL"].map(str::to_owned);
                output::table([header].into_iter().chain(rows))?;
            }
        }
        Ok(())
    }
}

fn first_line() -> Result<String> {
    let line = io::stdin().lines().next().transpose().context("cannot read the password")?;
    line.context("standard input holds no password")
}
