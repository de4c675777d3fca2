//! Rows without a code.
//!
//! As with an idempotency key, a record reserves the code before the link is written. Its key is
//! the owner, the destination and which occurrence of that the row is, and it never lapses.

use std::collections::HashMap;

use hopwell_core::{
    Destination, Domain, Entry, Link, LinkId, UserId,
    ports::{Claim, IdempotencyKey, IdempotencyRecord, Reservation, Yield},
    time,
};
use jiff::Timestamp;
use tokio::task::coop::consume_budget;

use super::batch::Run;
use crate::{Node, Result, links::create::no_free_code};

/// A link that has been deleted takes one round more, and so does a minted code that is taken.
const MOST_ROUNDS: usize = 1_000;

/// How often each destination has come, by a keyed hash.
#[derive(Default)]
pub(super) struct Occurrences(HashMap<u64, u32>);

impl Occurrences {
    /// It is stored, so it must never change. No caller's own key holds two line breaks.
    pub fn next(
        &mut self,
        node: &Node,
        owner: UserId,
        on: &Domain,
        to: &Destination,
    ) -> IdempotencyKey {
        let hash = node.hash(&format!("row {on} {}", to.as_str()));
        let occurrence = self.0.entry(hash).or_default();
        *occurrence += 1;
        IdempotencyKey { caller: owner, key: format!("\n{hash:x}\n{occurrence}") }
    }
}

struct Codeless {
    link: Link,
    key: IdempotencyKey,
    reserved: Option<Reservation>,
    /// A reservation that has come to nothing.
    spent: Option<LinkId>,
}

impl Run<'_> {
    pub(super) async fn store_codeless(
        &mut self,
        drafts: Vec<(IdempotencyKey, Link)>,
    ) -> Result<()> {
        let mut rows = self.recognise(drafts).await?;
        for _ in 0..MOST_ROUNDS {
            if rows.is_empty() {
                return Ok(());
            }
            self.reserve(&mut rows).await?;
            rows = self.put_reserved(rows).await?;
        }
        Err(no_free_code())
    }

    async fn recognise(&self, drafts: Vec<(IdempotencyKey, Link)>) -> Result<Vec<Codeless>> {
        let (keys, links): (Vec<_>, Vec<_>) = drafts.into_iter().unzip();
        let store = &self.links.node.ports.links;
        let records = store.idempotency_records(keys.clone(), self.now()).await?;
        let rows = links.into_iter().zip(keys).zip(records).map(|((link, key), record)| Codeless {
            link,
            key,
            reserved: record.and_then(|one| one.reservation),
            spent: None,
        });
        Ok(rows.collect())
    }

    pub(super) async fn rehearse_codeless(
        &mut self,
        drafts: Vec<(IdempotencyKey, Link)>,
    ) -> Result<()> {
        let rows = self.recognise(drafts).await?;
        let count = rows.len() as u64;
        let reservations = rows.into_iter().filter_map(|row| row.reserved);
        let (keys, ids): (_, Vec<_>) = reservations.map(|one| (one.key, one.id)).unzip();
        let entries = self.links.node.ports.links.get_all(keys).await?.into_iter().zip(ids);
        let is_there = |(entry, id): &_| matches!(entry, Some(Entry::Live(link)) if link.id == *id);
        let unchanged = entries.filter(is_there).count() as u64;
        self.outcome.unchanged += unchanged;
        self.outcome.created += count - unchanged;
        Ok(())
    }

    async fn reserve(&self, rows: &mut [Codeless]) -> Result<()> {
        let mut wanting: Vec<_> = rows.iter_mut().filter(|row| row.reserved.is_none()).collect();
        let (mut claims, lapses_at) = (Vec::new(), time::whole_seconds(Timestamp::MAX));
        for Codeless { link, key, spent, .. } in wanting.iter().map(|row| &**row) {
            let code = self.links.minter.next_code().await?;
            let id = if spent.is_some() { LinkId::generate() } else { link.id };
            let reservation = Some(Reservation { key: link.key.with_code(code), id });
            let record = IdempotencyRecord { body_hash: [0; 32], reservation, lapses_at };
            claims.push(Claim { key: key.clone(), record, replacing: *spent });
            consume_budget().await;
        }
        if !claims.is_empty() {
            let store = &self.links.node.ports.links;
            let in_force = store.put_idempotency_records(claims, self.now()).await?;
            wanting.iter_mut().zip(in_force).for_each(|(row, one)| row.reserved = one.reservation);
        }
        Ok(())
    }

    /// Gives the rows that need another code.
    async fn put_reserved(&mut self, rows: Vec<Codeless>) -> Result<Vec<Codeless>> {
        let mut drafts = Vec::new();
        for Codeless { link, key, reserved, .. } in rows {
            let reserved = reserved.ok_or_else(no_free_code)?;
            drafts.push((key, Link { id: reserved.id, key: reserved.key, ..link }));
        }
        let mut again = Vec::new();
        for ((key, link), occupant) in self.put(drafts, Yield::ToAnySpelling).await? {
            match occupant {
                Entry::Live(old) if old.id == link.id => self.found_again(&old),
                _ => again.push(Codeless { spent: Some(link.id), link, key, reserved: None }),
            }
        }
        Ok(again)
    }
}
