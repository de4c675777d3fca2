//! What nearly every feature needs. It gives no access to storage or to settings.

use std::{hash::Hasher, net::IpAddr, sync::Arc};

use hopwell_core::{reach, time::Clock};
use jiff::Timestamp;
use siphasher::sip::SipHasher13;

use crate::{background::Background, metrics::Metrics};

pub(crate) struct Context {
    pub clock: Arc<dyn Clock>,
    pub metrics: Metrics,
    pub background: Background,
    /// Keyed with a secret that all nodes of the deployment share.
    pub keyed_hasher: SipHasher13,
}

impl Context {
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Returns a keyed hash. Some results are stored, so this function must never change.
    pub fn hash(&self, text: &str) -> u64 {
        self.keyed_hasher.hash(text.as_bytes())
    }

    /// Returns a keyed hash to use in place of an IP address. Pseudonyms for different purposes
    /// cannot be matched with each other.
    pub fn pseudonym(&self, address: IpAddr, purpose: &str) -> u64 {
        let mut hasher = self.keyed_hasher;
        hasher.write(&reach::octets(address));
        hasher.write(purpose.as_bytes());
        hasher.finish()
    }

    /// Returns a pseudonym that is safe to store: even with the key, it matches tens of thousands
    /// of IPv4 addresses.
    pub fn stored_pseudonym(&self, address: IpAddr, purpose: &str) -> u16 {
        self.pseudonym(address, purpose) as u16
    }
}
