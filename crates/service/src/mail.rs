//! Queues mail as jobs. A job holds no token: it makes one when it sends.

mod sender;
mod texts;

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Email, JobId, LinkKey, Rate, TokenHash, UserId, WebhookId,
    ports::{Job, StoreResult},
};
pub(crate) use sender::send;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use crate::{
    Context, Wiring,
    jobs::{JobQueue, StoredKey},
    limits::Limiter,
};

const KIND: &str = "mail";
/// A mail that the mail server has not taken after this long is dropped.
const LIFETIME: Duration = Duration::from_secs(86_400);
const SWEEP_EVERY: Duration = Duration::from_secs(600);
const HOUR: Duration = Duration::from_secs(3_600);
const ABUSE_NOTICES: Rate = Rate::new(3, 3 * 3_600);
const BACKUP_NOTICES: Rate = Rate::new(1, 86_400);

/// A job's payload.
#[derive(Serialize, Deserialize)]
#[serde(tag = "mail", rename_all = "snake_case")]
enum Message {
    /// `invitation` is the hash of the invitation's first token.
    Invitation { invitation: [u8; 32], by: UserId },
    /// Whether the address has an account is looked up only when the job runs.
    PasswordReset { email: String },
    /// A notice without a recipient becomes one job for each administrator.
    Notice { notice: Notice, to: Option<UserId> },
    /// Without a recipient, this becomes one job for each manager of the webhook's workspace.
    WebhookPaused { webhook: WebhookId, to: Option<UserId> },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Notice {
    AbuseReport(StoredKey),
    BackupFailed(String),
}

pub(crate) struct Outbox {
    context: Arc<Context>,
    queue: JobQueue,
    limiter: Limiter,
}

impl Outbox {
    /// Returns `None` if the server sends no mail.
    pub fn start(wiring: &Wiring) -> Option<Arc<Self>> {
        let (context, queue) = (wiring.context.clone(), JobQueue::new(wiring));
        let outbox = Arc::new(Self { context, queue, limiter: wiring.limiter() });
        // This also runs without a mailer, which may have been turned off with mail in the queue.
        let (this, clock) = (outbox.clone(), wiring.erasure_clock.clone());
        wiring.context.background.until_stopped(async move {
            loop {
                sleep(SWEEP_EVERY).await;
                let dropped = this.queue.store.remove_expired_jobs(KIND, clock.now().await).await;
                this.context.metrics.shed.mail.inc_by(dropped.unwrap_or_default());
            }
        });
        let mailer = wiring.config.mailer.clone()?;
        outbox.queue.start(sender::Sender::new(wiring, mailer, outbox.clone()));
        Some(outbox)
    }

    pub async fn invitation(&self, invitation: TokenHash, by: UserId) -> StoreResult<()> {
        self.put(self.job(&Message::Invitation { invitation: invitation.0, by })).await
    }

    pub async fn password_reset(&self, email: &Email) -> StoreResult<()> {
        self.put(self.job(&Message::PasswordReset { email: email.as_str().into() })).await
    }

    /// In a flood of reports, all of one hour become a single notice at that hour's end.
    pub async fn abuse_report(&self, link: &LinkKey) {
        let notice = Notice::AbuseReport(StoredKey::new(link));
        let mut job = self.job(&Message::Notice { notice, to: None });
        if !self.may_send("abuse notices", ABUSE_NOTICES).await {
            let second = self.context.now().as_second().unsigned_abs();
            job.id = JobId::from_bytes(u128::from(second / HOUR.as_secs()).to_be_bytes());
            job.due_at = self.queue.after(HOUR - Duration::from_secs(second % HOUR.as_secs()));
        }
        self.put_notice(job).await;
    }

    /// Backups that keep failing cause one notice a day.
    pub async fn backup_failure(&self, cause: String) {
        if self.may_send("backup notices", BACKUP_NOTICES).await {
            let notice = Notice::BackupFailed(cause);
            self.put_notice(self.job(&Message::Notice { notice, to: None })).await;
        }
    }

    pub async fn webhook_paused(&self, webhook: WebhookId) {
        self.put_notice(self.job(&Message::WebhookPaused { webhook, to: None })).await;
    }

    async fn may_send(&self, topic: &str, rate: Rate) -> bool {
        let buckets = [self.limiter.bucket(topic, rate)];
        self.limiter.buckets.take(&buckets, 1, self.context.now()).await.is_ok()
    }

    fn job(&self, message: &Message) -> Job {
        let expires_at = Some(self.queue.after(LIFETIME));
        Job { expires_at, ..self.queue.job(KIND, message, Duration::ZERO) }
    }

    async fn put(&self, job: Job) -> StoreResult<()> {
        self.queue.store.put_jobs(&[job]).await
    }

    async fn put_notice(&self, job: Job) {
        if let Err(error) = self.put(job).await {
            self.context.metrics.shed.mail.inc();
            tracing::warn!(%error, "cannot queue a notice");
        }
    }
}
