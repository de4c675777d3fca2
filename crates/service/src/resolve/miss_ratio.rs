//! The share of recent look-ups that were for unknown codes, worked out from the counters.

use std::{sync::Arc, time::Duration};

use tokio::time::sleep;

use crate::Context;

const SAMPLE_EVERY: Duration = Duration::from_secs(1);
/// Halves a sample's weight in a minute.
const DECAY: f64 = 0.9885;

pub(super) async fn keep_measuring(context: Arc<Context>) {
    let (lookups, safety) = (&context.metrics.lookups, &context.metrics.safety);
    let (mut counted, mut recent) = ([0; 2], [0.0; 2]);
    loop {
        sleep(SAMPLE_EVERY).await;
        let totals = [safety.unknown_codes.get(), lookups.total()];
        recent = [0, 1].map(|n| recent[n] * DECAY + (totals[n] - counted[n]) as f64);
        counted = totals;
        safety.miss_ratio.set((recent[0] / recent[1].max(1.0)).min(1.0));
    }
}
