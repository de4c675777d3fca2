//! Lets a change of the rules wait for the writes that other nodes checked under the old ones. No
//! fixed pause would do, since a batch of an import can take a minute.

use std::{sync::Arc, time::Duration};

use futures_util::future::join;
use hopwell_core::{
    NodeId,
    ports::{StoreError, StoreResult},
};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use super::{LEASE_LIFETIME, MAX_FAREWELL, RENEW_EVERY};
use crate::{Node, accounts::Accounts, random::jittered};

const LOOK_EVERY: Duration = Duration::from_millis(200);
const MAX_WAIT: Duration = Duration::from_secs(300);

pub(crate) async fn until_others_finish_writes(node: &Node) -> StoreResult<()> {
    if !node.cluster.has_others {
        return Ok(());
    }
    node.cluster.until_others_know().await;
    let known_since = Instant::now();
    loop {
        let waited = known_since.elapsed();
        if node.ports.directory.oldest_write().await? <= waited {
            return Ok(());
        }
        if waited > MAX_WAIT {
            return Err(StoreError::unavailable("another node is still at an earlier write"));
        }
        sleep(LOOK_EVERY).await;
    }
}

pub(crate) async fn report_writes_until_stopped(node: Arc<Node>, accounts: Arc<Accounts>) {
    if !node.cluster.has_others {
        return;
    }
    let (id, settled_at) = (NodeId::generate(), Mutex::new(Instant::now()));
    let note = |lifetime| {
        let age = settled_at.lock().elapsed();
        node.ports.directory.note_oldest_write(id, age, lifetime)
    };
    let watch = async {
        loop {
            let asked_at = Instant::now();
            accounts.finish_writes().await;
            *settled_at.lock() = asked_at;
            sleep(LOOK_EVERY).await;
        }
    };
    let report = async {
        loop {
            if note(LEASE_LIFETIME).await.is_err() {
                node.metrics.cluster.directory_errors.inc();
            }
            sleep(jittered(RENEW_EVERY)).await;
        }
    };
    node.background.stopping.run_until_cancelled(join(watch, report)).await;
    // If this fails, the note lapses.
    let _ = timeout(MAX_FAREWELL, note(Duration::ZERO)).await;
}
