//! Builds MMDB geolocation databases for tests.

use std::{iter, net::IpAddr};

use maxminddb_writer::{
    Database,
    metadata::IpVersion,
    paths::{IntoBitPath, IpAddrWithMask},
};
use serde_json::{Value, json};

/// An MMDB file for both IPv4 and IPv6.
pub struct Mmdb(Database);

impl Mmdb {
    pub fn new(database_type: &str) -> Self {
        let mut database = Database::default();
        database.metadata.binary_format_major_version = 2;
        database.metadata.ip_version = IpVersion::V6;
        database.metadata.database_type = database_type.to_owned();
        Self(database)
    }

    /// A record in the layout of MaxMind and DB-IP.
    pub fn city(country: &str, region: &str, city: &str) -> Value {
        json!({
            "city": {"names": {"en": city}},
            "country": {"iso_code": country},
            "location": {"latitude": 0.5, "longitude": 0.5},
            "subdivisions": [{"names": {"en": region}}],
        })
    }

    /// Gives one record to networks such as `203.0.113.0/24`.
    pub fn add(
        &mut self,
        networks: impl IntoIterator<Item: AsRef<str>>,
        record: &Value,
    ) -> &mut Self {
        let record = self.0.insert_value(record).unwrap();
        for network in networks {
            let network: IpAddrWithMask = network.as_ref().parse().unwrap();
            // The format keeps IPv4 under `::/96`.
            let zeros = if matches!(network.addr, IpAddr::V4(_)) { 96 } else { 0 };
            self.0.insert_node(iter::repeat_n(false, zeros).chain(network.into_bit_path()), record);
        }
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.write_to(Vec::new()).unwrap()
    }
}
