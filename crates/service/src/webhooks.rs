//! Webhooks. This file has what a manager does with one.
//!
//! Each event becomes one job for each webhook that wants it. A webhook's jobs have kinds of their
//! own, so that a slow receiver delays no other.

mod backlog;
mod chat;
mod clicks;
mod dispatcher;
mod events;
mod link_events;
mod message;
mod sender;
mod subscriptions;

use std::{sync::Arc, time::Duration};

pub(crate) use clicks::ClickEvents;
use dispatcher::Dispatcher;
pub(crate) use events::Events;
use hopwell_core::{
    AuditAction, Destination, InvalidValue, JobId, OwnerId, Rate, WebhookId, WorkspaceRole,
    ports::{Directory, Outbound, StoreResult, WebhookLimits, Write},
    time,
    webhook::{Delivery, Event, Format, Secret, Webhook, WebhookPatch},
};
pub(crate) use link_events::{LinkEvents, LinkWrite, Queued};
use message::{Message, Stream};
use sender::Sender;
pub use sender::reveal;
use serde_json::json;
pub(crate) use subscriptions::Subscriptions;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Action, Caller},
    audit::Recorder,
    cluster::Cluster,
    domains::DomainTable,
    error::Limit,
    limits::Limiter,
    mail::Outbox,
    random,
};

const LIMITS: WebhookLimits = WebhookLimits { per_workspace: 10, per_user: 20, in_all: 10_000 };
const MAX_URL_BYTES: usize = 2_048;
/// A receiver has this long to switch to a new secret.
const FORMER_SECRET_LIFETIME: Duration = Duration::from_secs(86_400);
const SENT_BY_HAND: Rate = Rate::new(30, 60);

pub struct Webhooks {
    context: Arc<Context>,
    cluster: Arc<Cluster>,
    directory: Arc<dyn Directory>,
    outbound: Arc<dyn Outbound>,
    domains: Arc<DomainTable>,
    audit: Arc<Recorder>,
    accounts: Arc<Accounts>,
    subscriptions: Arc<Subscriptions>,
    sender: Sender,
    limiter: Limiter,
}

pub struct NewWebhook {
    pub owner: OwnerId,
    pub url: Destination,
    pub events: Vec<Event>,
    /// `None` chooses by the address.
    pub format: Option<Format>,
}

pub struct WebhookView {
    pub webhook: Webhook,
    /// How many events wait for delivery. A batch of clicks is one event.
    pub waiting: u64,
}

impl Webhooks {
    pub(crate) fn start(
        wiring: &Wiring,
        accounts: &Arc<Accounts>,
        outbox: &Option<Arc<Outbox>>,
    ) -> Self {
        wiring.context.background.until_stopped(wiring.subscriptions.clone().keep_fresh());
        Dispatcher::start(wiring, outbox);
        backlog::start_trimming(wiring);
        Self {
            context: wiring.context.clone(),
            cluster: wiring.cluster.clone(),
            directory: wiring.ports.directory.clone(),
            outbound: wiring.config.outbound.clone(),
            domains: wiring.domains.clone(),
            audit: wiring.audit.clone(),
            accounts: accounts.clone(),
            subscriptions: wiring.subscriptions.clone(),
            sender: Sender::new(wiring),
            limiter: wiring.limiter(),
        }
    }

