//! Keeps what waits for each webhook within bounds, and erases what is no longer needed.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    WebhookId,
    ports::{Directory, Job, StoreResult},
    time,
};
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::message::{KIND_PREFIX, Stream, weight};
use crate::{Context, Wiring, erasure_clock::ErasureClock};

const TRIM_EVERY: Duration = Duration::from_secs(5);
const PURGE_EVERY: Duration = Duration::from_secs(600);
const MAX_BYTES_OF_CHANGES: u64 = 64 << 20;
const MAX_BYTES_OF_CLICKS: u64 = 32 << 20;
const JOBS_AT_ONCE: usize = 100;
const DELIVERY_RETENTION: Duration = Duration::from_secs(7 * 86_400);

struct Trimmer {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    erasure_clock: Arc<ErasureClock>,
}

pub(super) fn start_trimming(wiring: &Wiring) {
    let (context, directory) = (wiring.context.clone(), wiring.ports.directory.clone());
    let trimmer = Trimmer { context, directory, erasure_clock: wiring.erasure_clock.clone() };
    let cluster = wiring.cluster.clone();
    wiring.context.background.until_stopped(async move {
        cluster.while_leading(|| trimmer.keep_trimming()).await;
    });
}

impl Trimmer {
    async fn keep_trimming(&self) {
        let mut purged_at = Instant::now();
        loop {
            let (began, purges) = (Instant::now(), purged_at.elapsed() > PURGE_EVERY);
            match self.trim_all(purges).await {
                Ok(()) if purges => purged_at = began,
                Ok(()) => {}
                Err(error) => tracing::debug!(%error, "the backlog of webhooks cannot be measured"),
            }
            // Measuring reads every job, so it takes at most a tenth of the time.
            sleep(TRIM_EVERY.max(began.elapsed() * 9)).await;
        }
    }

    async fn trim_all(&self, purges: bool) -> StoreResult<()> {
        let mut waiting = 0;
        for kind in self.directory.due_kinds(KIND_PREFIX, Timestamp::MAX).await? {
            if let Some((id, stream)) = Stream::of_kind(&kind) {
                waiting += self.trim(&kind, id, stream, purges).await?;
            }
        }
        self.context.metrics.webhook_backlog.set(waiting as i64);
        if purges {
            let before = time::before(self.erasure_clock.now().await, DELIVERY_RETENTION);
            self.directory.purge_deliveries(before).await?;
        }
        Ok(())
    }

    /// Returns how many jobs are left.
    async fn trim(
        &self,
        kind: &str,
        id: WebhookId,
        stream: Stream,
        purges: bool,
    ) -> StoreResult<u64> {
        let (exists, is_paused) = match self.directory.webhook(id).await {
            Err(error) if !error.is_transient() => (true, true),
            webhook => webhook?.map_or((false, false), |it| (true, it.pause.is_some())),
        };
        let max_bytes = match stream {
            _ if !exists => 0,
            Stream::Changes => MAX_BYTES_OF_CHANGES,
            Stream::Clicks => MAX_BYTES_OF_CLICKS,
        };
        // No lane works on a paused or damaged webhook, so nothing else would end its jobs.
        let mut lost = match is_paused && purges {
            true => {
                self.directory.remove_expired_jobs(kind, self.erasure_clock.now().await).await?
            }
            false => 0,
        };
        let (mut count, mut bytes) = self.directory.backlog(kind).await?;
        while bytes > max_bytes {
            let oldest = self.directory.due_jobs(kind, Timestamp::MAX, JOBS_AT_ONCE).await?;
            let surplus = Vec::from_iter(oldest.into_iter().take_while(|job: &Job| {
                let is_over = bytes > max_bytes;
                bytes = bytes.saturating_sub(job.payload.len() as u64);
                is_over
            }));
            if surplus.is_empty() {
                break;
            }
            self.directory.remove_jobs(&surplus).await?;
            count = count.saturating_sub(surplus.len() as u64);
            lost += surplus.iter().map(weight).sum::<u64>();
        }
        if lost > 0 && exists {
            tracing::warn!(webhook = %id, lost, "a webhook's oldest events were dropped");
            self.context.metrics.shed.webhook_event.inc_by(lost);
            self.directory.add_dropped(id, lost).await?;
        }
        Ok(count)
    }
}
