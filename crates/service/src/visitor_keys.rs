//! The keys for hashing visitors' IP addresses. Each UTC day has its own key, which is destroyed
//! when the day ends. After that, nobody can test an address against a stored hash.

use std::time::Duration;

use hopwell_core::{
    ports::{Secrets, StoreResult, VisitorKey},
    tally::{MINUTES_PER_DAY, minute},
};
use jiff::Timestamp;
use parking_lot::RwLock;
use siphasher::{sip::SipHasher13, sip128};
use tokio::time::{Instant, sleep, timeout};

use crate::{Wiring, random};

const MAX_WAIT_AT_START: Duration = Duration::from_secs(2);
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// Nodes that generated their own keys during an outage agree again within this time.
const SHARE_EVERY: Duration = Duration::from_secs(60);

pub(crate) struct VisitorKeys(RwLock<Keys>);

struct Keys {
    /// Today's and tomorrow's keys, so that all nodes agree from the first second of a day.
    current: Vec<VisitorKey>,
    /// Keys for other days, such as for a late edge log, are derived from this seed. It is never
    /// stored, and is replaced daily.
    seed: [u8; 16],
}

impl VisitorKeys {
    pub fn new(seed: [u8; 16]) -> Self {
        Self(RwLock::new(Keys { current: Vec::new(), seed }))
    }

    pub fn of(&self, day: u32) -> SipHasher13 {
        SipHasher13::new_with_key(&self.0.read().of(day).value)
    }

    /// Adopts the directory's keys, or stores this node's. If that fails, the node uses its own.
    async fn share(&self, directory: &dyn Secrets, today: u32) -> StoreResult<()> {
        for shared in directory.visitor_keys(self.rotate_to(today)?).await? {
            let mut keys = self.0.write();
            for key in keys.current.iter_mut().filter(|key| key.day == shared.day) {
                *key = shared;
            }
        }
        Ok(())
    }

    /// Returns today's and tomorrow's keys, and forgets all others.
    fn rotate_to(&self, today: u32) -> StoreResult<Vec<VisitorKey>> {
        let mut keys = self.0.write();
        if keys.current.first().is_none_or(|key| key.day != today) {
            let current = vec![keys.of(today), keys.of(today + 1)];
            *keys = Keys { current, seed: random::secret()?.to_le_bytes() };
        }
        Ok(keys.current.clone())
    }
}

impl Keys {
    fn of(&self, day: u32) -> VisitorKey {
        self.current.iter().copied().find(|key| key.day == day).unwrap_or_else(|| {
            let value = sip128::SipHasher24::new_with_key(&self.seed).hash(&day.to_le_bytes());
            VisitorKey { day, value: value.as_bytes() }
        })
    }
}

pub(crate) fn day(time: Timestamp) -> u32 {
    minute(time) / MINUTES_PER_DAY
}

/// Waits briefly for the shared keys, so that a restart does not count a visitor twice, and then
/// rotates the keys in the background.
pub(crate) async fn start(wiring: &Wiring) {
    let (context, keys) = (wiring.context.clone(), wiring.visitor_keys.clone());
    let (directory, today) = (wiring.ports.directory.clone(), day(context.now()));
    let is_shared = timeout(MAX_WAIT_AT_START, keys.share(&*directory, today)).await == Ok(Ok(()));
    let mut last_shared = is_shared.then(|| (today, Instant::now()));
    wiring.context.background.until_stopped(async move {
        loop {
            sleep(CHECK_EVERY).await;
            let today = day(context.now());
            if last_shared.is_none_or(|(day, at)| day != today || at.elapsed() >= SHARE_EVERY) {
                let shared = keys.share(&*directory, today).await;
                last_shared = shared.ok().map(|()| (today, Instant::now()));
            }
        }
    });
}
