//! The events of conversions, abuse reports and broken links. Those are in the directory, so their
//! jobs are stored in the same transaction.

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
    message::{MAX_DATA_BYTES, Message, Stream},
};
use crate::{Context, Wiring, links::LinkView};

pub(crate) struct Events {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    subscriptions: Arc<Subscriptions>,
    public_url: PublicUrl,
    link_json: fn(LinkView, &PublicUrl) -> Value,
}

impl Events {
    pub fn new(wiring: &Wiring) -> Self {
        Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            subscriptions: wiring.subscriptions.clone(),
            public_url: wiring.config.public_url.clone(),
            link_json: wiring.config.link_json,
        }
    }

    /// `id` is the shop's own.
    pub fn of_conversion(&self, owner: OwnerId, new: &Conversion, id: Option<&Label>) -> Vec<Job> {
        if !self.subscriptions.table().is_wanted(Event::ConversionCreated) {
            return Vec::new();
        }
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

    pub fn of_broken_link(&self, view: LinkView) -> Vec<Job> {
        let owner = view.link.owner;
        self.jobs(Event::LinkBroken, owner, link_data(view, self.link_json, &self.public_url))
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

/// Returns a link as the API gives it, without the parts that would make an event too large.
pub(super) fn link_data(
    view: LinkView,
    link_json: fn(LinkView, &PublicUrl) -> Value,
    public_url: &PublicUrl,
) -> Value {
    let is_too_large = view.link.settings.bytes() > MAX_DATA_BYTES;
    let mut data = link_json(view, public_url);
    if is_too_large && let Some(fields) = data.as_object_mut() {
        fields.retain(|name, _| name != "rules" && name != "split");
        fields.insert("truncated".into(), json!(true));
    }
    data
}
