//! A year of clicks in their stored form, made without a store, which would take minutes.

use std::collections::HashMap;

use anyhow::Result;
use fastrand::Rng;
use hopwell_click_format::{
    Counters, Label,
    chunks::{Chunk, seal},
    facts::Fact,
};
use hopwell_core::tally::{MINUTES_PER_DAY, Minute, minute};
use hopwell_testkit::samples::link_ref;
use jiff::Timestamp;

use crate::{
    audience::{Audience, Ranked},
    sample::traffic,
};

const YEAR: Minute = 365 * MINUTES_PER_DAY;
/// Each click takes its place, referrer and user agent from one of this many sample clicks.
const KINDS: u32 = 200_000;

pub struct Year {
    pub labels: HashMap<String, Label>,
    /// From the most clicked link on.
    pub links: Vec<LinkRow>,
    /// Each with its link's index, in the order in which a server would have written them.
    pub chunks: Vec<(usize, Chunk)>,
}

#[derive(Clone)]
pub struct LinkRow {
    pub counters: Counters,
    pub sealed: u64,
    pub tail: Vec<u8>,
}

impl Year {
    /// Spreads the clicks evenly over the year up to now. The k-th link gets a share of 1/k.
    pub fn generate(clicks: u32, links: usize) -> Result<Self> {
        eprintln!("Making {clicks} clicks");
        let (mut labels, mut chunks, mut random) = (HashMap::new(), Vec::new(), Rng::with_seed(4));
        let mut kinds = kinds(&mut labels)?;
        let popularity = Ranked::new(vec![(); links], 1.0);
        let mut links =
            vec![LinkRow { counters: Counters::none(), sealed: 0, tail: Vec::new() }; links];
        let start = minute(Timestamp::now()) - YEAR;
        for n in 0..u64::from(clicks) {
            let (kind, index) = (random.usize(..kinds.len()), popularity.draw_index(&mut random));
            let (fact, link) = (&mut kinds[kind], &mut links[index]);
            fact.minute = start + (n * u64::from(YEAR) / u64::from(clicks)) as Minute;
            fact.person = fact.person.map(|_| random.u32(..).to_le_bytes());
            fact.append_to(&mut link.tail);
            for chunk in seal(&mut link.tail, &mut link.sealed)? {
                link.counters.add(&chunk.facts)?;
                chunks.push((index, chunk));
            }
        }
        links.iter_mut().try_for_each(|link| link.counters.add(&link.tail))?;
        Ok(Self { labels, links, chunks })
    }
}

fn kinds(labels: &mut HashMap<String, Label>) -> Result<Vec<Fact>> {
    let (audience, mut facts) = (Audience::new(), Vec::new());
    for click in traffic::clicks(&audience, vec![link_ref("a", None)], KINDS, Timestamp::now(), 1) {
        let mut fact = Fact::default();
        fact.set(&click, |_, text| {
            let next = labels.len() as Label + 1;
            anyhow::Ok(*labels.entry(text.into()).or_insert(next))
        })?;
        facts.push(fact);
    }
    Ok(facts)
}
