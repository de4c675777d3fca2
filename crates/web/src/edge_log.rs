//! Parses the log lines in which an edge reports the redirects that it served from its cache.

mod logpush;
mod syslog;

use std::borrow::Cow;

use hopwell_core::{Code, Country, Domain, LinkKey, time};
use hopwell_service::{Service, clicks::Headers, edge::EdgeHit};
use jiff::Timestamp;
use logpush::LogpushLine;
use serde::Deserialize;
use serde_json::Value;
pub use syslog::receive_edge_log;
use utoipa::ToSchema;

use crate::{redirect, server::client};

const NO_LINE: &str = "is not a JSON object with the strings id, time, host, path and ip, nor one \
    with Logpush's RayID, EdgeStartTimestamp, ClientRequestHost, ClientRequestURI, ClientIP, \
    ClientRequestMethod and CacheCacheStatus";
/// A time from this value up is in nanoseconds: that is 2001, and out of range as seconds.
const MIN_NANOSECONDS: f64 = 1e18;

/// One request that an edge answered.
#[derive(Deserialize, ToSchema)]
#[schema(as = EdgeLogLine)]
pub(crate) struct Line<'a> {
    /// The edge's own id for the request. One that comes again is not counted again.
    id: Cow<'a, str>,
    /// Seconds or nanoseconds since 1970, or RFC 3339.
    #[schema(value_type = String)]
    time: Value,
    host: Cow<'a, str>,
    /// As it was asked for, with its query.
    path: Cow<'a, str>,
    ip: Cow<'a, str>,
    /// Only `HIT`, the default, and `HIT-…` count, since a node has seen the others.
    cache: Option<Cow<'a, str>>,
    /// Only `GET`, the default, counts.
    method: Option<Cow<'a, str>>,
    /// The `Sec-Purpose` or `Purpose` header. A prefetch does not count.
    purpose: Option<Cow<'a, str>>,
    country: Option<Cow<'a, str>>,
    user_agent: Option<Cow<'a, str>>,
    referrer: Option<Cow<'a, str>>,
}

/// Returns `None` for a request that is not a click. Errors never quote the line, because it
/// contains a visitor's address.
pub(crate) fn read_line(service: &Service, line: &[u8]) -> Result<Option<EdgeHit>, &'static str> {
    // nginx logs a header's bytes unchanged, so a line may not be valid UTF-8.
    let line = String::from_utf8_lossy(line);
    let line: Line = match serde_json::from_str(&line) {
        Ok(line) => line,
        Err(_) if logpush::is_test_upload(&line) => return Ok(None),
        Err(_) => serde_json::from_str::<LogpushLine>(&line).or(Err(NO_LINE))?.into(),
    };
    if line.id.is_empty() {
        return Err("has an empty id");
    }
    let at = timestamp(&line.time).ok_or("has a time that is not in seconds or RFC 3339")?;
    let address = client::address(line.ip.as_bytes()).ok_or("has an ip that is no address")?;
    let is = |field: &Option<Cow<str>>, wanted| {
        field.as_ref().is_none_or(|text| text.eq_ignore_ascii_case(wanted))
    };
    let is_hit = (line.cache.as_deref()).is_none_or(|status| {
        status.split('-').next().is_some_and(|it| it.eq_ignore_ascii_case("HIT"))
    });
    if !(is_hit && is(&line.method, "GET") && is(&line.purpose, "")) {
        return Ok(None);
    }
    let (path, query) = line.path.split_once('?').unwrap_or((&line.path, ""));
    let (agent, referrer) =
        (line.user_agent.unwrap_or_default(), line.referrer.unwrap_or_default());
    Ok(key(service, &line.host, path).map(|key| EdgeHit {
        id: line.id.into(),
        key,
        at,
        address: address.to_canonical(),
        country: line.country.and_then(|code| Country::if_known(code.as_bytes())),
        source: redirect::source(query),
        headers: Headers::new(agent.as_bytes(), referrer.as_bytes()),
    }))
}

fn key(service: &Service, host: &str, path: &str) -> Option<LinkKey> {
    let (domain, code) = match service.domains.at(|| Some(host.as_bytes())) {
        Some(settings) => (settings.domain.clone(), path.strip_prefix('/')?),
        None => (Domain::DEFAULT, service.public_url().relative(path)?),
    };
    Some(LinkKey { domain, code: Code::from_path(code)? })
}

fn timestamp(value: &Value) -> Option<Timestamp> {
    match value.as_f64().or_else(|| value.as_str()?.parse().ok()) {
        Some(nanos @ MIN_NANOSECONDS..) => Timestamp::from_millisecond((nanos / 1e6) as i64).ok(),
        Some(seconds) => Timestamp::from_millisecond((seconds * 1e3) as i64).ok(),
        None => time::parse(value.as_str()?).ok(),
    }
}