    pub async fn create(&self, caller: &Caller, new: NewWebhook) -> Result<Webhook> {
        let owner = new.owner;
        caller.must_be_able_to_write().and(caller.may(Action::Manage, owner))?;
        self.audit.charge(caller).await?;
        self.check(&new.url).await?;
        let (write_guard, caller) = self.accounts.begin_write_as(caller).await?;
        caller.may(Action::Manage, owner)?;
        self.accounts.must_take_links(&caller, owner).await?;
        let webhook = Webhook {
            id: WebhookId::generate(),
            owner,
            format: new.format.unwrap_or(Format::usual_for(&new.url)),
            url: new.url,
            events: new.events,
            secret: new_secret()?,
            former_secret: None,
            pause: None,
            failing_since: None,
            dropped: 0,
            authorized_by: caller.user,
            created_at: time::whole_seconds(self.context.now()),
        };
        let WebhookLimits { per_workspace, per_user, in_all } = LIMITS;
        let limits = match caller.must_be_admin() {
            Ok(()) => WebhookLimits { per_user: in_all, ..LIMITS },
            Err(_) => LIMITS,
        };
        let added = self.subscriptions.change(self.directory.add_webhook(&webhook, limits)).await?;
        if added == Write::Conflict {
            return Err(InvalidValue(format!(
                "A workspace can have {per_workspace} webhooks, a member can set up {per_user}, and \
                 the server can have {in_all}. Remove one first."
            ))
            .into());
        }
        drop(write_guard);
        self.record(&caller, AuditAction::WebhookCreated, &webhook).await;
        // A node that does not know the webhook yet would queue no event for it.
        self.cluster.wait_for_propagation().await;
        Ok(webhook)
    }

    pub async fn list(&self, caller: &Caller, owner: OwnerId) -> Result<Vec<WebhookView>> {
        caller.may(Action::Manage, owner)?;
        let mut views = Vec::new();
        for webhook in self.directory.webhooks(owner).await? {
            views.push(self.view(caller, webhook).await?);
        }
        Ok(views)
    }

    pub async fn get(&self, caller: &Caller, id: WebhookId) -> Result<WebhookView> {
        self.view(caller, self.read(caller, id).await?).await
    }

    pub async fn edit(
        &self,
        caller: &Caller,
        id: WebhookId,
        patch: &WebhookPatch,
    ) -> Result<WebhookView> {
        self.read_to_change(caller, id).await?;
        self.audit.charge(caller).await?;
        if let Some(url) = &patch.url {
            self.check(url).await?;
        }
        let webhook = self.read_to_change(caller, id).await?;
        let edit = self.directory.edit_webhook(id, patch, caller.user);
        must_exist(self.subscriptions.change(edit).await?)?;
        let action = match patch.paused {
            Some(true) => AuditAction::WebhookPaused,
            _ => AuditAction::WebhookChanged,
        };
        self.record(caller, action, &webhook).await;
        self.cluster.wait_for_propagation().await;
        self.get(caller, id).await
    }

    pub async fn replace_secret(&self, caller: &Caller, id: WebhookId) -> Result<Secret> {
        let (webhook, secret) = (self.read_to_change(caller, id).await?, new_secret()?);
        self.audit.charge(caller).await?;
        let until = time::after(time::whole_seconds(self.context.now()), FORMER_SECRET_LIFETIME);
        must_exist(self.directory.replace_webhook_secret(id, secret, until).await?)?;
        self.record(caller, AuditAction::WebhookSecretReplaced, &webhook).await;
        Ok(secret)
    }

    /// The events that were waiting are erased in the background.
    pub async fn remove(&self, caller: &Caller, id: WebhookId) -> Result<Webhook> {
        let webhook = self.read_to_change(caller, id).await?;
        must_exist(self.subscriptions.change(self.directory.remove_webhook(id)).await?)?;
        self.record(caller, AuditAction::WebhookRemoved, &webhook).await;
        Ok(webhook)
    }

    pub async fn deliveries(&self, caller: &Caller, id: WebhookId) -> Result<Vec<Delivery>> {
        self.read(caller, id).await?;
        let mut deliveries = self.directory.deliveries(id).await?;
        // A receiver's answer often repeats the address.
        if caller.must_be_able_to_write().is_err() {
            deliveries.iter_mut().for_each(|delivery| delivery.answer.clear());
        }
        Ok(deliveries)
    }

    /// Sends a test event now, and once only.
    pub async fn test(&self, caller: &Caller, id: WebhookId) -> Result<Delivery> {
        let webhook = self.read_to_send(caller, id).await?;
        let data = json!({ "webhook_id": id, "owner_id": webhook.owner });
        let body = Message::new(message::TEST, self.context.now(), data).body;
        let (delivery, _) = self.sender.send(&webhook, JobId::generate(), body.get(), 1).await;
        self.directory.record_deliveries(id, std::slice::from_ref(&delivery)).await?;
        Ok(delivery)
    }

