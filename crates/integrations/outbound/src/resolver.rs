//! Resolves a name to those of its addresses that may be reached. The client connects to exactly
//! these, so a name cannot change between the check and the connection.

use std::{
    fmt, io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use dns_lookup::{LookupErrorKind, lookup_host};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::{sync::Semaphore, task::spawn_blocking};

use crate::policy::Policy;

/// Each look-up blocks a thread, and cannot be cancelled.
const MAX_LOOK_UPS: usize = 128;

/// Gives no addresses for a name that does not exist, and an error if that cannot be told.
pub type LookUp = Arc<dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync>;

pub fn system_look_up() -> LookUp {
    Arc::new(|name| match lookup_host(name) {
        Ok(addresses) => Ok(addresses.collect()),
        Err(error) if matches!(error.kind(), LookupErrorKind::NoName | LookupErrorKind::NoData) => {
            Ok(Vec::new())
        }
        Err(error) => Err(error.into()),
    })
}

pub(crate) struct Resolver {
    pub policy: Arc<Policy>,
    look_up: LookUp,
    threads: Arc<Semaphore>,
}

#[derive(Debug)]
pub(crate) enum Unreachable {
    Refused,
    NotFound,
    NoAnswer,
}

impl Resolver {
    pub fn new(policy: Policy, look_up: LookUp) -> Self {
        Self { policy: Arc::new(policy), look_up, threads: Arc::new(Semaphore::new(MAX_LOOK_UPS)) }
    }

    pub fn addresses_of(
        &self,
        name: &str,
    ) -> impl Future<Output = Result<Vec<IpAddr>, Unreachable>> + use<> {
        let (policy, look_up, threads) =
            (self.policy.clone(), self.look_up.clone(), self.threads.clone());
        let name = name.to_owned();
        async move {
            let thread = threads.acquire_owned().await;
            let found = spawn_blocking(move || (look_up(&name), thread).0).await;
            let mut addresses = found.ok().and_then(Result::ok).ok_or(Unreachable::NoAnswer)?;
            if addresses.is_empty() {
                return Err(Unreachable::NotFound);
            }
            addresses.retain(|&address| policy.allows(address));
            if addresses.is_empty() { Err(Unreachable::Refused) } else { Ok(addresses) }
        }
    }
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let addresses = self.addresses_of(name.as_str());
        Box::pin(async {
            let addresses = addresses.await?.into_iter().map(|ip| SocketAddr::new(ip, 0));
            Ok(Box::new(addresses) as Addrs)
        })
    }
}

impl fmt::Display for Unreachable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => {
                "The address is private or reserved, so this server sends nothing there. Whoever \
                 runs it can allow the address with outbound_allow."
            }
            Self::NotFound => "The host's name cannot be found.",
            Self::NoAnswer => "The host's name cannot be looked up just now.",
        })
    }
}

impl std::error::Error for Unreachable {}
