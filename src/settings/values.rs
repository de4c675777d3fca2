//! From a setting's text to its value. Each error says what would do.

use std::{
    fmt::{Debug, Display},
    net::{IpAddr, SocketAddr, ToSocketAddrs},
    ops::RangeInclusive,
    str::FromStr,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use ipnet::IpNet;
use reqwest::header::HeaderName;

use super::LogFormat;

pub(super) fn parsed<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(|error| anyhow!("{error}"))
}

pub(super) fn or_off<T>(parse: impl Fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<Option<T>> {
    move |text| match text.to_ascii_lowercase().as_str() {
        "off" | "none" | "false" => Ok(None),
        _ => parse(text).map(Some),
    }
}

pub(super) fn switch(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => bail!("give true or false"),
    }
}

/// Items between commas or spaces, or `none`.
pub(super) fn list<T>(parse: impl Fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<Vec<T>> {
    let items = or_off(move |text| {
        let items = text.split(|c: char| c == ',' || c.is_whitespace());
        items.filter(|item| !item.is_empty()).map(&parse).collect()
    });
    move |text| items(text).map(Option::unwrap_or_default)
}

/// The same for URLs, in which commas also part the hosts.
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

pub(super) fn within<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T>
where
    T: FromStr + PartialOrd + Debug,
{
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
    // Peers are compared in their IPv4 form, so `::ffff:10.0.0.0/104` has to be too.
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
    // As typed first, because `M` is a month and `m` a minute.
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
    // "off" could mean keeping everything or nothing, and `6m` is minutes.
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

pub(super) fn log_format(text: &str) -> Result<LogFormat> {
    match text.to_ascii_lowercase().as_str() {
        "text" => Ok(LogFormat::Text),
        "json" => Ok(LogFormat::Json),
        _ => bail!("give text or json"),
    }
}
