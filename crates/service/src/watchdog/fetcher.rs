//! Follows a destination through its redirects, and judges each hop.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Destination, LinkSettings, Restriction,
    health::Verdict,
    ports::{FetchError, ScanResult, VirusScanner},
};
use tokio::{task::spawn_blocking, time::Instant};

use super::{
    WatchdogConfig, content,
    hosts::{Hosts, Response},
    html::{self, Page},
    network::Network,
    robots::Robots,
};
use crate::{
    Context, Wiring,
    domains::DomainTable,
    safety::{Purpose, Screener},
};

/// Browsers follow as many.
const MAX_REDIRECTS: usize = 20;
const MAX_REDIRECTS_TO_FILE: usize = 3;
/// No further redirect is followed once the answers have taken this long.
const MAX_TIME: Duration = Duration::from_secs(20);
const ACCEPT: &str = "text/html,application/xhtml+xml,*/*;q=0.8";

#[derive(Clone, Copy)]
pub(super) struct Manner {
    pub obeys_robots: bool,
    /// Somebody has asked for it, so nothing that is remembered about the host is relied on.
    pub is_by_hand: bool,
    /// Whether hops are also checked with the threat services, which have a quota.
    pub asks_services: bool,
    pub scans: bool,
}

impl Manner {
    pub const POLITE: Self =
        Self { obeys_robots: true, is_by_hand: false, asks_services: false, scans: false };
}

pub(super) struct Fetched {
    pub verdict: Verdict,
    pub detail: String,
    pub finding: Option<Restriction>,
    /// `None` unless the destination works.
    pub page: Option<Page>,
    /// The virus scanner has failed.
    pub is_unscanned: bool,
}

impl Fetched {
    fn new(verdict: Verdict, detail: impl Into<String>) -> Self {
        Self { verdict, detail: detail.into(), finding: None, page: None, is_unscanned: false }
    }

    fn of_finding(finding: Restriction) -> Self {
        Self { finding: Some(finding.clone()), ..Self::new(Verdict::Unclear, finding.reason()) }
    }
}

pub(super) struct Fetcher {
    context: Arc<Context>,
    domains: Arc<DomainTable>,
    screener: Arc<Screener>,
    virus_scanner: Option<Arc<dyn VirusScanner>>,
    hosts: Hosts,
    robots: Robots,
    network: Network,
}

impl Fetcher {
    pub fn new(wiring: &Wiring, config: &WatchdogConfig, screener: &Arc<Screener>) -> Self {
        Self {
            context: wiring.context.clone(),
            domains: wiring.domains.clone(),
            screener: screener.clone(),
            virus_scanner: config.virus_scanner.clone(),
            hosts: Hosts::new(wiring.config.outbound.clone(), config.host_rate),
            robots: Robots::new(),
            network: Network::new(wiring),
        }
    }

    pub async fn fetch(&self, start: &Destination, manner: Manner) -> Fetched {
        let (mut url, mut spent, mut is_unscanned) = (start.clone(), Duration::ZERO, false);
        for _ in 0..=MAX_REDIRECTS {
            let response = match self.get(&url, ACCEPT, manner).await {
                Ok(response) => response,
                Err(error) => {
                    let (verdict, detail) = self.network.judge(&url, &error).await;
                    return Fetched::new(verdict, detail);
                }
            };
            self.network.record_answer(&url);
            let (sent_at, mut next) = (response.sent_at, response.redirect(&url));
            if next.is_none() {
                let mut fetched = self.read(&url, response, manner).await;
                is_unscanned |= fetched.is_unscanned;
                next = fetched.page.as_mut().and_then(|page| page.refresh.take());
                if next.is_none() {
                    return Fetched { is_unscanned, ..fetched };
                }
            }
            spent += Instant::now() - sent_at;
            url = next.unwrap_or(url);
            if let Some(finding) = self.listing_of(&url, manner).await {
                return Fetched::of_finding(finding.forwarding_to(&url));
            }
            if !url.is_web() {
                return Fetched::new(
                    Verdict::Works,
                    format!("It forwards to a {}: address.", url.scheme()),
                );
            }
            if spent > MAX_TIME {
                return Fetched::new(Verdict::Unclear, "Its redirects take too long.");
            }
        }
        // A site that needs a cookie sends a client without cookies round in circles.
        Fetched::new(Verdict::Unclear, format!("It redirects more than {MAX_REDIRECTS} times."))
    }

