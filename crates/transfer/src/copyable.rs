//! The two kinds of thing that are copied key by key.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Code, Domain, Entry, LinkKey, UserId,
    ports::{
        Claim, IdempotencyKey, IdempotencyRecord, LinkStore, Record, Records, Revision, Scanned,
        StoreError, StoreResult,
    },
    time,
};
use jiff::Timestamp;

use crate::{Checksum, Stage, journal::Name, retry::retry};

pub(crate) const PAGE: usize = 500;

/// A record that lapses so soon may be gone from one side and not from the other.
const ABOUT_TO_LAPSE: Duration = Duration::from_secs(60);

pub(crate) struct Store {
    pub links: Arc<dyn LinkStore>,
    pub records: Arc<dyn Records>,
}

pub(crate) trait Copyable: Clone + PartialEq {
    /// As the triggers write it.
    const KIND: u8;
    const STAGE: Stage;
    const PLURAL: &str;

    fn name(&self) -> Name;

    async fn scan(store: &Store, from: Option<&[u8]>) -> StoreResult<Scanned<Self>>;

    async fn get(store: &Store, names: &[Name]) -> StoreResult<Vec<Option<Self>>>;

    /// `old` is what each one's key holds.
    async fn put(store: &Store, new: &[Self], old: &[Option<Self>]) -> StoreResult<()>;

    /// Whether this cannot be an earlier state of `original`.
    fn is_ahead_of(&self, _original: &Self) -> bool {
        false
    }

    fn may_be_missed(&self) -> bool {
        false
    }

    /// Brings the checksum of the links up to date.
    fn account(&self, _old: Option<&Self>, _checksum: &mut Checksum) -> StoreResult<()> {
        Ok(())
    }
}

/// A whole scan.
pub(crate) struct Pages<'a> {
    store: &'a Store,
    from: Option<Vec<u8>>,
    has_ended: bool,
}

impl<'a> Pages<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store, from: None, has_ended: false }
    }

    pub async fn next<C: Copyable>(&mut self) -> StoreResult<Option<Vec<C>>> {
        if self.has_ended {
            return Ok(None);
        }
        let page = retry(|| C::scan(self.store, self.from.as_deref())).await?;
        (self.has_ended, self.from) = (page.next.is_none(), page.next);
        Ok(Some(page.items))
    }
}

impl Copyable for Record {
    const KIND: u8 = 0;
    const STAGE: Stage = Stage::Links;
    const PLURAL: &str = "links";

    fn name(&self) -> Name {
        let key = self.entry.key();
        Name { scope: key.domain.as_stored().into(), name: key.code.as_str().into() }
    }

    async fn scan(store: &Store, from: Option<&[u8]>) -> StoreResult<Scanned<Self>> {
        store.records.scan(from, PAGE).await
    }

    async fn get(store: &Store, names: &[Name]) -> StoreResult<Vec<Option<Self>>> {
        let key = |Name { scope, name }: &Name| {
            let domain = Domain::from_stored(text(scope)?);
            Ok(LinkKey { domain, code: Code::from_stored(text(name)?) })
        };
        store.records.records(names.iter().map(key).collect::<StoreResult<_>>()?).await
    }

    async fn put(store: &Store, new: &[Self], _: &[Option<Self>]) -> StoreResult<()> {
        // Also those that are there already, since a killed run may not have indexed them.
        store.records.overwrite(new.to_vec()).await
    }

    fn is_ahead_of(&self, original: &Self) -> bool {
        Revision::of(&self.entry) > Revision::of(&original.entry)
            || matches!((&self.entry, &original.entry), (Entry::Live(copy), Entry::Live(link))
                if copy.clicks_taken > link.clicks_taken || copy.id != link.id)
    }

    fn account(&self, old: Option<&Self>, checksum: &mut Checksum) -> StoreResult<()> {
        old.map(|old| checksum.remove_record(old)).transpose()?;
        checksum.add_record(self)
    }
}

pub(crate) type Receipt = (IdempotencyKey, IdempotencyRecord);

impl Copyable for Receipt {
    const KIND: u8 = 1;
    const STAGE: Stage = Stage::IdempotencyRecords;
    const PLURAL: &str = "idempotency records";

    fn name(&self) -> Name {
        Name { scope: self.0.caller.to_bytes().into(), name: self.0.key.clone().into() }
    }

    async fn scan(store: &Store, from: Option<&[u8]>) -> StoreResult<Scanned<Self>> {
        let mut page = store.records.scan_idempotency_records(from, PAGE).await?;
        let now = Timestamp::now();
        page.items.retain(|(_, record)| record.lapses_at > now);
        Ok(page)
    }

    async fn get(store: &Store, names: &[Name]) -> StoreResult<Vec<Option<Self>>> {
        let key = |Name { scope, name }: &Name| {
            let caller = UserId::from_bytes(scope[..].try_into().map_err(|_| bad_name())?);
            Ok(IdempotencyKey { caller, key: text(name)?.to_owned() })
        };
        let keys = names.iter().map(key).collect::<StoreResult<Vec<_>>>()?;
        let found = store.links.idempotency_records(keys.clone(), Timestamp::now()).await?;
        Ok(keys.into_iter().zip(found).map(|(key, record)| Some((key, record?))).collect())
    }

    async fn put(store: &Store, new: &[Self], old: &[Option<Self>]) -> StoreResult<()> {
        let changed = new.iter().zip(old).filter(|(new, old)| old.as_ref() != Some(new));
        let claims = changed.map(|((key, record), old)| {
            let reserved = old.as_ref().and_then(|(_, old)| old.reservation.as_ref());
            Claim { key: key.clone(), record: record.clone(), replacing: reserved.map(|r| r.id) }
        });
        store.links.put_idempotency_records(claims.collect(), Timestamp::now()).await.map(drop)
    }

    fn may_be_missed(&self) -> bool {
        self.1.lapses_at < time::after(Timestamp::now(), ABOUT_TO_LAPSE)
    }
}

fn text(bytes: &[u8]) -> StoreResult<&str> {
    str::from_utf8(bytes).map_err(|_| bad_name())
}

fn bad_name() -> StoreError {
    StoreError::Damaged("the journal holds something that is no key".into())
}
