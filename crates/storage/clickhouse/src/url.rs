//! `clickhouse://user:password@host:port/database?options`

use std::{fmt, str::FromStr, sync::Arc};

use hopwell_core::InvalidValue;
use hopwell_server_url::{Address, Tls};
use rustls::ClientConfig;

const HTTP_PORT: u16 = 8123;
const HTTPS_PORT: u16 = 8443;
const DEFAULT_DATABASE: &str = "hopwell";
const RAW_DAYS: std::ops::RangeInclusive<u32> = 2..=10_000;

/// It is displayed without its credentials and options.
#[derive(Clone)]
pub struct ClickHouseUrl {
    pub(crate) address: Arc<Address>,
    pub(crate) tls: Option<ClientConfig>,
    /// How many days raw clicks are kept, with 0 for ever. `None` leaves the table's TTL unchanged.
    pub(crate) raw_days: Option<u32>,
}

impl ClickHouseUrl {
    pub(crate) fn endpoint(&self) -> String {
        let (scheme, port) =
            if self.tls.is_some() { ("https", HTTPS_PORT) } else { ("http", HTTP_PORT) };
        format!("{scheme}://{}", self.address.hosts[0].with_port(port))
    }

    pub(crate) fn database(&self) -> &str {
        Some(&*self.address.path).filter(|path| !path.is_empty()).unwrap_or(DEFAULT_DATABASE)
    }
}

impl FromStr for ClickHouseUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let mut address: Address = text.parse()?;
        if address.scheme != "clickhouse" {
            return Err(InvalidValue::new("give a URL that starts with clickhouse://"));
        }
        if address.hosts.len() > 1 {
            return Err(InvalidValue::new("give one host; Hopwell's tables are not replicated"));
        }
        if !address.path.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(InvalidValue::new("a database's name has letters, digits and underscores"));
        }
        let tls = address.take_tls(false)?.map(|tls| tls.client_config()).transpose()?;
        let raw_days = address.take_option("raw_ttl").map(|text| days(&text)).transpose()?;
        address.no_other_options(&format!("raw_ttl, {}", Tls::OPTIONS))?;
        Ok(Self { address: address.into(), tls, raw_days })
    }
}

fn days(text: &str) -> Result<u32, InvalidValue> {
    if text.eq_ignore_ascii_case("forever") {
        return Ok(0);
    }
    let days = humantime::parse_duration(text).ok().map(|ttl| ttl.as_secs().div_ceil(86_400));
    let days = days.and_then(|days| days.try_into().ok()).filter(|days| RAW_DAYS.contains(days));
    let max = RAW_DAYS.end();
    days.ok_or_else(|| InvalidValue(format!("its option raw_ttl is forever, or from 2d to {max}d")))
}

impl fmt::Display for ClickHouseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

#[cfg(test)]
mod tests;
