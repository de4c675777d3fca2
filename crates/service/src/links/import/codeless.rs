//! Rows without a code.
//!
//! As with an idempotency key, a record reserves the code before the link is written. Its key is
//! the owner, the row's domain, destination, title and tags, and which occurrence of those the row
//! is. It never lapses.

use std::collections::HashMap;

use hopwell_core::{
    Domain, Entry, Label, Link, LinkId, LinkSettings, UserId,
    ports::{Claim, ConflictRule, IdempotencyKey, IdempotencyRecord, Reservation},
    time,
};
use jiff::Timestamp;
use tokio::task::coop::consume_budget;

use super::{
    batch::{Draft, Run},
    drafts::FromRow,
};
use crate::{Context, Result, links::create::no_free_code};

/// A link that has been deleted takes one round more, and so does a minted code that is taken.
const MAX_ROUNDS: usize = 1_000;

/// How often each kind of row has come, by a keyed hash.
#[derive(Default)]
pub(super) struct Occurrences(HashMap<u64, u32>);

#[derive(Clone)]
pub(super) struct RowKeys {
    current: IdempotencyKey,
    /// Records of format 1 leave out the title and the tags. They are read, and never written.
    by_destination: IdempotencyKey,
}

impl Occurrences {
    /// The keys are stored, so they must never change. No caller's own key holds two line breaks.
    pub fn next(
        &mut self,
        context: &Context,
        owner: UserId,
        on: &Domain,
        row: &LinkSettings,
    ) -> RowKeys {
        let mut key = |text: &str| {
            let hash = context.hash(text);
            let occurrence = self.0.entry(hash).or_default();
            *occurrence += 1;
            IdempotencyKey { caller: owner, key: format!("\n{hash:x}\n{occurrence}") }
        };
        let place = format!("row {on} {}", row.destination.as_str());
        RowKeys { current: key(&format!("{place}\n{}", labels(row))), by_destination: key(&place) }
    }
}

/// The title and the tags, whatever the order and the letter case of the tags.
fn labels(settings: &LinkSettings) -> String {
    let mut tags: Vec<_> = settings.tags.folded().collect();
    tags.sort();
    format!("{}\n{}", settings.title.as_ref().map_or("", Label::as_str), tags.join("\t"))
}

struct Codeless {
    row: FromRow,
    link: Link,
    key: IdempotencyKey,
    reserved: Option<Reservation>,
    /// A reservation that has come to nothing.
    spent: Option<LinkId>,
}

impl Run<'_> {
    pub(super) async fn store_codeless(&mut self, drafts: Vec<Draft>) -> Result<()> {
        let mut rows = self.recognise(drafts).await?;
        for _ in 0..MAX_ROUNDS {
            if rows.is_empty() {
                return Ok(());
            }
            self.reserve(&mut rows).await?;
            rows = self.put_reserved(rows).await?;
        }
        Err(no_free_code())
    }

    pub(super) async fn rehearse_codeless(&mut self, drafts: Vec<Draft>) -> Result<()> {
        let rows = self.recognise(drafts).await?;
        let found = self.links_of(rows.iter().map(|row| row.reserved.clone()).collect()).await?;
        for (Codeless { row, link, .. }, old) in rows.into_iter().zip(found) {
            match old {
                Some(old) => self.found_again(&row, link, &old),
                None => self.count_as_created(row, &link),
            }
        }
        Ok(())
    }

    async fn recognise(&self, drafts: Vec<Draft>) -> Result<Vec<Codeless>> {
        let keys = drafts.iter().filter_map(|(row, _)| row.keys.clone());
        let (keys, former): (Vec<_>, _) = keys.map(|it| (it.current, it.by_destination)).unzip();
        let reserved = self.reservations(keys.clone()).await?;
        let former = self.links_of(self.reservations(former).await?).await?;
        let rows = drafts.into_iter().zip(keys).zip(reserved.into_iter().zip(former));
        let rows = rows.map(|(((row, link), key), (reserved, former))| {
            // An edit may have changed the title or the tags that it was imported with.
            let is_same =
                |old: &Link| old.version > 1 || labels(&old.settings) == labels(&link.settings);
            let former = former.filter(is_same);
            let reserved = reserved.or(former.map(|old| Reservation { key: old.key, id: old.id }));
            Codeless { row, link, key, reserved, spent: None }
        });
        Ok(rows.collect())
    }

    async fn reservations(&self, keys: Vec<IdempotencyKey>) -> Result<Vec<Option<Reservation>>> {
        let records = self.importer.store.idempotency_records(keys, self.now()).await?;
        Ok(records.into_iter().map(|record| record?.reservation).collect())
    }

    /// The link that each reservation was made for, if that is there.
    async fn links_of(&self, reservations: Vec<Option<Reservation>>) -> Result<Vec<Option<Link>>> {
        let keys = reservations.iter().flatten().map(|reserved| reserved.key.clone()).collect();
        let mut entries = self.importer.store.get_all(keys).await?.into_iter();
        let link_of = |reserved: Option<Reservation>| {
            let id = reserved?.id;
            entries.next()??.into_link().filter(|link| link.id == id)
        };
        Ok(reservations.into_iter().map(link_of).collect())
    }

    fn found_again(&mut self, row: &FromRow, link: Link, old: &Link) {
        let short_url = self.importer.domains.public_url.short_url(&old.key);
        self.warnings.push((row.number, format!("It has no code, and is here as {short_url}")));
        self.count_as_unchanged(row, &Link { key: old.key.clone(), ..link });
        self.note_total(old);
    }

    async fn reserve(&self, rows: &mut [Codeless]) -> Result<()> {
        let mut wanting: Vec<_> = rows.iter_mut().filter(|row| row.reserved.is_none()).collect();
        let (mut claims, lapses_at) = (Vec::new(), time::whole_seconds(Timestamp::MAX));
        for Codeless { link, key, spent, .. } in wanting.iter().map(|row| &**row) {
            let code = self.importer.minter.next_code().await?;
            let id = if spent.is_some() { LinkId::generate() } else { link.id };
            let reservation = Some(Reservation { key: link.key.with_code(code), id });
            let record = IdempotencyRecord { body_hash: [0; 32], reservation, lapses_at };
            claims.push(Claim { key: key.clone(), record, replacing: *spent });
            consume_budget().await;
        }
        if !claims.is_empty() {
            let store = &self.importer.store;
            let in_force = store.put_idempotency_records(claims, self.now()).await?;
            wanting.iter_mut().zip(in_force).for_each(|(row, one)| row.reserved = one.reservation);
        }
        Ok(())
    }

    /// Gives the rows that need another code.
    async fn put_reserved(&mut self, rows: Vec<Codeless>) -> Result<Vec<Codeless>> {
        let mut drafts = Vec::new();
        for Codeless { row, link, reserved, .. } in rows {
            let reserved = reserved.ok_or_else(no_free_code)?;
            drafts.push((row, Link { id: reserved.id, key: reserved.key, ..link }));
        }
        let mut again = Vec::new();
        for ((row, link), occupant) in self.put(drafts, ConflictRule::AnySpelling).await? {
            match occupant {
                Entry::Live(old) if old.id == link.id => self.found_again(&row, link, &old),
                _ => {
                    let key = row.keys.clone().ok_or_else(no_free_code)?.current;
                    again.push(Codeless { spent: Some(link.id), row, link, key, reserved: None });
                }
            }
        }
        Ok(again)
    }
}
