//! A database's URL, with libpq's options.

use std::{fmt, ops::RangeInclusive, str::FromStr, sync::Arc, time::Duration};

use hopwell_core::InvalidValue;
use hopwell_server_url::Address;
use tokio::sync::OnceCell;
use tokio_postgres::{Config, config::ChannelBinding};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::pool::tls;

const OPTIONS: &str = "sslmode, sslrootcert, sslcert, sslkey, channel_binding, user, password, \
    dbname, options, application_name, connect_timeout, target_session_attrs, pool_size";
const DEFAULT_PORT: u16 = 5432;

/// A parsed URL, which displays without its credentials and options.
#[derive(Clone)]
pub struct PostgresUrl(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    address: Address,
    /// The driver's configuration for each host.
    pub servers: Vec<Config>,
    /// Set for each host once it has shown that it gives every connection a session of its own.
    pub pooler_checked: Vec<OnceCell<()>>,
    pub tls: MakeRustlsConnect,
    pub connect_timeout: Duration,
    pool_size: usize,
}

impl PostgresUrl {
    /// Returns the URL's `pool_size`, the default limit on a pool's connections.
    pub fn pool_size(&self) -> usize {
        self.0.pool_size
    }
}

impl FromStr for PostgresUrl {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let mut address: Address = text.parse()?;
        if !["postgres", "postgresql"].contains(&address.scheme.as_str()) {
            return Err(InvalidValue::new("it starts with postgres:// or postgresql://"));
        }
        let (ssl_mode, tls) = tls::take(&mut address)?;
        let mut shared = take_session(&mut address)?;
        shared.ssl_mode(ssl_mode);
        let connect_timeout = take_number(&mut address, "connect_timeout", 1..=300)?.unwrap_or(5);
        let pool_size = take_number(&mut address, "pool_size", 1..=1000)?.unwrap_or(8);
        // This option is ignored, because each pool decides whether it needs the primary.
        address.take_option("target_session_attrs");
        address.no_other_options(OPTIONS)?;

        let servers = address.hosts.iter().map(|host| {
            let mut server = shared.clone();
            server.host(&host.name).port(host.port.unwrap_or(DEFAULT_PORT));
            server
        });
        Ok(Self(Arc::new(Parts {
            servers: servers.collect(),
            pooler_checked: vec![OnceCell::new(); address.hosts.len()],
            address,
            tls: MakeRustlsConnect::new(tls),
            connect_timeout: Duration::from_secs(connect_timeout.into()),
            pool_size: pool_size.into(),
        })))
    }
}

fn take_session(address: &mut Address) -> Result<Config, InvalidValue> {
    let mut config = Config::new();
    let user = address.take_option("user").or_else(|| address.user.clone());
    let user = user.ok_or_else(|| InvalidValue::new("name a user: postgres://user@host/name"))?;
    if let Some(password) = address.take_option("password").or_else(|| address.password.clone()) {
        config.password(password);
    }
    if let Some(name) = address.take_option("dbname") {
        address.path = name;
    }
    config.dbname(if address.path.is_empty() { &user } else { &address.path }).user(&user);
    if let Some(options) = address.take_option("options") {
        config.options(options);
    }
    config.application_name(address.take_option("application_name").unwrap_or("hopwell".into()));
    config.channel_binding(match address.take_option("channel_binding").as_deref() {
        Some("disable") => ChannelBinding::Disable,
        Some("prefer") | None => ChannelBinding::Prefer,
        Some("require") => ChannelBinding::Require,
        _ => return Err(InvalidValue::new("its channel_binding is disable, prefer or require")),
    });
    // Keepalives are frequent enough that firewalls do not drop an idle connection.
    config.keepalives_idle(Duration::from_secs(30)).keepalives_interval(Duration::from_secs(5));
    Ok(config)
}

fn take_number(
    address: &mut Address,
    name: &str,
    range: RangeInclusive<u16>,
) -> Result<Option<u16>, InvalidValue> {
    let parse = |text: String| {
        text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            InvalidValue(format!("its {name} is from {} to {}", range.start(), range.end()))
        })
    };
    address.take_option(name).map(parse).transpose()
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.address.fmt(f)
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests;
