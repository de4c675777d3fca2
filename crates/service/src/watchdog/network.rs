//! Tells a destination's failure from one of our own network. It contacts no host for that.

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
};

use hopwell_core::{
    Canonical, CanonicalHost, Destination,
    health::Verdict,
    ports::{FetchError, Outbound},
};
use parking_lot::Mutex;

use crate::Wiring;

const MAX_WITNESSES: usize = 3;
/// With this many hosts in a row, the fault is our clock, our root certificates or a proxy.
const SUSPECT_CERTIFICATES: usize = 5;

pub(super) struct Network {
    outbound: Arc<dyn Outbound>,
    /// Public names that are known to exist: those that answered last, or else this server's own.
    witnesses: Mutex<VecDeque<String>>,
    /// The hosts with a bad certificate since the last good one.
    bad_certificates: Mutex<HashSet<String>>,
}

impl Network {
    pub fn new(wiring: &Wiring) -> Self {
        let own = Destination::parse(&wiring.config.public_url.to_string()).ok();
        Self {
            outbound: wiring.config.outbound.clone(),
            witnesses: Mutex::new(own.as_ref().and_then(public_name).into_iter().collect()),
            bad_certificates: Mutex::default(),
        }
    }

    pub fn record_answer(&self, url: &Destination) {
        if url.scheme() == "https" {
            self.bad_certificates.lock().clear();
        }
        let mut witnesses = self.witnesses.lock();
        if let Some(name) = public_name(url).filter(|name| !witnesses.contains(name)) {
            witnesses.push_front(name);
            witnesses.truncate(MAX_WITNESSES);
        }
    }

    pub async fn judge(&self, url: &Destination, error: &FetchError) -> (Verdict, String) {
        let doubt = match error {
            FetchError::Other(detail) => return (Verdict::Unclear, detail.clone()),
            FetchError::NoSuchHost if public_name(url).is_none() => {
                "It may exist only on a private network."
            }
            FetchError::NoSuchHost if !self.resolves_names().await => {
                "This server's own network may be down."
            }
            FetchError::BadCertificate(_) if self.doubts_certificates(url) => {
                "Other sites fail in the same way, so the fault may be on this server's side."
            }
            _ => return (Verdict::Fails, error.to_string()),
        };
        (Verdict::Unclear, format!("{error} {doubt}"))
    }

    async fn resolves_names(&self) -> bool {
        let witnesses = self.witnesses.lock().clone();
        for name in witnesses {
            if self.outbound.resolves(&name).await {
                return true;
            }
        }
        false
    }

    fn doubts_certificates(&self, url: &Destination) -> bool {
        let mut hosts = self.bad_certificates.lock();
        if hosts.len() < SUSPECT_CERTIFICATES {
            hosts.extend(host_of(url).map(|host| host.as_str().to_owned()));
        }
        hosts.len() >= SUSPECT_CERTIFICATES
    }
}

fn host_of(url: &Destination) -> Option<CanonicalHost> {
    Canonical::of(url).map(|address| address.host)
}

fn public_name(url: &Destination) -> Option<String> {
    let host = host_of(url).filter(|host| host.ip().is_none() && !host.is_private())?;
    Some(host.as_str().to_owned())
}
