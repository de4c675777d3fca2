//! The events of conversions and abuse reports. Those are in the directory, so their jobs are stored
//! in the same transaction.

use std::sync::Arc;

use hopwell_core::{
    AbuseReport, Label, LinkKey, OwnerId, PublicUrl, User,
    conversion::Conversion,
    ports::{Directory, Job, StoreResult},
    tally,
    webhook::Event,
};
use serde_json::{Value, json};

use super::{
    Subscriptions,
    message::{Message, Stream},
};
use crate::{Context, Wiring};

pub(crate) struct Events {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    subscriptions: Arc<Subscriptions>,
    public_url: PublicUrl,
}

impl Events {
    pub fn new(wiring: &Wiring) -> Self {
        Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            subscriptions: wiring.subscriptions.clone(),
            public_url: wiring.config.public_url.clone(),
        }
    }

    /// `id` is the shop's own.
    pub fn of_conversion(&self, owner: OwnerId, new: &Conversion, id: Option<&Label>) -> Vec<Job> {
        let mut data = names_of(&new.click.link, Some(owner), &self.public_url);
        for (name, value) in [
            ("id", json!(id)),
            ("event", json!(new.event)),
            ("value", json!(new.value.as_ref().map(|money| money.amount))),
            ("currency", json!(new.value.as_ref().map(|money| money.currency.as_str()))),
            ("clicked_at", json!(tally::start_of(new.click.minute))),
            ("created_at", json!(new.reported_at)),
        ] {
            data[name] = value;
        }
        self.jobs(Event::ConversionCreated, [owner], data)
    }

    /// Administrators hear of every report in their personal workspaces. The reporter's words are
    /// left out, because the link's own workspace hears of it too.
    pub async fn of_abuse_report(
        &self,
        owner: Option<OwnerId>,
        report: &AbuseReport,
    ) -> StoreResult<Vec<Job>> {
        if !self.subscriptions.table().is_wanted(Event::AbuseReported) {
            return Ok(Vec::new());
        }
        let admins = self.directory.users().await?.into_iter().filter(User::is_active_admin);
        let others = admins.map(|it| it.id.personal_workspace()).filter(|&it| Some(it) != owner);
        let mut data = names_of(&report.link, owner, &self.public_url);
        (data["id"], data["created_at"]) = (json!(report.id), json!(report.created_at));
        Ok(self.jobs(Event::AbuseReported, others.chain(owner), data))
    }

    fn jobs(
        &self,
        event: Event,
        owners: impl IntoIterator<Item = OwnerId>,
        data: Value,
    ) -> Vec<Job> {
        let (table, now) = (self.subscriptions.table(), self.context.now());
        let webhooks = owners.into_iter().flat_map(|owner| table.receivers(Some(owner), event));
        Message::new(event.name(), now, data).jobs(webhooks, Stream::Changes, now)
    }
}

/// Returns the fields that name a link.
pub(super) fn names_of(key: &LinkKey, owner: Option<OwnerId>, public_url: &PublicUrl) -> Value {
    json!({
        "short_code": key.code.as_str(),
        "short_url": public_url.short_url(key),
        "domain": key.domain.host(),
        "owner_id": owner,
    })
}
