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

pub type Receipts = Vec<(IdempotencyKey, IdempotencyRecord)>;

/// The store must have been [filled](crate::support::fill) with `links`. It gives the idempotency
/// records that were acknowledged.
pub fn start(store: Arc<dyn LinkStore>, name: &'static str, links: usize) -> JoinHandle<Receipts> {
    tokio::spawn(async move {
        let mut receipts = Vec::new();
        let ended = write(&*store, name, links, &mut receipts).await;
        assert_refused(ended, " to another ");
        receipts
    })
}

async fn write(
    store: &dyn LinkStore,
    name: &str,
    links: usize,
    receipts: &mut Receipts,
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
        receipts.push((name, record));
        sleep(Duration::from_millis(20)).await;
    }
}

pub async fn assert_has(target: &dyn LinkStore, receipts: Receipts) {
    assert!(!receipts.is_empty());
    let (keys, records): (Vec<_>, Vec<_>) = receipts.into_iter().map(|(k, r)| (k, Some(r))).unzip();
    assert_eq!(target.idempotency_records(keys, Timestamp::now()).await, Ok(records));
}
