//! Writes of every kind, for as long as the source takes them.

use std::{convert::Infallible, sync::Arc, time::Duration};

use hopwell_core::{
    Entry, Fate, LinkId, UserId,
    ports::{IdempotencyKey, IdempotencyRecord, LinkStore, Reservation, StoreResult, Write},
};
use hopwell_testkit::samples::{alias, key, time};
use jiff::Timestamp;
use tokio::{task::JoinHandle, time::sleep};

use crate::support::assert_refused;

pub type Acknowledged = Vec<(IdempotencyKey, IdempotencyRecord)>;

/// Writes until the store refuses, and returns the idempotency records that were acknowledged. The
/// store must have been [filled](crate::support::fill) with `links` links.
pub fn start(
    store: Arc<dyn LinkStore>,
    name: &'static str,
    links: usize,
) -> JoinHandle<Acknowledged> {
    tokio::spawn(async move {
        let mut acknowledged = Vec::new();
        let ended = write(&*store, name, links, &mut acknowledged).await;
        assert_refused(ended, " to another ");
        acknowledged
    })
}

async fn write(
    store: &dyn LinkStore,
    name: &str,
    links: usize,
    acknowledged: &mut Acknowledged,
) -> StoreResult<Infallible> {
    let (caller, mut round) = (UserId::generate(), 0);
    loop {
        round += 1;
        let new = alias(&format!("{name}-{round}"));
        assert_eq!(store.put_if_absent(&new).await?, Write::Applied);
        let chosen = key(&format!("c{}", round * 7_919 % links));
        if let Some(old) = store.get(&chosen).await?.and_then(Entry::into_link) {
            store.take_click(&old.key, 9, None).await?;
            let (edited, change) =
                old.revised(None, time(1), |l| l.settings.paused ^= true).unwrap();
            if store.update(&edited, &change).await? == Write::Applied && round % 3 == 0 {
                let _ = store.bury(&edited, Fate::Deleted).await?;
            }
        }
        let name = IdempotencyKey { caller, key: format!("é{round}") };
        let reservation = Some(Reservation { key: new.key, id: LinkId::generate() });
        let lapses_at = Timestamp::from_second(Timestamp::now().as_second() + 3_600).unwrap();
        let record = IdempotencyRecord { body_hash: [7; 32], reservation, lapses_at };
        store.put_idempotency_record(&name, &record, None, Timestamp::now()).await?;
        acknowledged.push((name, record));
        sleep(Duration::from_millis(20)).await;
    }
}

pub async fn assert_has(target: &dyn LinkStore, acknowledged: Acknowledged) {
    assert!(!acknowledged.is_empty());
    let (keys, records): (Vec<_>, Vec<_>) =
        acknowledged.into_iter().map(|(k, r)| (k, Some(r))).unzip();
    assert_eq!(target.idempotency_records(keys, Timestamp::now()).await, Ok(records));
}
