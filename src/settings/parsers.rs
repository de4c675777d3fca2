//! Parsers from a setting's text to its value. Each error says what a valid value looks like.

use std::{
    fmt::{Debug, Display},
    net::{IpAddr, SocketAddr, ToSocketAddrs},
    ops::RangeInclusive,
    str::FromStr,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use hopwell_core::{
    Email, Pattern,
    ports::{Edge, ThreatFeed, ThreatService},
};
use hopwell_service::accounts::GroupRule;
use ipnet::IpNet;
use reqwest::{Url, header::HeaderName};

use super::sources::Value;

const MAX_EDGE_TTL_DAYS: u64 = 30;

#[derive(Clone, Copy)]
pub enum LogFormat {
    Text,
    Json,
}

pub(super) fn parsed<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(|error| anyhow!("{error}"))
}

pub(super) fn or_off<T>(parse: impl Fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<Option<T>> {
    move |text| if is_off(text) { Ok(None) } else { parse(text).map(Some) }
}

fn is_off(text: &str) -> bool {
    ["off", "none", "false"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

pub(super) fn switch(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => bail!("give true or false"),
    }
}

/// Parses items that are separated by commas or spaces. `none` is the empty list.
pub(super) fn list<T>(parse: impl Fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<Vec<T>> {
    let items = or_off(move |text| {
        let items = text.split(|c: char| c == ',' || c.is_whitespace());
        items.filter(|item| !item.is_empty()).map(&parse).collect()
    });
    move |text| items(text).map(Option::unwrap_or_default)
}

/// Like [`list`], but for URLs, in which commas also separate the hosts.
pub(super) fn urls<T>(parse: impl Fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<Vec<T>> {
    let urls = or_off(move |text| {
        let mut urls: Vec<String> = Vec::new();
        for part in text.split(|c: char| c == ',' || c.is_whitespace()).filter(|p| !p.is_empty()) {
            match urls.last_mut().filter(|_| !part.contains("://")) {
                Some(url) => *url = format!("{url},{part}"),
                None => urls.push(part.into()),
            }
        }
        let numbered = |(number, url): (usize, &String)| {
            parse(url).with_context(|| format!("URL number {number}"))
        };
        (1..).zip(&urls).map(numbered).collect()
    });
    move |text| urls(text).map(Option::unwrap_or_default)
}

pub(super) fn within<T: FromStr + PartialOrd + Debug>(
    range: RangeInclusive<T>,
) -> impl Fn(&str) -> Result<T> {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number
            .with_context(|| format!("give a number from {:?} to {:?}", range.start(), range.end()))
    }
}

pub(super) fn address(text: &str) -> Result<SocketAddr> {
    // `localhost` has two addresses, and clients that try only one try the IPv4 one.
    let first = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    first.context("give an address and a port, such as 127.0.0.1:8080 or [::]:8080")
}

pub(super) fn network(text: &str) -> Result<IpNet> {
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).ok();
    let network: IpNet = network.with_context(|| {
        format!("{text:?} is not an address or a network, such as 127.0.0.1 or 10.0.0.0/8")
    })?;
    // Peers are compared in their IPv4 form, so `::ffff:10.0.0.0/104` is converted to that form.
    match (network, network.addr().to_canonical()) {
        (IpNet::V6(_), address @ IpAddr::V4(_)) if network.prefix_len() >= 96 => {
            Ok(IpNet::new(address, network.prefix_len() - 96)?)
        }
        _ => Ok(network),
    }
}

pub(super) fn header_name(text: &str) -> Result<HeaderName> {
    text.parse().ok().with_context(|| format!("{text:?} is not a header's name"))
}

pub(super) fn duration(text: &str) -> Result<Duration> {
    // The text is first tried as typed, because `M` is a month and `m` a minute.
    (humantime::parse_duration(text).ok())
        .or_else(|| humantime::parse_duration(&text.to_ascii_lowercase()).ok())
        .context("give a duration with its unit, such as 30s, 12h or 90d")
}

pub fn positive_duration(text: &str) -> Result<Duration> {
    Some(duration(text)?).filter(|duration| !duration.is_zero()).context("it must be above zero")
}

pub(super) fn duration_or_forever(text: &str) -> Result<Option<Duration>> {
    if text.eq_ignore_ascii_case("forever") {
        return Ok(None);
    }
    duration(text).ok().map(Some).context("give forever, or a duration such as 90d or 2years")
}

pub(super) fn retention(text: &str) -> Result<Option<Duration>> {
    if text.eq_ignore_ascii_case("forever") {
        return Ok(None);
    }
    // `off` is refused as ambiguous, and the minimum catches `6m`, which is minutes and not months.
    let days = duration(text).ok().filter(|duration| duration.as_secs() >= 86_400);
    days.map(Some).context("give forever, or a day at least, such as 90d, 6months or 2years")
}

pub(super) fn timeout(text: &str) -> Result<Duration> {
    let timeout = positive_duration(text)?;
    ensure!(timeout <= Duration::from_secs(3_600), "it can be an hour at most");
    Ok(timeout)
}

pub(super) fn size(text: &str) -> Result<u64> {
    let sizes = ByteSize::mb(1)..=ByteSize::tb(1);
    let size = text.parse().ok().filter(|size| sizes.contains(size));
    size.map(|size: ByteSize| size.as_u64()).context("give a size from 1MB to 1TB, such as 256MB")
}

pub(super) fn text_or_json(text: &str) -> Result<LogFormat> {
    match text.to_ascii_lowercase().as_str() {
        "text" => Ok(LogFormat::Text),
        "json" => Ok(LogFormat::Json),
        _ => bail!("give text or json"),
    }
}

pub(super) fn http_url(text: &str) -> Result<Url> {
    let url: Url = parsed(text)?;
    ensure!(matches!(url.scheme(), "http" | "https"), "give an http or https address");
    Ok(url)
}

pub(super) fn https_url(text: &str) -> Result<Url> {
    text.parse().ok().filter(|url: &Url| url.scheme() == "https").context("give an https address")
}

pub(super) fn host_pattern(text: &str) -> Result<Pattern> {
    Ok(Pattern::of_host_name(text)?)
}

pub(super) fn email_domain(text: &str) -> Result<String> {
    let address = format!("user@{}", text.trim_start_matches('@')).parse::<Email>().ok();
    let address = address.filter(|_| !text.contains('*'));
    let domain = address.map(|address| address.domain().to_owned());
    domain.with_context(|| format!("{text:?} is not a domain, such as example.com"))
}

pub(super) fn group_rules(value: &Value) -> Result<Vec<GroupRule>> {
    let parse = |rule| parsed(rule).with_context(|| format!("{rule:?}"));
    items_with_spaces(value).into_iter().map(parse).collect()
}

pub(super) fn threat_feeds(value: &Value) -> Result<Vec<Arc<dyn ThreatFeed>>> {
    let open = |(number, source): (usize, &str)| {
        hopwell_threat_feeds::open(source).with_context(|| format!("feed number {number}"))
    };
    (1..).zip(items_with_spaces(value)).map(open).collect()
}

/// Splits only at commas and line ends, because a path or a group's name may contain spaces. The
/// items of an array are not split at all.
fn items_with_spaces(value: &Value) -> Vec<&str> {
    let items = match &value.items {
        _ if is_off(value) => Vec::new(),
        Some(items) => items.iter().map(String::as_str).collect(),
        None => value.split([',', '\n']).collect(),
    };
    items.into_iter().map(str::trim).filter(|item| !item.is_empty()).collect()
}

pub(super) fn safe_browsing(
    endpoint: &Option<Url>,
) -> impl Fn(&str) -> Result<Arc<dyn ThreatService>> {
    |key| Ok(hopwell_google::safe_browsing(key, endpoint.as_ref())?)
}

pub(super) fn web_risk(endpoint: &Option<Url>) -> impl Fn(&str) -> Result<Arc<dyn ThreatService>> {
    |key| Ok(hopwell_google::web_risk(key, endpoint.as_ref())?)
}

pub(super) fn edge_lifetime(text: &str) -> Result<Duration> {
    let ttl =
        if text == "0" { Duration::ZERO } else { or_off(duration)(text)?.unwrap_or_default() };
    let is_short = ttl.as_secs() <= MAX_EDGE_TTL_DAYS * 86_400;
    ensure!(is_short, "it can be {MAX_EDGE_TTL_DAYS} days at most");
    ensure!(ttl.is_zero() || ttl.as_secs() > 0, "give 0s, or a second at least");
    Ok(ttl)
}

pub(super) fn edge_cache(text: &str) -> Result<Arc<dyn Edge>> {
    Ok(hopwell_edge::connect(&text.parse()?)?)
}
