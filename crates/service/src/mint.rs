//! Ids for generated codes, handed out from blocks in memory.
//!
//! A block is never given back: a node that was only paused could wake and mint from it again.

use std::{ops::Range, sync::Arc, time::Duration};

use futures_util::future::{BoxFuture, FutureExt, Shared};
use hopwell_core::{
    Code, NodeId,
    ports::{Issuance, StoreError, StoreResult, Write},
};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::Node;

/// Small, because a restart burns what is left of a block and short codes are scarce.
const FIRST_BLOCK: u64 = 1_000;
const MAX_BLOCK: u64 = 1_000_000;
const BLOCK_LIFETIME: Duration = Duration::from_secs(3_600);
const CLAIM_DEADLINE: Duration = Duration::from_secs(10);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const LOOK_AT_STOCK_EVERY: Duration = Duration::from_secs(10);
const LEASE: &str = "ids";
const LEASE_POLL: Duration = Duration::from_millis(50);

pub(crate) struct Minter {
    node: Arc<Node>,
    blocks: Mutex<Blocks>,
}

type Claim = Shared<BoxFuture<'static, StoreResult<()>>>;

#[derive(Default)]
struct Blocks {
    active: Range<u64>,
    active_size: u64,
    standby: Option<Range<u64>>,
    /// The claim under way, which everybody who needs it waits for together.
    claim: Option<Claim>,
    last_claim: Option<(Instant, u64)>,
    minted_since_claim: u64,
    failed_at: Option<Instant>,
}

impl Minter {
    pub fn start(node: &Arc<Node>) -> Arc<Self> {
        let minter = Arc::new(Self { node: node.clone(), blocks: Mutex::default() });
        node.background.until_stopped(minter.clone().keep_stocked());
        minter
    }

    /// Repeats a claim that failed. A region also needs ids in hand before it loses the directory.
    async fn keep_stocked(self: Arc<Self>) {
        loop {
            {
                let mut blocks = self.blocks.lock();
                let needs_first =
                    blocks.last_claim.is_none() && self.node.ports.links.spans_regions();
                if needs_first || blocks.failed_at.is_some() {
                    drop(self.claim(&mut blocks));
                }
            }
            sleep(LOOK_AT_STOCK_EVERY).await;
        }
    }

    pub async fn next_code(self: &Arc<Self>) -> StoreResult<Code> {
        // No reserved word has the length and the alphabet of a generated code.
        Ok(self.node.codebook.code(self.next_id().await?, self.node.config.code_length))
    }

    async fn next_id(self: &Arc<Self>) -> StoreResult<u64> {
        loop {
            let claim = {
                let mut blocks = self.blocks.lock();
                if let Some(id) = blocks.take() {
                    self.node.metrics.ids_left.dec();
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

    /// Starts claiming a standby block in the background, unless that is under way.
    fn claim(self: &Arc<Self>, blocks: &mut Blocks) -> Claim {
        if let Some(claim) = &blocks.claim {
            return claim.clone();
        }
        let (minter, size) = (self.clone(), blocks.next_size());
        let task = self.node.background.to_completion(async move {
            let block = timeout(CLAIM_DEADLINE, minter.claim_block(size))
                .await
                .unwrap_or_else(|_| Err(StoreError::unavailable("the id coordinator is silent")));
            let mut blocks = minter.blocks.lock();
            blocks.claim = None;
            blocks.failed_at = block.is_err().then(Instant::now);
            minter.node.metrics.id_claim_failing.set(block.is_err().into());
            blocks.standby = Some(block?);
            blocks.last_claim = Some((Instant::now(), size));
            blocks.minted_since_claim = 0;
            minter.node.metrics.ids_left.inc_by(size as i64);
            Ok(())
        });
        let claim = task.map(|joined| joined.map_err(StoreError::unavailable)?).boxed().shared();
        blocks.claim.insert(claim).clone()
    }

    async fn claim_block(&self, size: u64) -> StoreResult<Range<u64>> {
        let ports = &self.node.ports;
        loop {
            let floor = ports.directory.issuance().await?.map_or(0, |issuance| issuance.floor);
            while ports.ids.high_water_mark().await? < floor {
                self.move_coordinator_to(floor).await?;
            }
            let block = ports.ids.advance(size).await?;
            // The floor is raised before any id of the block is used, so it is never too low. It
            // also refuses a block that a coordinator gave twice, having lost its data in between.
            let shortest_length = self.node.config.code_length.length_for(block.start);
            let issuance = Issuance { floor: block.end, shortest_length };
            if ports.directory.record_issuance(block.start, issuance).await? == Write::Applied {
                report_keyspace(&self.node, block.end);
                return Ok(block);
            }
        }
    }

    /// Under a lease, since every node that did this at once would burn as many ids again.
    async fn move_coordinator_to(&self, floor: u64) -> StoreResult<()> {
        let (ports, holder) = (&self.node.ports, NodeId::generate());
        if ports.directory.hold_lease(LEASE, holder, CLAIM_DEADLINE).await? == Write::Conflict {
            sleep(LEASE_POLL).await;
            return Ok(());
        }
        let moved = async {
            let mark = ports.ids.high_water_mark().await?;
            if mark < floor {
                tracing::info!(floor, "the id coordinator is behind the issued ids; moving it on");
                ports.ids.advance(floor - mark).await?;
            }
            Ok(())
        };
        moved.await.and(ports.directory.hold_lease(LEASE, holder, Duration::ZERO).await.map(drop))
    }
}

pub(crate) fn report_keyspace(node: &Node, claimed: u64) {
    let length = node.config.code_length.length_for(claimed);
    node.metrics.code_length.set(length.into());
    node.metrics.keyspace_used.set(claimed as f64 / hopwell_core::mint::space(length) as f64);
    node.metrics.keyspace_limit.set(node.config.code_length.max_density());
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
        let Some((claimed_at, last_size)) = self.last_claim else { return FIRST_BLOCK };
        let lifetimes = claimed_at.elapsed().div_duration_f64(BLOCK_LIFETIME);
        let wanted = (self.minted_since_claim as f64 / lifetimes) as u64;
        wanted.clamp(FIRST_BLOCK, (2 * last_size).min(MAX_BLOCK))
    }
}