    /// Downloads an image. Returns `None` after any failure, and if it is larger than `max_bytes`.
    pub async fn download(&self, start: &Destination, max_bytes: usize) -> Option<Vec<u8>> {
        let mut url = start.clone();
        for _ in 0..=MAX_REDIRECTS_TO_FILE {
            if !self.may_contact(&url) {
                break;
            }
            let mut response =
                self.get(&url, "image/png,image/jpeg,image/*;q=0.5", Manner::POLITE).await.ok()?;
            match response.redirect(&url) {
                Some(next) => url = next,
                None if response.download.status == 200 => {
                    let file = content::read(&mut response.download, max_bytes + 1).await;
                    return (file.len() <= max_bytes).then_some(file);
                }
                None => break,
            }
        }
        None
    }

    async fn get(
        &self,
        url: &Destination,
        accept: &'static str,
        manner: Manner,
    ) -> Result<Response, FetchError> {
        if self.domains.link_at(url).is_some() {
            return Err(FetchError::Other("It forwards to a short link of this server.".into()));
        }
        if manner.obeys_robots {
            let may_contact = |url: &Destination| self.may_contact(url);
            self.robots.must_allow(&self.hosts, url, manner, &may_contact).await?;
        }
        self.hosts.get(url, accept, manner).await
    }

    fn may_contact(&self, url: &Destination) -> bool {
        url.is_web() && self.screener.blocklists.findings_for([url]).is_empty()
    }

    async fn listing_of(&self, url: &Destination, manner: Manner) -> Option<Restriction> {
        let local = self.screener.blocklists.findings_for([url]).into_iter().next();
        if local.is_some() || !manner.asks_services || !self.screener.remote.is_configured() {
            return local;
        }
        let settings = LinkSettings::leading_to(url.clone());
        self.screener.remote.check_in_background(&settings, Purpose::NewDestination).await.ok()?
    }

    async fn read(&self, url: &Destination, mut response: Response, manner: Manner) -> Fetched {
        let download = &mut response.download;
        let verdict = Verdict::of_status(download.status);
        let mut fetched =
            Fetched::new(verdict, format!("The site answers with status {}.", download.status));
        let is_page = verdict == Verdict::Works && html::is_html(&download.content_type);
        let kept = if is_page { html::MAX_BYTES } else { 0 };
        let start = match self.virus_scanner.as_deref().filter(|_| manner.scans) {
            None => content::read(download, kept).await,
            Some(scanner) => {
                let (start, scanned) = content::read_and_scan(download, kept, scanner).await;
                let scans = &self.context.metrics.safety.virus_scans;
                match scanned {
                    Ok(ScanResult::Clean) => _ = scans.clean.inc(),
                    Ok(ScanResult::Found(signature)) => {
                        scans.found.inc();
                        return Fetched::of_finding(Restriction::Malware { signature });
                    }
                    Ok(ScanResult::TooLarge) => {
                        scans.incomplete.inc();
                        fetched.detail += " It is too large or too slow to be scanned whole.";
                    }
                    Err(error) => {
                        scans.failed.inc();
                        tracing::warn!(%error, "ClamAV could not scan a destination");
                        fetched.detail += " The virus scan failed, and will be repeated.";
                        fetched.is_unscanned = true;
                    }
                }
                start
            }
        };
        if verdict == Verdict::Works {
            let (url, kind, refresh) =
                (url.clone(), download.content_type.clone(), download.refresh.take());
            drop(response);
            fetched.page =
                spawn_blocking(move || Page::read(&url, &kind, refresh, &start)).await.ok();
        }
        fetched
    }
}
