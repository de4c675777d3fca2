//! Visits each domain as a visitor would, to check its DNS, its certificate and any proxy.

use std::{io, net::SocketAddr, time::Duration};

use anyhow::{Context, Result, anyhow};
use hopwell_core::{
    Domain, PublicUrl,
    ports::Directory,
    time::{self, Clock},
};
use hopwell_server_url::http::{body, client_for, root_cause};
use hopwell_service::certificates::last_failure;
use hopwell_web::ConnectionInfo;
use jiff::Timestamp;
use reqwest::{Url, tls::TlsInfo};
use tokio::net::lookup_host;

use super::{Report, TIMEOUT, in_time};
use crate::{clock::SystemClock, settings::Settings};

const MAX_DOMAINS: usize = 100;
const MAX_ANSWER_BYTES: usize = 4_096;
const WEEK: Duration = Duration::from_secs(7 * 86_400);

struct Visit {
    /// `None` if some other program answered.
    seen: Option<ConnectionInfo>,
    status: u16,
    certificate_ends: Option<Timestamp>,
}

pub(super) async fn check(
    settings: &Settings,
    directory: Option<&dyn Directory>,
    report: &mut Report,
) -> io::Result<()> {
    const SUBJECT: &str = "Public URL";
    let Some(public_url) = settings.public_url.as_ref().filter(|url| !url.is_unspecified()) else {
        return report.fail(SUBJECT, "Set public_url to the address that visitors use.");
    };
    if public_url.is_local() {
        report.warn(SUBJECT, format!("Links under {public_url} work only on this machine."))?;
    } else if !public_url.is_https() {
        let advice = "sends passwords unencrypted. Give it https, and set https_listen.";
        report.warn(SUBJECT, format!("{public_url} {advice}"))?;
    }
    let mut domains = vec![Domain::DEFAULT];
    if let Some(directory) = directory {
        let added = directory.domains().await.unwrap_or_default().into_iter();
        let active = added.filter(|it| !it.is_retired && it.domain != Domain::DEFAULT);
        domains.extend(active.map(|settings| settings.domain));
    }
    domains.sort();
    if domains.len() > MAX_DOMAINS {
        report.warn(SUBJECT, format!("Only the first {MAX_DOMAINS} domains are checked."))?;
    }
    for domain in domains.iter().take(MAX_DOMAINS) {
        check_domain(public_url, domain, report).await?;
        let host = public_url.host_of(domain);
        if let Some(directory) = directory.filter(|_| settings.uses_acme())
            && let Ok(Some(failure)) = last_failure(directory, host).await
        {
            let (advice, detail) = (failure.cause.advice(), failure.detail);
            report
                .fail("Certificate", format!("The order for {host} failed. {advice} ({detail})"))?;
        }
    }
    Ok(())
}

async fn check_domain(
    public_url: &PublicUrl,
    domain: &Domain,
    report: &mut Report,
) -> io::Result<()> {
    let (host, base) = (public_url.host_of(domain), public_url.base_of(domain));
    let url = Url::parse(&format!("{base}/-/connection")).map_err(io::Error::other)?;
    let name = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
    let Ok(addresses) = in_time(async { Ok(Vec::from_iter(lookup_host(name).await?)) }).await
    else {
        let advice = "has no address. Add an A or AAAA record with this server's.";
        return report.fail("DNS", format!("{host} {advice}"));
    };
    let listed = Vec::from_iter(addresses.iter().map(|address| address.ip().to_string()));
    report.ok("DNS", format!("{host} leads to {}.", listed.join(" and ")))?;
    let Visit { seen, status, certificate_ends } = match visit(url, &addresses).await {
        Ok(visit) => visit,
        Err(error) if is_about_tls(&error) => {
            return report.fail("Certificate", format!("Browsers will refuse {base}: {error}"));
        }
        Err(error) => {
            let advice = "Check that the server runs, that DNS points at it, and its firewall.";
            return report
                .fail("Public URL", format!("{base} does not answer ({error}). {advice}"));
        }
    };
    if let Some(end) = certificate_ends {
        let found = format!("The one of {host} is valid until {end:.0}.");
        match end < time::after(SystemClock.now(), WEEK) {
            true => report.warn("Certificate", format!("{found} It should have been renewed."))?,
            false => report.ok("Certificate", found)?,
        }
    }
    let Some(seen) = seen else {
        let advice = "Check where DNS and any proxy lead, and that the whole path is passed on.";
        return report
            .fail("Public URL", format!("{base} answers {status}, and not as Hopwell. {advice}"));
    };
    report.ok("Public URL", format!("{base} reaches Hopwell."))?;
    let mut faults = proxy_faults(&seen, host, public_url.is_https()).peekable();
    match faults.peek() {
        Some(_) => faults.try_for_each(|fault| report.fail("Proxy", format!("At {host}, {fault}"))),
        None if seen.is_forwarded => {
            report.ok("Proxy", format!("The one before {host} is trusted."))
        }
        None => report.ok("Proxy", format!("None was noticed before {host}.")),
    }
}

async fn visit(url: Url, addresses: &[SocketAddr]) -> Result<Visit> {
    let client = client_for(&url).no_proxy().timeout(TIMEOUT).tls_info(true);
    let client = client.resolve_to_addrs(url.host_str().context("it has no host")?, addresses);
    let cause = |error| anyhow!(root_cause(error));
    let mut response = client.build().map_err(cause)?.get(url).send().await.map_err(cause)?;
    let certificate = response.extensions().get::<TlsInfo>().and_then(TlsInfo::peer_certificate);
    let certificate_ends = certificate.and_then(hopwell_certificates::expiry);
    let answer = body(&mut response, MAX_ANSWER_BYTES).await.map_err(cause)?.unwrap_or_default();
    let (seen, status) = (serde_json::from_slice(&answer).ok(), response.status().as_u16());
    Ok(Visit { seen, status, certificate_ends })
}

/// The HTTP client hides the TLS library's error inside an I/O error, so only its text is left.
fn is_about_tls(error: &anyhow::Error) -> bool {
    ["certificate", "fatal alert"].iter().any(|word| error.to_string().contains(word))
}

fn proxy_faults(
    seen: &ConnectionInfo,
    host: &str,
    is_https: bool,
) -> impl Iterator<Item = &'static str> {
    let faults = [
        (
            is_https && !seen.is_encrypted && !seen.is_forwarded,
            "a proxy sends no X-Forwarded-For, so all visitors count as one. Make it add that header.",
        ),
        (
            seen.is_forwarded && !seen.is_from_trusted_proxy,
            "a proxy is missing from trusted_proxies, so all visitors count as one. Add its address.",
        ),
        (
            Domain::parse(&seen.host).ok() != Domain::parse(host).ok(),
            "a proxy changes the Host header, so domains are mixed up. Make it pass that header on.",
        ),
    ];
    faults.into_iter().filter_map(|(is_found, fault)| is_found.then_some(fault))
}
