//! Ids for generated codes, handed out from blocks in memory.
//!
//! A block is never returned, because a node that was only paused could resume and use it again.

use std::{ops::Range, sync::Arc, time::Duration};

use futures_util::future::{BoxFuture, FutureExt, Shared};
use hopwell_core::{
    Code, NodeId,
    mint::{Codebook, LengthPolicy, space},
    ports::{Directory, IdCoordinator, Issuance, LinkStore, StoreError, StoreResult, Write},
};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::{Context, Wiring, metrics::Metrics};

/// Small, because a restart wastes the rest of a block and short codes are scarce.
const FIRST_BLOCK_SIZE: u64 = 1_000;
const MAX_BLOCK_SIZE: u64 = 1_000_000;
const BLOCK_LIFETIME: Duration = Duration::from_secs(3_600);
const CLAIM_DEADLINE: Duration = Duration::from_secs(10);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const CHECK_BLOCKS_EVERY: Duration = Duration::from_secs(10);
const LEASE: &str = "ids";
const LEASE_POLL: Duration = Duration::from_millis(50);

/// The mapping between ids and generated codes.
pub(crate) struct Keyspace {
    pub codebook: Codebook,
    pub length: LengthPolicy,
}

pub(crate) struct Minter {
    context: Arc<Context>,
    keyspace: Arc<Keyspace>,
    directory: Arc<dyn Directory>,
    coordinator: Arc<dyn IdCoordinator>,
    store: Arc<dyn LinkStore>,
    blocks: Mutex<Blocks>,
}

type Claim = Shared<BoxFuture<'static, StoreResult<()>>>;

#[derive(Default)]
struct Blocks {
    active: Range<u64>,
    active_size: u64,
    standby: Option<Range<u64>>,
    /// The claim in progress. All callers that need ids wait for this one future.
    claim: Option<Claim>,
    last_claim: Option<(Instant, u64)>,
    minted_since_claim: u64,
    failed_at: Option<Instant>,
}

impl Minter {
    pub fn start(wiring: &Wiring) -> Arc<Self> {
        let minter = Arc::new(Self {
            context: wiring.context.clone(),
            keyspace: wiring.keyspace.clone(),
            directory: wiring.ports.directory.clone(),
            coordinator: wiring.ports.ids.clone(),
            store: wiring.ports.links.clone(),
            blocks: Mutex::default(),
        });
        wiring.context.background.until_stopped(minter.clone().keep_claiming());
        minter
    }

    /// Retries a failed claim. With several regions it also claims the first block early, so that a
    /// region has ids if it loses the directory.
    async fn keep_claiming(self: Arc<Self>) {
        loop {
            {
                let mut blocks = self.blocks.lock();
                let needs_first = blocks.last_claim.is_none() && self.store.spans_regions();
                if needs_first || blocks.failed_at.is_some() {
                    drop(self.claim(&mut blocks));
                }
            }
            sleep(CHECK_BLOCKS_EVERY).await;
        }
    }

    pub async fn next_code(self: &Arc<Self>) -> StoreResult<Code> {
        // No reserved word has the length and the alphabet of a generated code.
        Ok(self.keyspace.codebook.code(self.next_id().await?, self.keyspace.length))
    }

    async fn next_id(self: &Arc<Self>) -> StoreResult<u64> {
        loop {
            let claim = {
                let mut blocks = self.blocks.lock();
                if let Some(id) = blocks.take() {
                    self.context.metrics.ids_left.dec();
                    if blocks.wants_standby() {
                        drop(self.claim(&mut blocks));
                    }
                    return Ok(id);
                }
                self.claim(&mut blocks)
            };
            claim.await?;
        }
    }

