//! Delivers the queued events, on the leader. Each queue with work gets a lane of its own.

use std::{collections::HashSet, sync::Arc, time::Duration};

use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use hopwell_core::{
    AuditAction, Backoff, Membership, Role, WebhookId, WorkspaceRole,
    ports::{Directory, Job, LinkStore, StoreResult, Write},
    time,
    webhook::{Delivery, Pause, Webhook},
};
use tokio::time::{Instant, MissedTickBehavior, interval, sleep};

use super::{
    Sender, Subscriptions,
    message::{KIND_PREFIX, Message, Stream, weight},
};
use crate::{
    Context, Wiring,
    audit::{Actor, Recorder},
    mail::Outbox,
};

const POLL_EVERY: Duration = Duration::from_millis(250);
const MAX_LANES: usize = 256;
/// A lane gives its place up after this long, in case others are waiting for one.
const MAX_TURN: Duration = Duration::from_secs(5);
const SENT_AT_ONCE: usize = 8;
const BACKOFF: Backoff = Backoff::new(Duration::from_secs(4), Duration::from_secs(2 * 3_600));
/// A receiver that is down or overloaded gets one round a second, however many events are due.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(1);
const MAX_REST: Duration = Duration::from_secs(60);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(2 * 3_600);
/// A webhook is paused when an event runs out of retries, and nothing has got through for this long.
const FAILING_FOR: Duration = Duration::from_secs(2 * 86_400);

pub(super) struct Dispatcher {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    links: Arc<dyn LinkStore>,
    audit: Arc<Recorder>,
    outbox: Option<Arc<Outbox>>,
    subscriptions: Arc<Subscriptions>,
    sender: Sender,
}

/// What a lane does after a round.
enum Next {
    GoOn,
    StopAfter(Duration),
}

