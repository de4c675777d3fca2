//! One loaded version of the MMDB file.

use std::{
    fmt, fs,
    net::{IpAddr, Ipv4Addr},
    path::Path,
};

use foldhash::HashMap;
use hopwell_core::{Place, ports::Credit};
use maxminddb::{LookupResult, MaxMindDbError, Reader, WithinOptions};
use parking_lot::RwLock;

use crate::{BadFile, credit, record::Record};

/// This many fit into a table of 32,768 slots.
const CACHED_PLACES: usize = 28_000;
const SAMPLE_SIZE: u32 = 10_000;
/// The magic numbers of gzip and zip files.
const ARCHIVE_SIGNATURES: [&[u8]; 2] = [b"\x1F\x8B\x08", b"PK\x03\x04"];

pub(crate) struct Database {
    reader: Reader<Vec<u8>>,
    /// Decoded records by offset, which many networks share. Decoding costs more than the lookup.
    decoded: RwLock<HashMap<usize, Place>>,
    pub credit: Option<Credit>,
}

impl Database {
    pub fn read(path: &Path) -> Result<Self, BadFile> {
        // Reading a pipe or a device might never end.
        if !fs::metadata(path)?.is_file() {
            return Err(BadFile::NotAFile);
        }
        let bytes = fs::read(path)?;
        if ARCHIVE_SIGNATURES.iter().any(|signature| bytes.starts_with(signature)) {
            return Err(BadFile::Archive);
        }
        let reader = Reader::from_source(bytes).map_err(BadFile::Damaged)?;
        let credit = credit::required_for(reader.metadata(), path);
        let database = Self { reader, decoded: RwLock::default(), credit };
        if !database.sample_has_countries().map_err(BadFile::Damaged)? {
            return Err(BadFile::NoCountries(database.reader.metadata().database_type.clone()));
        }
        Ok(database)
    }

    /// Each step covers all addresses before the next begins, so that the CPU overlaps their cache
    /// misses. Errors are not logged, because they may contain a visitor's address.
    pub fn locate_all(&self, addresses: &[IpAddr]) -> Vec<Place> {
        let look_up = |address: &IpAddr| self.reader.lookup(address.to_canonical()).ok();
        let records = Vec::from_iter(addresses.iter().map(look_up));
        let known = {
            let decoded = self.decoded.read();
            let offsets = records.iter().map(|record| record.as_ref()?.offset());
            Vec::from_iter(offsets.map(|offset| decoded.get(&offset?).cloned()))
        };
        (known.into_iter().zip(records))
            .map(|(known, record)| known.or_else(|| self.decode(&record?).ok()).unwrap_or_default())
            .collect()
    }

    fn decode(&self, found: &LookupResult<'_, Vec<u8>>) -> Result<Place, MaxMindDbError> {
        let Some(offset) = found.offset() else { return Ok(Place::default()) };
        if let Some(place) = self.decoded.read().get(&offset) {
            return Ok(place.clone());
        }
        let place = found.decode()?.map(Record::place).unwrap_or_default();
        let mut decoded = self.decoded.write();
        if decoded.len() == CACHED_PLACES {
            decoded.clear();
        }
        decoded.insert(offset, place.clone());
        Ok(place)
    }

    /// Samples the first networks, and others from across the address space. The reader's own
    /// `verify` would read millions of networks, and rejects valid files that have no description.
    fn sample_has_countries(&self) -> Result<bool, MaxMindDbError> {
        let first =
            self.reader.networks(WithinOptions::default().include_networks_without_data())?;
        let spread = (0..SAMPLE_SIZE).map(|n| Ipv4Addr::from(n * (u32::MAX / SAMPLE_SIZE)));
        let spread = spread.map(|address| self.reader.lookup(address.into()));
        let mut has_countries = false;
        for found in first.take(SAMPLE_SIZE as usize).chain(spread) {
            has_countries |= self.decode(&found?)?.country.is_some();
        }
        Ok(has_countries)
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reader.metadata().database_type.fmt(formatter)
    }
}
