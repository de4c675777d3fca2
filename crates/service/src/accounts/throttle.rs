//! Rate limits on wrong passwords. An attempt is charged before its password is checked, so that
//! concurrent attempts cannot exceed the limit. It is refunded unless the password was wrong.

use std::net::IpAddr;

use hopwell_core::{Email, Rate, UserId, ports::Bucket, reach};
use jiff::Timestamp;

use crate::{Error, Result, limits::Limiter};

/// A group of attempts that share one limit.
#[derive(Hash, Clone, Copy)]
pub(super) enum Scope<'a> {
    Network(Network),
    /// Applies even to unknown addresses, so that the limit does not reveal who has an account.
    Account(Option<&'a Email>),
    /// Refills more slowly than `Account`, so that one attacker cannot lock the account.
    AccountFrom(Option<&'a Email>, Network),
    /// Browsers that have signed in with the current password. Attackers cannot use this limit up.
    KnownBrowsers(UserId),
    /// A signed-in user who is asked for the password again.
    SignedIn(UserId),
}

impl Scope<'_> {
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
    /// Charges all of the scopes, or none.
    pub async fn charge(&self, scopes: &[Scope<'_>], now: Timestamp) -> Result<()> {
        let taken = self.0.buckets.take(&self.buckets(scopes), 1, now).await;
        taken.map_err(|shortage| Error::TooManyAttempts { retry_after: shortage.wait })
    }

    pub async fn refund(&self, scopes: &[Scope<'_>], now: Timestamp) {
        self.0.buckets.refund(&self.buckets(scopes), now).await;
    }

    fn buckets(&self, scopes: &[Scope]) -> Vec<Bucket> {
        scopes.iter().map(|scope| self.0.bucket(("password", scope), scope.rate())).collect()
    }
}
