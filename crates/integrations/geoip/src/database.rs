//! One loaded version of the MMDB file.

use std::{
    fmt, fs,
    net::{IpAddr, Ipv4Addr},
    path::Path,
};

use hopwell_core::{Place, ports::Credit};
use maxminddb::{LookupResult, MaxMindDbError, Reader, WithinOptions};
use quick_cache::sync::Cache;

use crate::{BadFile, credit, record::Record};

const CACHED_PLACES: usize = 30_000;
const SAMPLE_SIZE: u32 = 10_000;
/// The magic numbers of gzip and zip files.
const ARCHIVE_SIGNATURES: [&[u8]; 2] = [b"\x1F\x8B\x08", b"PK\x03\x04"];

pub(crate) struct Database {
    reader: Reader<Vec<u8>>,
    /// Decoded records by offset, which many networks share. Decoding costs more than the lookup.
    decoded: Cache<usize, Place>,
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
        let database = Self { reader, decoded: Cache::new(CACHED_PLACES), credit };
        if !database.sample_has_countries().map_err(BadFile::Damaged)? {
            return Err(BadFile::NoCountries(database.reader.metadata().database_type.clone()));
        }
        Ok(database)
    }

    /// Looks up an address. Errors are not logged, because they may contain the visitor's address.
    pub fn locate(&self, address: IpAddr) -> Place {
        let found = self.reader.lookup(address.to_canonical());
        found.and_then(|found| self.place(&found)).unwrap_or_default()
    }

    fn place(&self, found: &LookupResult<'_, Vec<u8>>) -> Result<Place, MaxMindDbError> {
        let Some(offset) = found.offset() else { return Ok(Place::default()) };
        if let Some(place) = self.decoded.get(&offset) {
            return Ok(place);
        }
        let place = found.decode()?.map(Record::place).unwrap_or_default();
        self.decoded.insert(offset, place.clone());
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
            has_countries |= self.place(&found?)?.country.is_some();
        }
        Ok(has_countries)
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reader.metadata().database_type.fmt(formatter)
    }
}
