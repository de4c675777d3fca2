//! The weekly summary of a workspace, for the users who ask for it.
//!
//! Each subscription has one job, which sends the mail and then makes itself due again.

mod text;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    Email, InvalidValue, OwnerId, PublicUrl, Role, User, UserId,
    calendar::{self, Moment, Period},
    ports::{Directory, Job, Mail, Mailer, StoreError},
};
use jiff::{ToSpan, ZonedDateTime, civil::Date, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Action, Caller},
    jobs::{Failure, JobQueue, Runner, job_id},
    presets::{Kind, Presets},
    stats::{Selection, StatsRequest, StatsService},
};

const KIND: &str = "weekly summary";
/// Subscriptions are kept in the user's personal workspace, so they are removed with the user.
const SUBSCRIPTION: Kind<Subscription> = Kind::new("weekly mail", 100);
const HOUR_ON_MONDAY: i8 = 8;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Subscription {
    pub workspace: OwnerId,
    /// The name of the time zone whose weeks are reported.
    pub zone: String,
}

#[derive(Serialize, Deserialize)]
struct Subscriber {
    user: UserId,
    workspace: OwnerId,
}

pub struct Summaries {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    queue: JobQueue,
    accounts: Arc<Accounts>,
    presets: Arc<Presets>,
    stats: Arc<StatsService>,
    sends_mail: bool,
    public_url: PublicUrl,
}

