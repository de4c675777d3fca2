use async_trait::async_trait;
use jiff::Timestamp;

use crate::{
    JobId, OwnerId, UserId, WebhookId,
    ports::{StoreResult, Write},
    webhook::{Delivery, Pause, Secret, Subscription, Webhook, WebhookPatch},
};

/// A webhook keeps this many of its latest successes, and as many failures.
pub const DELIVERIES_KEPT: usize = 50;
/// A list of deliveries has this much of each event.
pub const LISTED_BODY_CHARS: usize = 4_096;

/// Webhooks and their latest deliveries. They are removed with their workspace. A write to a
/// webhook that does not exist conflicts.
#[async_trait]
pub trait Webhooks: Send + Sync {
    /// Conflicts if a limit is reached.
    async fn add_webhook(&self, webhook: &Webhook, limits: WebhookLimits) -> StoreResult<Write>;

    async fn webhook(&self, id: WebhookId) -> StoreResult<Option<Webhook>>;

    /// Returns a workspace's webhooks, oldest first.
    async fn webhooks(&self, owner: OwnerId) -> StoreResult<Vec<Webhook>>;

    /// Leaves out any that cannot be read.
    async fn subscriptions(&self) -> StoreResult<Vec<Subscription>>;

    /// Setting the address or resuming also forgets the failures, and records `by`.
    async fn edit_webhook(
        &self,
        id: WebhookId,
        patch: &WebhookPatch,
        by: UserId,
    ) -> StoreResult<Write>;

    /// Also conflicts if the webhook is paused already.
    async fn pause_webhook(&self, id: WebhookId, reason: Pause) -> StoreResult<Write>;

    async fn replace_webhook_secret(
        &self,
        id: WebhookId,
        secret: Secret,
        former_until: Timestamp,
    ) -> StoreResult<Write>;

    async fn remove_webhook(&self, id: WebhookId) -> StoreResult<Write>;

    async fn add_dropped(&self, id: WebhookId, count: u64) -> StoreResult<()>;

    /// Replaces the earlier attempts of the same events. A success among them ends the webhook's
    /// failing, and otherwise they begin it.
    async fn record_deliveries(&self, id: WebhookId, deliveries: &[Delivery]) -> StoreResult<()>;

    /// Returns them newest first, each with only the start of its body.
    async fn deliveries(&self, id: WebhookId) -> StoreResult<Vec<Delivery>>;

    async fn delivery(&self, id: WebhookId, delivery: JobId) -> StoreResult<Option<Delivery>>;

    async fn purge_deliveries(&self, before: Timestamp) -> StoreResult<()>;
}

#[derive(Debug, Clone, Copy)]
pub struct WebhookLimits {
    pub per_workspace: usize,
    pub per_user: usize,
    pub in_all: usize,
}
