//! Counts the people who open a link after it has ended. Their visits are not clicks, so they are
//! in no report and use up no click limit.

use std::{collections::HashMap, mem, sync::Arc, time::Duration};

use hopwell_core::{
    BatchId, LinkId,
    ports::{self, StoreResult},
};
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use crate::{Context, Wiring};

const STORE_EVERY: Duration = Duration::from_secs(1);
const MAX_WAIT_AT_STOP: Duration = Duration::from_secs(2);
/// While the directory is down, visits to further links are not counted.
const MAX_WAITING_LINKS: usize = 100_000;
const LINKS_AT_ONCE: usize = 500;

type Batch = (BatchId, Vec<(LinkId, u64)>);

pub struct LateVisits {
    context: Arc<Context>,
    store: Arc<dyn ports::LateVisits>,
    waiting: Mutex<HashMap<LinkId, u64>>,
}

impl LateVisits {
    pub(crate) fn start(wiring: &Wiring) -> Arc<Self> {
        let (context, store) = (wiring.context.clone(), wiring.ports.directory.clone());
        let this = Arc::new(Self { context, store, waiting: Mutex::default() });
        wiring.context.background.to_completion(this.clone().run_until_stopped());
        this
    }

    /// Counts the visit, unless it is a bot's.
    pub fn record(&self, link: LinkId, user_agent: &str) {
        if hopwell_agents::classify(user_agent).is_bot {
            return;
        }
        let mut waiting = self.waiting.lock();
        if waiting.len() < MAX_WAITING_LINKS || waiting.contains_key(&link) {
            *waiting.entry(link).or_default() += 1;
        }
    }

    async fn run_until_stopped(self: Arc<Self>) {
        let mut unsent = Vec::new();
        let run = async {
            loop {
                sleep(STORE_EVERY).await;
                if let Err(error) = self.store_all(&mut unsent).await {
                    tracing::debug!(%error, "visits to ended links will be counted later");
                }
            }
        };
        self.context.background.stopping.run_until_cancelled(run).await;
        let _ = timeout(MAX_WAIT_AT_STOP, self.store_all(&mut unsent)).await;
    }

    /// A batch that may have been stored is sent again unchanged, so that the store recognises it.
    async fn store_all(&self, unsent: &mut Vec<Batch>) -> StoreResult<()> {
        self.send(unsent).await?;
        let counts = Vec::from_iter(mem::take(&mut *self.waiting.lock()));
        unsent
            .extend(counts.chunks(LINKS_AT_ONCE).map(|some| (BatchId::generate(), some.to_vec())));
        self.send(unsent).await
    }

    async fn send(&self, unsent: &mut Vec<Batch>) -> StoreResult<()> {
        while let Some((id, counts)) = unsent.last() {
            self.store.add_late_visits(*id, counts).await?;
            unsent.pop();
        }
        Ok(())
    }
}
