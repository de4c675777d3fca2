//! Idempotent creation of links.
//!
//! An idempotency record is written first, and reserves a code and an id. The first request and any
//! retry then write the same link, and put-if-absent keeps only one.

use std::time::Duration;

use hopwell_core::{
    Entry, InvalidValue, LinkId, OwnerId, UserId,
    ports::{IdempotencyKey, IdempotencyRecord, Reservation, Revision, Write},
    reach, time,
};

use super::{
    Author, LinkView, Links, NewLink,
    create::{MAX_CODES_TRIED, no_free_code},
};
use crate::{Denial, Error, Result, accounts::Action};

const LIFETIME: Duration = Duration::from_secs(24 * 3_600);

#[derive(Debug, Clone)]
pub struct Idempotency {
    key: String,
    body_hash: [u8; 32],
}

impl Idempotency {
    pub fn new(key: &str, body_hash: [u8; 32]) -> Result<Self, InvalidValue> {
        if !(1..=255).contains(&key.len()) || key.contains(char::is_control) {
            return Err(InvalidValue::new("An idempotency key is 1 to 255 bytes of text."));
        }
        Ok(Self { key: key.to_owned(), body_hash })
    }

    /// Derives the key of one batch item. A client's key has no line break, so the two cannot
    /// collide.
    pub(super) fn of_item(&self, index: usize) -> Self {
        Self { key: format!("{}\n{index}", self.key), body_hash: self.body_hash }
    }
}

impl Links {
    pub(super) async fn create_idempotently(
        &self,
        author: &Author,
        new: &NewLink,
        id: LinkId,
        idempotency: Idempotency,
        admit: impl Future<Output = Result<()>>,
    ) -> Result<LinkView> {
        let records = Records::new(self, author, new.owner(author), &idempotency);
        // Without this lock, each of several concurrent retries would be charged and would use up
        // an id.
        let guard = self.idempotency_locks.lock(&records.key).await?;
        let mut approval = None;
        let mut record = match records.get().await? {
            Some(record) => record,
            None if let Some(LinkView { link, .. }) = self.find_to_reuse(author, new).await? => {
                // The record is a write, so it counts towards the rate limit.
                admit.await?;
                records.put(Some(Reservation { key: link.key, id: link.id }), None).await?
            }
            None => {
                approval = Some(self.approve(author, new, admit).await?);
                match self.reserve(new, id).await {
                    // A concurrent retry of this same request may have taken the alias.
                    Err(Error::AliasTaken) => records.get().await?.ok_or(Error::AliasTaken)?,
                    reserved => records.put(Some(reserved?), None).await?,
                }
            }
        };
        drop(guard);
        for _ in 0..MAX_CODES_TRIED {
            let reserved = record.reservation.clone().ok_or(Error::IdempotencyMismatch)?;
            match self.store.get(&reserved.key).await? {
                None => {
                    let safety = match approval.take() {
                        Some(safety) => safety,
                        None => self.approve(author, new, async { Ok(()) }).await?,
                    };
                    let link = self.draft(author, new, reserved, safety);
                    if self.writer.put_if_absent(&link).await? == Write::Applied {
                        return Ok(self.view(link, Some(0)));
                    }
                }
                Some(Entry::Live(link)) if link.id == reserved.id => {
                    // The link may have moved to a workspace that the caller cannot see.
                    match author {
                        Author::User(caller) => caller.may(Action::View, link.owner)?,
                        Author::Anonymous(_) if link.owner.is_some() => {
                            return Err(Denial::NotMember.into());
                        }
                        Author::Anonymous(_) => {}
                    }
                    let link = super::outside_bin(link)?;
                    // The request that wrote the link may not have invalidated this node's cache
                    // yet.
                    self.resolver.changed(&link.key, Revision(link.version));
                    let was_found = new.reuse.is_some();
                    return Ok(LinkView { was_found, ..self.view_with_clicks(link).await });
                }
                // The code was free when it was reserved, so this tombstone belongs to the link
                // that the first request created.
                Some(Entry::Tombstone(_, fate)) => return Err(Error::Gone(fate)),
                Some(Entry::Damaged(link)) => return Err(Error::Damaged(link)),
                Some(Entry::Live(_) | Entry::Alias(..)) if new.alias.is_some() => {
                    records.release(reserved.id).await?;
                    return Err(Error::AliasTaken);
                }
                Some(Entry::Live(_) | Entry::Alias(..)) => {
                    let another = self.reserve(new, LinkId::generate()).await?;
                    record = records.put(Some(another), Some(reserved.id)).await?;
                }
            }
        }
        Err(no_free_code())
    }

