//! Exports each link of a list exactly once, even while the links are being clicked.
//!
//! In a list sorted by clicks, a click can move a link past the cursor. Such an export therefore
//! ends with a second pass in creation order, which is stable, to pick up any link that it missed.

use std::{collections::HashSet, sync::Arc};

use hopwell_core::{
    AuditAction, Entry, Fate, Link, LinkFilter, LinkId, LinkKey, Owners, Position, Status,
    Tombstone,
};

use super::{Cursor, LinkView, Links, ListRequest, Order, aliases};
use crate::{Result, accounts::Caller};

/// Links beyond this number are exported newest first, which bounds the set of ids already
/// exported.
const MAX_SORTED_BY_CLICKS: usize = 400_000;
const ENTRIES_SCANNED_AT_ONCE: usize = 5_000;

pub enum Exported {
    Link(Box<LinkView>),
    Damaged(LinkKey),
    Deleted(Tombstone),
}

pub struct Export {
    links: Arc<Links>,
    caller: Caller,
    request: ListRequest,
    with_deleted: bool,
    stage: Stage,
    given_by_clicks: HashSet<LinkId>,
}

enum Stage {
    MostClicked(Option<Cursor>),
    Newest(Option<Cursor>),
    InBin(Option<Position>),
    Deleted(Option<Vec<u8>>),
    Done,
}

impl Links {
    /// Tombstones have no owner, so only an administrator may ask for them.
    pub async fn export(
        self: &Arc<Self>,
        caller: Caller,
        request: ListRequest,
        with_deleted: bool,
    ) -> Result<Export> {
        if with_deleted {
            caller.must_be_admin()?;
        }
        let owners = caller.may_list(request.owners)?;
        self.audit.charge(&caller).await?;
        let event = self.audit.event(&caller, AuditAction::LinksExported, owners);
        self.audit.record(event.within(owners.workspace())).await;
        let stage = match request.order {
            Order::MostClicked => Stage::MostClicked(None),
            Order::Newest => Stage::Newest(None),
        };
        let (links, given_by_clicks) = (self.clone(), HashSet::new());
        Ok(Export { links, caller, request, with_deleted, stage, given_by_clicks })
    }
}

impl Export {
    /// Returns the next part, which may be empty, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<Exported>>> {
        // A long export must end when its caller loses access.
        self.caller = self.links.accounts.verify_again(&self.caller).await?;
        Ok(Some(match std::mem::replace(&mut self.stage, Stage::Done) {
            Stage::MostClicked(after) => self.most_clicked(after).await?,
            Stage::Newest(after) => self.newest(after).await?,
            Stage::InBin(after) => self.in_bin(after).await?,
            Stage::Deleted(from) => self.deleted(from).await?,
            Stage::Done => return Ok(None),
        }))
    }

    async fn most_clicked(&mut self, after: Option<Cursor>) -> Result<Vec<Exported>> {
        let request = ListRequest { after, ..self.request.clone() };
        let mut page = self.links.list(&self.caller, request).await?;
        page.links.retain(|view| self.given_by_clicks.insert(view.link.id));
        self.stage = match page.next {
            Some(Cursor::LessClicked(_)) if self.given_by_clicks.len() < MAX_SORTED_BY_CLICKS => {
                Stage::MostClicked(page.next)
            }
            _ => Stage::Newest(None),
        };
        Ok(page.links.into_iter().map(Box::new).map(Exported::Link).collect())
    }

    async fn newest(&mut self, after: Option<Cursor>) -> Result<Vec<Exported>> {
        let request = ListRequest { after, order: Order::Newest, ..self.request.clone() };
        let mut page = self.links.list(&self.caller, request).await?;
        page.links.retain(|view| !self.given_by_clicks.contains(&view.link.id));
        self.stage = match page.next {
            Some(_) => Stage::Newest(page.next),
            None if self.with_deleted && self.request.status != Some(Status::InBin) => {
                Stage::InBin(None)
            }
            None if self.with_deleted => Stage::Deleted(None),
            None => Stage::Done,
        };
        let links = page.links.into_iter().map(Box::new).map(Exported::Link);
        Ok(links.chain(page.damaged.into_iter().map(Exported::Damaged)).collect())
    }

    /// The codes of the links in the bin must stay taken too.
    async fn in_bin(&mut self, after: Option<Position>) -> Result<Vec<Exported>> {
        let filter = LinkFilter::default().with_status(Some(Status::InBin));
        let filter = filter.on_domain(self.request.domain.clone());
        let page = self.links.page(Owners::All, filter, after, self.request.limit).await?;
        self.stage = page.next.map_or(Stage::Deleted(None), |next| Stage::InBin(Some(next)));
        let tombstone = |Link { key, origin, .. }| Tombstone { key, origin, fate: Fate::Deleted };
        Ok(page.links.into_iter().map(tombstone).map(Exported::Deleted).collect())
    }

    async fn deleted(&mut self, from: Option<Vec<u8>>) -> Result<Vec<Exported>> {
        let store = &self.links.store;
        let mut found = store.tombstones(from.as_deref(), ENTRIES_SCANNED_AT_ONCE).await?;
        let domain = self.request.domain.as_ref();
        found.items.retain(|one| domain.is_none_or(|domain| *domain == one.key.domain));
        self.stage = found.next.map_or(Stage::Done, |next| Stage::Deleted(Some(next)));
        let entries =
            store.get_all(found.items.iter().map(|one| one.key.clone()).collect()).await?;
        let mut deleted = Vec::new();
        for (tombstone, entry) in found.items.into_iter().zip(entries) {
            // A further alias that answers is exported with its link.
            let link = aliases::follow(&**store, entry).await?.and_then(Entry::into_link);
            deleted.extend(
                link.is_none_or(|it| it.is_binned()).then_some(Exported::Deleted(tombstone)),
            );
        }
        Ok(deleted)
    }
}
