//! Limits on wrong passwords. An attempt is charged before its password is checked, so that many at
//! once gain nothing, and is refunded unless the password was wrong.

use std::net::IpAddr;

use hopwell_core::{Email, Rate, UserId, ports::Bucket, reach};
use jiff::Timestamp;

use crate::{Error, Result, limits::Limiter};

/// Whose wrong passwords are counted together.
#[derive(Hash, Clone, Copy)]
pub(super) enum Counter<'a> {
    Network(Network),
    /// Whether or not anybody has the address, so that the limit does not tell.
    Account(Option<&'a Email>),
    /// This refills more slowly than the account's, so one stranger cannot use that up.
    AccountFrom(Option<&'a Email>, Network),
    /// Browsers that have signed in with the present password. No stranger can use this up.
    KnownBrowsers(UserId),
    /// Somebody who is signed in, and is asked for the password again.
    SignedIn(UserId),
}

impl Counter<'_> {
    fn rate(self) -> Rate {
        match self {
            Self::Network(_) => Rate::new(20, 20 * 15),
            Self::Account(_) => Rate::new(15, 15 * 30),
            Self::AccountFrom(..) | Self::KnownBrowsers(_) | Self::SignedIn(_) => {
                Rate::new(5, 5 * 60)
            }
        }
    }
}

#[derive(Hash, Clone, Copy)]
pub(super) struct Network(IpAddr);

impl From<IpAddr> for Network {
    fn from(address: IpAddr) -> Self {
        Self(reach::subscriber(address))
    }
}

pub(super) struct Throttle(pub Limiter);

impl Throttle {
    /// Charges all of the counters, or none.
    pub async fn charge(&self, counters: &[Counter<'_>], now: Timestamp) -> Result<()> {
        let taken = self.0.buckets.take(&self.buckets(counters), 1, now).await;
        taken.map_err(|shortage| Error::TooManyAttempts { retry_after: shortage.wait })
    }

    pub async fn refund(&self, counters: &[Counter<'_>], now: Timestamp) {
        self.0.buckets.refund(&self.buckets(counters), now).await;
    }

    fn buckets(&self, counters: &[Counter]) -> Vec<Bucket> {
        counters
            .iter()
            .map(|counter| self.0.bucket(("password", counter), counter.rate()))
            .collect()
    }
}