    /// Binds a batch's key to its body. A retry is not charged to the create rate again.
    pub(super) async fn begin_idempotent_batch(
        &self,
        author: &Author,
        idempotency: &Idempotency,
        links: u32,
    ) -> Result<()> {
        let records = Records::new(self, author, None, idempotency);
        let _guard = self.idempotency_locks.lock(&records.key).await?;
        if records.get().await?.is_some() {
            return self.rate_limits.charge_rechecks(author, links).await;
        }
        self.rate_limits.charge_creates(author, links).await?;
        records.put(None, None).await.map(drop)
    }

    /// Finds a code that is free now, so that a request for a taken alias does not use up its
    /// idempotency key.
    pub(super) async fn reserve(&self, new: &NewLink, id: LinkId) -> Result<Reservation> {
        for _ in 0..MAX_CODES_TRIED {
            let key = self.next_key(new).await?;
            match self.store.get(&key).await? {
                None => return Ok(Reservation { key, id }),
                Some(_) if new.alias.is_some() => return Err(Error::AliasTaken),
                Some(_) => {}
            }
        }
        Err(no_free_code())
    }
}

/// Access to one key's idempotency record. A record for a different body is an error.
struct Records<'a> {
    links: &'a Links,
    key: IdempotencyKey,
    body_hash: [u8; 32],
}

impl<'a> Records<'a> {
    fn new(
        links: &'a Links,
        author: &Author,
        owner: Option<OwnerId>,
        idempotency: &Idempotency,
    ) -> Self {
        let caller = match author {
            Author::User(caller) => caller.user,
            &Author::Anonymous(address) => {
                let hash =
                    links.context.stored_pseudonym(reach::subscriber(address), "idempotency");
                UserId::from_bytes(u128::from(hash).to_be_bytes())
            }
        };
        let key = IdempotencyKey { caller, key: idempotency.key.clone() };
        // The same body means another link when a bound key sends it. A personal workspace leaves the
        // hash as it is, which is how earlier releases stored it.
        let mut body_hash = idempotency.body_hash;
        if let Some(shared) = owner.filter(|&owner| owner != caller.personal_workspace()) {
            body_hash.iter_mut().zip(shared.to_bytes()).for_each(|(byte, other)| *byte ^= other);
        }
        Self { links, key, body_hash }
    }

    async fn get(&self) -> Result<Option<IdempotencyRecord>> {
        let record =
            self.links.store.idempotency_record(&self.key, self.links.context.now()).await?;
        record.map(|record| self.of_same_body(record)).transpose()
    }

    async fn put(
        &self,
        reservation: Option<Reservation>,
        replacing: Option<LinkId>,
    ) -> Result<IdempotencyRecord> {
        let (store, now) = (&self.links.store, self.links.context.now());
        let lapses_at = time::whole_microseconds(time::after(now, LIFETIME));
        let record = IdempotencyRecord { body_hash: self.body_hash, reservation, lapses_at };
        self.of_same_body(store.put_idempotency_record(&self.key, &record, replacing, now).await?)
    }

    /// Frees the key by replacing its record with an expired one.
    async fn release(&self, reserved: LinkId) -> Result<()> {
        let (store, now) = (&self.links.store, self.links.context.now());
        let lapses_at = time::whole_seconds(time::before(now, LIFETIME));
        let lapsed = IdempotencyRecord { body_hash: self.body_hash, reservation: None, lapses_at };
        store.put_idempotency_record(&self.key, &lapsed, Some(reserved), now).await?;
        Ok(())
    }

    fn of_same_body(&self, record: IdempotencyRecord) -> Result<IdempotencyRecord> {
        let is_same = record.body_hash == self.body_hash;
        if is_same { Ok(record) } else { Err(Error::IdempotencyMismatch) }
    }
}