impl Summaries {
    pub(crate) fn start(
        wiring: &Wiring,
        accounts: &Arc<Accounts>,
        presets: &Arc<Presets>,
        stats: &Arc<StatsService>,
    ) -> Arc<Self> {
        let summaries = Arc::new(Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            queue: JobQueue::new(wiring),
            accounts: accounts.clone(),
            presets: presets.clone(),
            stats: stats.clone(),
            sends_mail: wiring.config.mailer.is_some(),
            public_url: wiring.config.public_url.clone(),
        });
        if let Some(mailer) = wiring.config.mailer.clone() {
            summaries.queue.start(Sender { summaries: summaries.clone(), mailer });
        }
        summaries
    }

    /// Returns the caller's subscriptions to the workspaces that they can see.
    pub async fn list(&self, caller: &Caller) -> Result<Vec<Subscription>> {
        let mut all = Vec::from_iter(
            self.presets.all(&SUBSCRIPTION, caller.personal_workspace()).await?.into_values(),
        );
        all.retain(|one| caller.may(Action::View, one.workspace).is_ok());
        all.sort_by_key(|one| one.workspace);
        Ok(all)
    }

    pub async fn subscribe(
        &self,
        caller: &Caller,
        workspace: OwnerId,
        zone: &TimeZone,
    ) -> Result<Subscription> {
        let (_write_guard, caller) = &self.accounts.begin_write_as(caller).await?;
        caller.may(Action::View, workspace)?;
        if !self.sends_mail {
            return Err(InvalidValue::new(
                "This server sends no mail. Whoever runs it can set smtp_url.",
            )
            .into());
        }
        let user = self.directory.user(caller.user).await?.ok_or(Error::NotFound("user"))?;
        self.name_for(&user, workspace).await?.ok_or(Error::NotFound("workspace"))?;
        if address_of(&user).is_none() {
            return Err(InvalidValue::new("A summary goes only to a confirmed email address. Ask an administrator to confirm yours.").into());
        }
        self.schedule(&Subscriber { user: user.id, workspace }, zone).await?;
        let subscription =
            Subscription { workspace, zone: zone.iana_name().unwrap_or("UTC").into() };
        self.presets
            .put(&SUBSCRIPTION, caller.personal_workspace(), &workspace.to_string(), &subscription)
            .await?;
        Ok(subscription)
    }

    /// The job stays until it is due, and then finds nothing to do.
    pub async fn unsubscribe(&self, caller: &Caller, workspace: OwnerId) -> Result<()> {
        let (_write_guard, caller) = &self.accounts.begin_write_as(caller).await?;
        caller.may(Action::View, workspace)?;
        self.presets
            .remove(&SUBSCRIPTION, caller.personal_workspace(), &workspace.to_string())
            .await
            .map(drop)
    }

    async fn schedule(&self, to: &Subscriber, zone: &TimeZone) -> Result<()> {
        let now = self.context.now().to_zoned_datetime(zone.clone());
        let on = |monday: Date| {
            zone.to_timestamp(monday.at(HOUR_ON_MONDAY, 0, 0, 0)).map_err(StoreError::unavailable)
        };
        let due_at = match on(monday_of(&now))? {
            today if today > now.timestamp() => today,
            _ => on(monday_of(&now) + 7.days())?,
        };
        let id = job_id(KIND, &format!("{} {}", to.user, to.workspace));
        Ok(self
            .queue
            .store
            .put_jobs(&[Job { id, due_at, ..self.queue.job(KIND, to, Duration::ZERO) }])
            .await?)
    }

    /// Returns the workspace's name, or `None` if it is gone or the user may no longer see it.
    async fn name_for(&self, user: &User, id: OwnerId) -> Result<Option<String>> {
        if id == user.id.personal_workspace() {
            return Ok(Some("Your links".into()));
        }
        let is_member =
            self.directory.memberships(user.id).await?.iter().any(|one| one.workspace.id == id);
        if !is_member && user.role != Role::Admin {
            return Ok(None);
        }
        Ok(match self.directory.workspace(id).await? {
            Some(workspace) => Some(workspace.name.into_string()),
            None => self.directory.user(id.as_user()).await?.map(|other| other.name().to_owned()),
        })
    }

    /// Returns the subscription's time zone, and the mail unless the user can get none just now.
    /// Returns `None` if the subscription has ended.
    async fn compose(
        &self,
        &Subscriber { user, workspace }: &Subscriber,
    ) -> Result<Option<(TimeZone, Option<Mail>)>> {
        let (own, key) = (user.personal_workspace(), workspace.to_string());
        let Some((subscription, user)) =
            self.presets.get(&SUBSCRIPTION, own, &key).await?.zip(self.directory.user(user).await?)
        else {
            return Ok(None);
        };
        let Some(name) = self.name_for(&user, workspace).await? else {
            return self.presets.remove(&SUBSCRIPTION, own, &key).await.map(|_| None);
        };
        let zone = calendar::time_zone(&subscription.zone).unwrap_or(TimeZone::UTC);
        let Some(to) = address_of(&user) else { return Ok(Some((zone, None))) };
        let monday = monday_of(&self.context.now().to_zoned_datetime(zone.clone()));
        let days = [monday - 7.days(), monday - 1.day()];
        let [from, last] = days.map(Moment::Day).map(Some);
        let period = Period { from, to: last, zone: zone.clone(), ..Period::default() };
        let request = StatsRequest { period, compares: true, ..StatsRequest::default() };
        let stats = self.stats.report(&Selection::of_workspace(workspace, None), &request).await?;
        let mail = text::summary(to.clone(), &self.public_url, &subscription, &name, days, &stats);
        Ok(Some((zone, Some(mail))))
    }
}

struct Sender {
    summaries: Arc<Summaries>,
    mailer: Arc<dyn Mailer>,
}

#[async_trait]
impl Runner for Sender {
    type Payload = Subscriber;

    fn kind(&self) -> &str {
        KIND
    }

    fn batch_limit(&self) -> usize {
        1
    }

    async fn run(&self, batch: &[Subscriber]) -> Result<(), Failure> {
        let failure = |cause: String| Failure {
            cause,
            done: Vec::new(),
            retry_after: Some(PAUSE_AFTER_FAILURE),
        };
        for to in batch {
            let composed =
                self.summaries.compose(to).await.map_err(|error| failure(error.to_string()))?;
            let Some((zone, mail)) = composed else { continue };
            if let Some(mail) = mail {
                crate::mail::send(&*self.mailer, &mail, &self.summaries.context).await?;
            }
            self.summaries.schedule(to, &zone).await.map_err(|error| failure(error.to_string()))?;
        }
        Ok(())
    }
}

/// A member can type any address as their own, and the mail holds text that they wrote.
pub(crate) fn address_of(user: &User) -> Option<&Email> {
    user.email.as_ref().filter(|_| user.is_email_confirmed && !user.disabled && !user.retired)
}

fn monday_of(time: &ZonedDateTime) -> Date {
    time.date() - time.weekday().to_monday_zero_offset().days()
}
