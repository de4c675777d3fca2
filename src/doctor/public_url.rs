//! Visits each domain as a visitor would, to check its DNS, its certificate and any proxy.

use std::io;

use hopwell_core::{Domain, PublicUrl, ports::Directory};
use hopwell_service::Service;
use hopwell_web::ConnectionInfo;
use reqwest::Url;
use tokio::net::lookup_host;

use super::{
    Report, certificates, in_time,
    visit::{Failure, Visit, visit},
};
use crate::settings::Settings;

const SUBJECT: &str = "Public URL";
const MAX_DOMAINS: usize = 100;
const MAX_ADDRESSES: usize = 8;

pub(super) async fn check(
    settings: &Settings,
    directory: Option<&dyn Directory>,
    report: &mut Report,
) -> io::Result<()> {
    let Some(public_url) = settings.public_url.as_ref().filter(|url| !url.is_unspecified()) else {
        return report.fail(SUBJECT, "Set public_url to the address that visitors use.");
    };
    if public_url.is_local() {
        report.warn(SUBJECT, format!("Links under {public_url} work only on this machine."))?;
    } else if !public_url.is_https() {
        let advice = "sends passwords unencrypted. Give it https, and set https_listen.";
        report.warn(SUBJECT, format!("{public_url} {advice}"))?;
    }
    let (mut domains, mut deployment) = (vec![Domain::DEFAULT], None);
    if let Some(directory) = directory {
        let added = directory.domains().await.unwrap_or_default().into_iter();
        let active = added.filter(|it| !it.is_retired && it.domain != Domain::DEFAULT);
        domains.extend(active.map(|settings| settings.domain));
        deployment = Service::deployment_id_in(directory).await.ok();
    }
    domains.sort();
    if domains.len() > MAX_DOMAINS {
        report.warn(SUBJECT, format!("Only the first {MAX_DOMAINS} domains are checked."))?;
    }
    for domain in domains.iter().take(MAX_DOMAINS) {
        check_domain(public_url, domain, deployment.as_deref(), report).await?;
        if let Some(directory) = directory.filter(|_| settings.uses_acme()) {
            certificates::check_order(directory, public_url.host_of(domain), report).await?;
        }
    }
    Ok(())
}

async fn check_domain(
    public_url: &PublicUrl,
    domain: &Domain,
    deployment: Option<&str>,
    report: &mut Report,
) -> io::Result<()> {
    let (host, base) = (public_url.host_of(domain), public_url.base_of(domain));
    let url = Url::parse(&format!("{base}/-/connection")).map_err(io::Error::other)?;
    let name = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
    let addresses = in_time(async { Ok(Vec::from_iter(lookup_host(name).await?)) }).await;
    let is_ours = |seen: &ConnectionInfo| deployment.is_none_or(|id| id == seen.deployment);
    let (mut visits, mut listed, mut astray) = (Vec::new(), Vec::new(), Vec::new());
    for address in addresses.unwrap_or_default().into_iter().take(MAX_ADDRESSES) {
        let visit = visit(&url, address).await;
        let is_right = visit.as_ref().is_ok_and(|it| it.seen.as_ref().is_some_and(is_ours));
        astray.extend((!is_right).then(|| address.ip().to_string()));
        listed.push(address.ip().to_string());
        visits.insert(if is_right { 0 } else { visits.len() }, visit);
    }
    let Some(best) = visits.into_iter().next() else {
        return report.fail("DNS", format!("{host} has no address. Add an A or AAAA record."));
    };
    let found = format!("{host} leads to {}.", listed.join(" and "));
    if astray.is_empty() || astray.len() == listed.len() {
        report.ok("DNS", found)?;
    } else {
        // This machine may lack a route to an address that is right.
        let astray = astray.join(" and ");
        report.warn(
            "DNS",
            format!("{found} This server did not answer at {astray}. Check that record."),
        )?;
    }
    let Visit { seen, status, certificate } = match best {
        Ok(visit) => visit,
        Err(Failure::NoRootCertificates) => {
            return report.warn(SUBJECT, format!("To check {base}, install ca-certificates."));
        }
        Err(Failure::Tls(cause)) => {
            let advice = "Serve a current certificate for this name, with its full chain. If a \
                          private authority issued it, name its root in SSL_CERT_FILE.";
            let text = format!("Browsers will refuse {base}: {cause}. {advice}");
            return report.fail(certificates::SUBJECT, text);
        }
        Err(Failure::Connection(cause)) => {
            let advice = "Check that the server runs, that DNS points at it, and its firewall.";
            return report.fail(SUBJECT, format!("{base} does not answer ({cause}). {advice}"));
        }
    };
    if let Some(validity) = certificate {
        certificates::check_expiry(host, validity, report)?;
    }
    let advice = "Check where DNS and any proxy lead, and that the whole path is passed on.";
    match seen {
        None => {
            report.fail(SUBJECT, format!("{base} answers {status}, and not as Hopwell. {advice}"))
        }
        Some(seen) if !is_ours(&seen) => {
            report.fail(SUBJECT, format!("{base} reaches a Hopwell with other data. {advice}"))
        }
        Some(seen) => {
            report.ok(SUBJECT, format!("{base} reaches Hopwell."))?;
            check_proxy(&seen, host, public_url.is_https(), report)
        }
    }
}

fn check_proxy(
    seen: &ConnectionInfo,
    host: &str,
    is_https: bool,
    report: &mut Report,
) -> io::Result<()> {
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
    let mut found = faults.into_iter().filter(|(is_found, _)| *is_found).peekable();
    match (found.peek(), seen.is_forwarded) {
        (Some(_), _) => {
            found.try_for_each(|(_, fault)| report.fail("Proxy", format!("At {host}, {fault}")))
        }
        (None, true) => report.ok("Proxy", format!("The proxy in front of {host} is trusted.")),
        (None, false) => {
            report.ok("Proxy", format!("There is no sign of a proxy in front of {host}."))
        }
    }
}
