//! Counts the clicks that an edge served from its cache, which no node saw.
//!
//! A log that is sent twice counts once. A whole log produces a batch with the same id, and a
//! partial repeat is caught because the node remembers the requests that it counted recently.

use std::{collections::HashSet, net::IpAddr, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};
use hopwell_core::{BatchId, ClickBatch, Country, LinkKey, ports::StoreResult, time};
use jiff::Timestamp;
use siphasher::sip128::{Hasher128, SipHasher13};
use tokio::sync::Mutex;

use super::Edges;
use crate::{
    Result,
    accounts::Caller,
    clicks::{Headers, Source, Visit},
};

/// The size of each of the two generations in `SeenRequests`.
const REMEMBERED_REQUESTS: usize = 400_000;
const LOOK_UPS_AT_ONCE: usize = 16;
/// Well within the time for which stores deduplicate batches.
const MAX_HIT_AGE: Duration = ClickBatch::LIFETIME.checked_div(2).unwrap();
const MAX_CLOCK_SKEW: Duration = Duration::from_secs(300);

/// This type has no `Debug`, so that the address cannot reach a log.
pub struct EdgeHit {
    /// The edge's id for the request.
    pub id: String,
    pub key: LinkKey,
    pub at: Timestamp,
    pub address: IpAddr,
    pub country: Option<Country>,
    pub source: Source,
    pub headers: Headers,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct LogOutcome {
    pub accepted: usize,
    pub repeated: usize,
    /// Lines that are not clicks, whose link no longer exists, or whose time is out of range.
    pub ignored: usize,
}

pub(super) type SeenRequests = Mutex<[HashSet<u64>; 2]>;

impl Edges {
    /// Returns once the clicks are durable. `None` stands for a line that is not a click.
    pub async fn upload_log(
        &self,
        caller: &Caller,
        lines: Vec<Option<EdgeHit>>,
    ) -> Result<LogOutcome> {
        caller.must_be_admin()?;
        caller.must_be_able_to_write()?;
        Ok(self.count(lines).await?)
    }

    /// Counts lines without checking a caller's rights, for logs from a trusted proxy.
    pub async fn count(&self, lines: Vec<Option<EdgeHit>>) -> StoreResult<LogOutcome> {
        let (now, total) = (self.context.now(), lines.len());
        let timely = time::before(now, MAX_HIT_AGE)..time::after(now, MAX_CLOCK_SKEW);
        let hits = lines.into_iter().flatten().map(|hit| (self.context.hash(&hit.id), hit));
        let mut hits: Vec<_> = hits.collect();
        hits.sort_by_key(|(request, _)| *request);
        let batch = self.batch_id(hits.iter().map(|(request, _)| *request));
        hits.retain(|(_, hit)| timely.contains(&hit.at));
        // Stores deduplicate a batch by its id and time, so the time must also depend only on the
        // lines.
        let made_at = hits.iter().map(|(_, hit)| hit.at).max().unwrap_or(now);

        let mut seen = self.seen.lock().await;
        let with_repeats = hits.len();
        hits.dedup_by_key(|(request, _)| *request);
        hits.retain(|(request, _)| !seen.iter().any(|some| some.contains(request)));
        let repeated = with_repeats - hits.len();
        let (requests, hits): (Vec<_>, Vec<_>) = hits.into_iter().unzip();
        let visits = self.visits(hits, now).await?;
        let accepted = visits.len();
        self.clicks.store_now(batch, made_at, visits).await?;
        if seen[0].len() + requests.len() > REMEMBERED_REQUESTS {
            seen[1] = std::mem::take(&mut seen[0]);
        }
        seen[0].extend(requests);

        let (ignored, lines) =
            (total - accepted - repeated, &self.context.metrics.cluster.edge_lines);
        lines.counted.inc_by(accepted as u64);
        lines.repeated.inc_by(repeated as u64);
        lines.ignored.inc_by(ignored as u64);
        Ok(LogOutcome { accepted, repeated, ignored })
    }

    /// Counts lines that were unreadable, came from an untrusted sender, or were dropped under
    /// load.
    pub fn note_refused_lines(&self, lines: usize) {
        self.context.metrics.cluster.edge_lines.refused.inc_by(lines as u64);
    }

    async fn visits(&self, hits: Vec<EdgeHit>, now: Timestamp) -> StoreResult<Vec<Visit>> {
        let visit = |hit: EdgeHit| async move {
            let EdgeHit { key, at, address, country, source, headers, .. } = hit;
            let (link, at) = (self.resolver.link_at(&key).await?, at.min(now));
            // An edge caches only plain links, which send every visitor to their destination.
            let visit = |(link, location)| Visit {
                link,
                location,
                at,
                address,
                country,
                source,
                headers,
                campaign: None,
            };
            Ok(link.map(visit))
        };
        let visits = stream::iter(hits).map(visit).buffer_unordered(LOOK_UPS_AT_ONCE);
        visits.try_filter_map(|visit| async { Ok(visit) }).try_collect().await
    }

    fn batch_id(&self, requests: impl Iterator<Item = u64>) -> BatchId {
        let mut hasher = SipHasher13::new();
        requests.for_each(|request| std::hash::Hasher::write(&mut hasher, &request.to_le_bytes()));
        BatchId::from_bytes(hasher.finish128().as_bytes())
    }
}
