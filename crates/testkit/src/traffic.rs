//! Generates seeded clicks, and compares two stores' statistics for them.

use std::sync::Arc;

use fastrand::Rng;
use hopwell_core::{
    Click, ClickBatch, Dimension, LinkId, LinkRef, OwnerId, Owners, Visitor,
    ports::{Analytics, StoreResult},
    tally::{Scope, Tally, TallyQuery, minute},
};
use siphasher::sip::SipHasher13;

use crate::samples::{batch, click, link_ref, time};

pub struct Traffic {
    rng: Rng,
    /// The first gets most of the clicks, and the next nine most of the rest.
    pub links: Vec<LinkRef>,
    pub owners: [OwnerId; 2],
    /// The current time, which advances by some seconds with each click.
    pub second: i64,
}

impl Traffic {
    pub fn new(seed: u64, links: usize) -> Self {
        let owners = [OwnerId::generate(), OwnerId::generate()];
        let link = |n: usize| link_ref(&format!("c{n}"), owners.get(n % 3).copied());
        Self { rng: Rng::with_seed(seed), links: (0..links).map(link).collect(), owners, second: 0 }
    }

    pub fn batch(&mut self, clicks: usize) -> Arc<ClickBatch> {
        batch((0..clicks).map(|_| self.click()).collect::<Vec<_>>())
    }

    fn click(&mut self) -> Click {
        let rng = &mut self.rng;
        self.second += rng.i64(0..30);
        let second = if rng.u32(..500) == 0 { rng.i64(0..=self.second) } else { self.second };
        let among = [1, 1, 1, 1, 1, 1, 10, self.links.len()][rng.usize(..8)];
        let person =
            Visitor::Person(SipHasher13::new().hash(&rng.u32(..30_000).to_le_bytes()) as u32);
        let visitor = if rng.u32(..10) == 0 { Visitor::Bot } else { person };
        let host = format!("{}.test", rng.u32(..=self.second as u32 / 1_000));
        let known = [
            (Dimension::COUNTRY, ["GB", "gb", "NP"][rng.usize(..3)]),
            (Dimension::CITY, ["Ålesund", "ålesund", "a\0b", "", "'; --"][rng.usize(..5)]),
            (Dimension::REFERRER, &host),
        ];
        click(&self.links[rng.usize(..among)], second, visitor, &known)
    }

    fn queries(&self, links: &[LinkId]) -> Vec<TallyQuery> {
        let (first, end) = (minute(time(0)), minute(time(self.second)) + 1);
        let third = (end - first) / 3;
        let query = |links: &[LinkId], from, to, step, filters: &[(Dimension, &str)]| TallyQuery {
            scope: Scope::Links(links.to_vec()),
            edges: (from..to).step_by(step).chain([to]).collect(),
            filters: filters
                .iter()
                .map(|&(dimension, text)| (dimension, vec![text.into()]))
                .collect(),
            dimensions: &Dimension::ALL,
            max_rows: 20,
        };
        let (recent, city) = (end - third / 4, Dimension::CITY);
        vec![
            query(links, first, end, 1_440, &[]),
            query(&links[..1], first + third, end - third, 7, &[]),
            query(&links[1..], first, end, 60, &[(Dimension::COUNTRY, "Gb"), (city, "A\0B")]),
            query(links, recent, end, 1, &[(city, "ÅLESUND")]),
            query(links, recent, end, 60, &[(city, "nowhere")]),
            TallyQuery {
                scope: Scope::of(self.owners[1].into()),
                ..query(&[], first, end, 60, &[])
            },
        ]
    }

    fn ids(&self) -> Vec<LinkId> {
        self.links.iter().map(|link| link.id).collect()
    }

    /// Compares exactly, for stores that keep clicks in the same form.
    pub async fn assert_alike(&self, a: &dyn Analytics, b: &dyn Analytics) -> StoreResult<()> {
        let (links, now) = (self.ids(), time(self.second));
        for query in self.queries(&links) {
            assert_eq!(a.tally(query.clone()).await?, b.tally(query).await?);
        }
        assert_eq!(a.lifetime_totals(&links).await?, b.lifetime_totals(&links).await?);
        assert_eq!(a.recent_days(&links, now).await?, b.recent_days(&links, now).await?);
        Ok(())
    }

    /// Compares loosely, for stores that may break ties and estimate visitors differently.
    pub async fn assert_equivalent(&self, a: &dyn Analytics, b: &dyn Analytics) -> StoreResult<()> {
        let links = self.ids();
        for query in self.queries(&links) {
            let query = TallyQuery { max_rows: 5_000, ..query };
            let (a, b) = (in_order(a.tally(query.clone()).await?), in_order(b.tally(query).await?));
            let error = if a.unique_visitors <= 4_096 { 0 } else { a.unique_visitors / 50 };
            assert!(a.unique_visitors.abs_diff(b.unique_visitors) <= error);
            assert_eq!(a, Tally { unique_visitors: a.unique_visitors, ..b });
        }
        assert_eq!(a.lifetime_totals(&links).await?, b.lifetime_totals(&links).await?);
        let (some, period) =
            (&links[..12], minute(time(self.second / 2))..minute(time(self.second)));
        assert_eq!(a.by_minute(some, period.clone()).await?, b.by_minute(some, period).await?);
        Ok(())
    }

    /// SQLite folds its journal for this, so it must not be frozen.
    pub async fn assert_ranked_alike(
        &self,
        a: &dyn Analytics,
        b: &dyn Analytics,
    ) -> StoreResult<()> {
        let since = time(self.second * 9 / 10);
        assert_eq!(a.top_links(since, 30).await?, b.top_links(since, 30).await?);
        let [one, other] = self.owners.map(Some);
        for owners in [Owners::All, Owners::Only(None), Owners::Only(one), Owners::Only(other)] {
            let page = a.ranking(owners, None, 25).await?;
            assert_eq!(page, b.ranking(owners, None, 25).await?);
            let below = page.last().map(|(rank, _)| *rank);
            assert_eq!(a.ranking(owners, below, 999).await?, b.ranking(owners, below, 999).await?);
        }
        Ok(())
    }
}

fn in_order(mut tally: Tally) -> Tally {
    for rows in &mut tally.breakdowns {
        assert!(rows.is_sorted_by(|a, b| a.clicks >= b.clicks));
        rows.sort_by_key(|row| (row.value.clone(), row.country.clone(), row.region.clone()));
    }
    tally
}