    /// Sends an event again now, with the same id. A retry that is waiting still follows.
    pub async fn resend(&self, caller: &Caller, id: WebhookId, event: JobId) -> Result<Delivery> {
        let webhook = self.read_to_send(caller, id).await?;
        let last = self.directory.delivery(id, event).await?.ok_or(Error::NotFound("delivery"))?;
        let (mut delivery, _) =
            self.sender.send(&webhook, event, &last.body, last.attempts + 1).await;
        match last.next_attempt_at {
            Some(due_at) if delivery.has_succeeded() => {
                self.directory.remove_jobs(&[message::job_to_remove(event, due_at)]).await?;
            }
            next => delivery.next_attempt_at = next,
        }
        self.directory.record_deliveries(id, std::slice::from_ref(&delivery)).await?;
        Ok(delivery)
    }

    /// Returns a webhook that the server has paused, in a workspace that the caller manages.
    pub fn needing_attention(&self, caller: &Caller) -> Option<WebhookId> {
        let managed = caller.memberships().iter().filter(|it| it.role == WorkspaceRole::Manager);
        let mut owners = managed.map(|it| it.workspace.id).chain([caller.personal_workspace()]);
        owners.find_map(|owner| self.subscriptions.paused_by_server(owner))
    }

    async fn check(&self, url: &Destination) -> Result<(), InvalidValue> {
        if url.as_str().len() > MAX_URL_BYTES {
            return Err(InvalidValue(format!("The address can take {MAX_URL_BYTES} bytes.")));
        }
        if self.domains.link_at(url).is_some() {
            return Err(InvalidValue::new(
                "The address is a short link of this server. Give the address behind it.",
            ));
        }
        self.outbound.check(url).await
    }

    async fn read(&self, caller: &Caller, id: WebhookId) -> Result<Webhook> {
        let webhook = self.directory.webhook(id).await?.ok_or(Error::NotFound("webhook"))?;
        caller.may(Action::Manage, webhook.owner)?;
        Ok(webhook)
    }

    async fn read_to_change(&self, caller: &Caller, id: WebhookId) -> Result<Webhook> {
        self.read(&self.accounts.begin_write_as(caller).await?.1, id).await
    }

    async fn read_to_send(&self, caller: &Caller, id: WebhookId) -> Result<Webhook> {
        let webhook = self.read_to_change(caller, id).await?;
        let limits = [(Limit::WebhookTests, self.limiter.bucket(caller.user, SENT_BY_HAND))];
        self.limiter.charge(&limits, None, 1, self.context.now()).await.map(|()| webhook)
    }

    async fn view(&self, caller: &Caller, mut webhook: Webhook) -> Result<WebhookView> {
        // Whoever has an address such as Slack's can post to it, which a read-only key may not.
        if caller.must_be_able_to_write().is_err() {
            let origin = Vec::from_iter(webhook.url.as_str().split('/').take(3)).join("/");
            webhook.url = Destination::parse(&origin)?;
        }
        let mut waiting = 0;
        for stream in [Stream::Changes, Stream::Clicks] {
            waiting += self.directory.backlog(&stream.kind(webhook.id)).await?.0;
        }
        Ok(WebhookView { webhook, waiting })
    }

    async fn record(&self, caller: &Caller, action: AuditAction, webhook: &Webhook) {
        self.audit.record(self.audit.event(caller, action, webhook.id).within(webhook.owner)).await;
    }
}

fn new_secret() -> StoreResult<Secret> {
    let halves = [random::secret()?, random::secret()?].map(u128::to_le_bytes);
    Ok(Secret(std::array::from_fn(|index| halves.as_flattened()[index])))
}

fn must_exist(write: Write) -> Result<()> {
    if write == Write::Applied { Ok(()) } else { Err(Error::NotFound("webhook")) }
}
