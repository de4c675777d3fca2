//! Turns stored records into the health that a link's workspace sees.

use std::{collections::HashMap, sync::Arc};

use hopwell_core::{
    Link, LinkId, LinkKey, Position, Status,
    health::{Health, Record, State},
    ports::{HealthRecords, StoreResult},
};

use crate::{Context, Wiring, links::LinkView};

pub(crate) struct HealthReader {
    context: Arc<Context>,
    /// `None` while the watchdog is off, when the records would only grow older.
    store: Option<Arc<dyn HealthRecords>>,
}

impl HealthReader {
    pub fn new(wiring: &Wiring) -> Self {
        let store = wiring.config.watchdog.as_ref().map(|_| wiring.ports.directory.clone() as _);
        Self { context: wiring.context.clone(), store }
    }

    pub async fn add_to(&self, views: &mut [LinkView]) -> StoreResult<()> {
        let records = self.records(views.iter().map(|view| &view.link)).await?;
        for view in views {
            view.health = self.of(&view.link, records.get(&view.link.id), view.clicks);
        }
        Ok(())
    }

    /// Leaves out the records that are about a link's former destinations.
    pub fn records<'a>(
        &self,
        links: impl Iterator<Item = &'a Link>,
    ) -> impl Future<Output = StoreResult<HashMap<LinkId, Record>>> + Send {
        let links = links.take_while(|_| self.store.is_some());
        let current: HashMap<_, _> = links.map(|link| (link.id, self.fingerprint(link))).collect();
        async move {
            let Some(store) = &self.store else { return Ok(HashMap::new()) };
            let mut records = store.health_of(&Vec::from_iter(current.keys().copied())).await?;
            records.retain(|id, record| current.get(id) == Some(&record.fingerprint));
            Ok(records)
        }
    }

    pub async fn links_in_state(
        &self,
        state: State,
        after: Position,
        limit: usize,
    ) -> StoreResult<Vec<(Position, LinkKey)>> {
        let Some(store) = &self.store else { return Ok(Vec::new()) };
        store.links_in_state(state, after, limit).await
    }

    /// `clicks` are the link's lifetime clicks by people.
    pub fn of(&self, link: &Link, record: Option<&Record>, clicks: Option<u64>) -> Health {
        let unknown = Health { icon: record.and_then(|record| record.icon), ..Health::default() };
        if let Some(reason) = self.store.as_ref().and_then(|_| link.settings.exemption()) {
            return Health { detail: Some(reason.into()), ..unknown };
        }
        let Some(record) = record.filter(|_| can_answer(link.status(self.context.now()))) else {
            return unknown;
        };
        let broken_since = record.failing_since.filter(|_| record.state == State::Broken);
        let counts = broken_since.and(clicks).zip(record.clicks_before);
        Health {
            state: record.state,
            checked_at: Some(record.checked_at),
            detail: Some(record.detail.clone()),
            broken_since,
            clicks_since: counts.map(|(now, before)| now.saturating_sub(before)),
            icon: record.icon,
        }
    }

    pub(super) fn fingerprint(&self, link: &Link) -> u32 {
        let watched = link.settings.watched_destinations().into_iter().map(|to| to.as_str());
        self.context.hash(&Vec::from_iter(watched).join(" ")) as u32
    }
}

/// Whether a link sends visitors to its destinations, or may do so later.
pub(super) fn can_answer(status: Status) -> bool {
    matches!(status, Status::Active | Status::Scheduled | Status::Paused)
}