impl Dispatcher {
    pub fn start(wiring: &Wiring, outbox: &Option<Arc<Outbox>>) {
        let dispatcher = Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            links: wiring.ports.links.clone(),
            audit: wiring.audit.clone(),
            outbox: outbox.clone(),
            subscriptions: wiring.subscriptions.clone(),
            sender: Sender::new(wiring),
        };
        let cluster = wiring.cluster.clone();
        wiring.context.background.until_stopped(async move {
            cluster.while_leading(|| dispatcher.keep_dispatching()).await;
        });
    }

    async fn keep_dispatching(&self) {
        let (mut lanes, mut busy) = (FuturesUnordered::new(), HashSet::new());
        let mut polls = std::pin::pin!(self.polls());
        loop {
            tokio::select! {
                Some(kind) = lanes.next() => drop(busy.take(&kind)),
                Some(due) = polls.next() => for kind in due {
                    if busy.len() < MAX_LANES && busy.insert(kind.clone()) {
                        lanes.push(self.run_lane(kind));
                    }
                },
            }
        }
    }

    /// Yields the queues that have work, in a random order so that none is always last.
    fn polls(&self) -> impl futures_util::Stream<Item = Vec<String>> {
        let mut ticks = interval(POLL_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        futures_util::stream::unfold(ticks, async |mut ticks| {
            ticks.tick().await;
            let table = self.subscriptions.table();
            let mut due = match table.is_empty() {
                true => Vec::new(),
                false => {
                    let due = self.directory.due_kinds(KIND_PREFIX, self.context.now()).await;
                    due.unwrap_or_default()
                }
            };
            due.retain(|kind| Stream::of_kind(kind).is_some_and(|(id, _)| !table.is_paused(id)));
            fastrand::shuffle(&mut due);
            Some((due, ticks))
        })
    }

    async fn run_lane(&self, kind: String) -> String {
        let began = Instant::now();
        while let Some((id, _)) = Stream::of_kind(&kind).filter(|_| began.elapsed() < MAX_TURN) {
            let next = self.run_round(&kind, id).await.unwrap_or_else(|error| {
                tracing::warn!(webhook = %id, %error, "a webhook's events will be tried again");
                Next::StopAfter(REST_AFTER_FAILURE)
            });
            if let Next::StopAfter(rest) = next {
                sleep(rest).await;
                break;
            }
        }
        kind
    }

    async fn run_round(&self, kind: &str, id: WebhookId) -> StoreResult<Next> {
        let Some(webhook) = self.directory.webhook(id).await?.filter(|it| it.pause.is_none())
        else {
            return Ok(Next::StopAfter(REST_AFTER_FAILURE));
        };
        let due = self.directory.due_jobs(kind, self.context.now(), SENT_AT_ONCE).await?;
        if due.is_empty() {
            return Ok(Next::StopAfter(Duration::ZERO));
        }
        if !self.is_authorized(&webhook).await? {
            return self.pause(&webhook, Pause::NoAccess).await;
        }
        let (mut round, mut done, mut links) = (Vec::new(), Vec::new(), HashSet::new());
        for job in due {
            match serde_json::from_str::<Message>(&job.payload) {
                Ok(message) if message.link.is_some_and(|link| !links.insert(link)) => {}
                Ok(message) if self.is_true(&message).await? => round.push((job, message)),
                Ok(_) => done.push(job),
                Err(_) => {
                    self.count_as_dropped(id, 1).await?;
                    done.push(job);
                }
            }
        }
        let sending = round.iter().map(|(job, message)| {
            self.sender.send(&webhook, job.id, message.body.get(), job.attempts.saturating_add(1))
        });
        let attempts = join_all(Vec::from_iter(sending)).await;
        let jobs = round.into_iter().map(|(job, _)| job).collect();
        self.settle(&webhook, jobs, attempts, done).await
    }

    /// Records a round, and postpones or removes each of its jobs.
    async fn settle(
        &self,
        webhook: &Webhook,
        jobs: Vec<Job>,
        attempts: Vec<(Delivery, Option<Duration>)>,
        mut done: Vec<Job>,
    ) -> StoreResult<Next> {
        let now = time::whole_microseconds(self.context.now());
        let (mut deliveries, mut postponed, mut lost, mut rest) = (vec![], vec![], 0, None);
        for (job, (mut delivery, retry_after)) in jobs.into_iter().zip(attempts) {
            match job.expires_at.filter(|&end| now < end) {
                _ if delivery.has_succeeded() => done.push(job),
                Some(end) => {
                    let asked = retry_after.unwrap_or_default().min(MAX_RETRY_AFTER);
                    let due_at = time::after(now, BACKOFF.delay(job.attempts).max(asked)).min(end);
                    let due_at = time::whole_microseconds(due_at);
                    (delivery.next_attempt_at, rest) = (Some(due_at), rest.max(retry_after));
                    postponed.push(Job { due_at, attempts: delivery.attempts, ..job });
                }
                None => {
                    lost += weight(&job);
                    done.push(job);
                }
            }
            deliveries.push(delivery);
        }
        if !done.is_empty() {
            self.directory.remove_jobs(&done).await?;
        }
        if !postponed.is_empty() {
            self.directory.put_jobs(&postponed).await?;
        }
        self.count_as_dropped(webhook.id, lost).await?;
        self.directory.record_deliveries(webhook.id, &deliveries).await?;

        let has_failed = !deliveries.is_empty() && !deliveries.iter().any(Delivery::has_succeeded);
        let is_hopeless =
            webhook.failing_since.is_some_and(|it| time::after(it, FAILING_FOR) <= now);
        if deliveries.iter().any(|delivery| delivery.status == Some(410)) {
            self.pause(webhook, Pause::Gone).await
        } else if has_failed && lost > 0 && is_hopeless {
            self.pause(webhook, Pause::Failing).await
        } else if rest.is_some() || (has_failed && deliveries.iter().any(is_overloaded)) {
            Ok(Next::StopAfter(rest.unwrap_or_default().clamp(REST_AFTER_FAILURE, MAX_REST)))
        } else if has_failed {
            // The receiver may object only to these events, so the others follow at the next poll.
            Ok(Next::StopAfter(Duration::ZERO))
        } else {
            Ok(Next::GoOn)
        }
    }

    async fn is_true(&self, message: &Message) -> StoreResult<bool> {
        let Some(check) = &message.check else { return Ok(true) };
        // A damaged history must not hold up the events behind this one.
        check
            .has_happened(&*self.links)
            .await
            .or_else(|e| if e.is_transient() { Err(e) } else { Ok(true) })
    }

    /// Somebody who has left a team must not keep getting its events.
    async fn is_authorized(&self, webhook: &Webhook) -> StoreResult<bool> {
        let user = self.directory.user(webhook.authorized_by).await?;
        let Some(user) = user.filter(|it| !it.disabled && !it.retired && it.suspended_at.is_none())
        else {
            return Ok(false);
        };
        let manages =
            |it: &Membership| (it.workspace.id, it.role) == (webhook.owner, WorkspaceRole::Manager);
        Ok(user.role == Role::Admin
            || user.id.personal_workspace() == webhook.owner
            || self.directory.memberships(user.id).await?.iter().any(manages))
    }

    async fn pause(&self, webhook: &Webhook, reason: Pause) -> StoreResult<Next> {
        let pause = self.directory.pause_webhook(webhook.id, reason);
        if self.subscriptions.change(pause).await? == Write::Applied {
            let event = self.audit.event(Actor::default(), AuditAction::WebhookPaused, webhook.id);
            self.audit.record(event.within(webhook.owner).with("reason", reason.name())).await;
            if let Some(outbox) = &self.outbox {
                outbox.webhook_paused(webhook.id).await;
            }
        }
        Ok(Next::StopAfter(Duration::ZERO))
    }

    async fn count_as_dropped(&self, id: WebhookId, count: u64) -> StoreResult<()> {
        self.context.metrics.shed.webhook_event.inc_by(count);
        if count > 0 { self.directory.add_dropped(id, count).await } else { Ok(()) }
    }
}

fn is_overloaded(delivery: &Delivery) -> bool {
    matches!(delivery.status, None | Some(429 | 502..=504))
}
