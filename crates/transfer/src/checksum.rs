use std::fmt;

use hopwell_core::{
    Change, Entry, FurtherAlias,
    ports::{Record, StoreError, StoreResult},
};
use sha2::{Digest, Sha256};

/// A count and a sum of hashes, which do not depend on the order in which a store is read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Checksum {
    pub count: u64,
    sum: u128,
}

impl Checksum {
    pub(crate) fn add(&mut self, bytes: &[u8]) {
        self.count += 1;
        self.sum = self.sum.wrapping_add(hash(bytes));
    }

    pub(crate) fn add_record(&mut self, record: &Record) -> StoreResult<()> {
        canonical(record).map(|bytes| self.add(&bytes))
    }

    pub(crate) fn remove_record(&mut self, record: &Record) -> StoreResult<()> {
        self.count = self.count.saturating_sub(1);
        self.sum = self.sum.wrapping_sub(hash(&canonical(record)?));
        Ok(())
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.sum)
    }
}

fn hash(bytes: &[u8]) -> u128 {
    Sha256::digest(bytes).iter().take(16).fold(0, |hash, &byte| hash << 8 | u128::from(byte))
}

fn canonical(Record { entry, origin, history }: &Record) -> StoreResult<Vec<u8>> {
    let (link, number) = match entry {
        Entry::Live(link) => (Some(link.to_stored()?), link.clicks_taken),
        Entry::Tombstone(_, fate) => (None, fate.to_stored().into()),
        Entry::Alias(_, of) => (Some(of.to_string()), FurtherAlias::STORED_FATE.into()),
        Entry::Damaged(link) => return Err(link.error()),
    };
    let history: Vec<_> = (history.iter())
        .map(|Change { version, at, by, reason, fields }| (version, at, by, reason, fields))
        .collect();
    let key = (entry.key().domain.as_stored(), entry.key().code.as_str());
    serde_json::to_vec(&(key, origin.to_stored(), link, number, history))
        .map_err(|_| StoreError::Damaged("a link cannot be written down".into()))
}