    /// Starts claiming a standby block in the background, unless a claim is already in progress.
    fn claim(self: &Arc<Self>, blocks: &mut Blocks) -> Claim {
        if let Some(claim) = &blocks.claim {
            return claim.clone();
        }
        let (minter, size) = (self.clone(), blocks.next_size());
        let task = self.context.background.to_completion(async move {
            let block = timeout(CLAIM_DEADLINE, minter.claim_block(size))
                .await
                .unwrap_or_else(|_| Err(StoreError::unavailable("the id coordinator is silent")));
            let mut blocks = minter.blocks.lock();
            blocks.claim = None;
            blocks.failed_at = block.is_err().then(Instant::now);
            minter.context.metrics.id_claim_failing.set(block.is_err().into());
            blocks.standby = Some(block?);
            blocks.last_claim = Some((Instant::now(), size));
            blocks.minted_since_claim = 0;
            minter.context.metrics.ids_left.inc_by(size as i64);
            Ok(())
        });
        let claim = task.map(|joined| joined.map_err(StoreError::unavailable)?).boxed().shared();
        blocks.claim.insert(claim).clone()
    }

    async fn claim_block(&self, size: u64) -> StoreResult<Range<u64>> {
        loop {
            let floor = self.directory.issuance().await?.map_or(0, |issuance| issuance.floor);
            while self.coordinator.high_water_mark().await? < floor {
                self.move_coordinator_to(floor).await?;
            }
            let block = self.coordinator.advance(size).await?;
            // The directory's floor is raised before any id of the block is used, so it is never
            // too low. The write also rejects a block that a coordinator issued twice after losing
            // its data.
            let shortest_length = self.keyspace.length.length_for(block.start);
            let issuance = Issuance { floor: block.end, shortest_length };
            if self.directory.record_issuance(block.start, issuance).await? == Write::Applied {
                self.keyspace.update_metrics(&self.context.metrics, block.end);
                return Ok(block);
            }
        }
    }

    /// Runs under a lease, because each node that advanced the coordinator concurrently would waste
    /// as many ids again.
    async fn move_coordinator_to(&self, floor: u64) -> StoreResult<()> {
        let holder = NodeId::generate();
        if self.directory.hold_lease(LEASE, holder, CLAIM_DEADLINE).await? == Write::Conflict {
            sleep(LEASE_POLL).await;
            return Ok(());
        }
        let moved = async {
            let mark = self.coordinator.high_water_mark().await?;
            if mark < floor {
                tracing::info!(floor, "the id coordinator is behind the issued ids; moving it on");
                self.coordinator.advance(floor - mark).await?;
            }
            Ok(())
        };
        moved.await.and(self.directory.hold_lease(LEASE, holder, Duration::ZERO).await.map(drop))
    }
}

impl Keyspace {
    pub fn update_metrics(&self, metrics: &Metrics, claimed: u64) {
        let length = self.length.length_for(claimed);
        metrics.code_length.set(length.into());
        metrics.keyspace_used.set(claimed as f64 / space(length) as f64);
        metrics.keyspace_limit.set(self.length.max_density());
    }
}

impl Blocks {
    fn take(&mut self) -> Option<u64> {
        if self.active.is_empty() {
            self.active = self.standby.take()?;
            self.active_size = self.active.end - self.active.start;
        }
        self.minted_since_claim += 1;
        self.active.next()
    }

    fn wants_standby(&self) -> bool {
        self.standby.is_none()
            && (self.active.end - self.active.start) * 5 <= self.active_size
            && self.failed_at.is_none_or(|failed| failed.elapsed() >= PAUSE_AFTER_FAILURE)
    }

    fn next_size(&self) -> u64 {
        let Some((claimed_at, last_size)) = self.last_claim else { return FIRST_BLOCK_SIZE };
        let lifetimes = claimed_at.elapsed().div_duration_f64(BLOCK_LIFETIME);
        let wanted = (self.minted_since_claim as f64 / lifetimes) as u64;
        wanted.clamp(FIRST_BLOCK_SIZE, (2 * last_size).min(MAX_BLOCK_SIZE))
    }
}
