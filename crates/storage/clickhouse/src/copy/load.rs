//! Turns another store's facts into clicks, and counts them in steps.

use compact_str::CompactString;
use foldhash::HashMap;
use hopwell_click_format::{
    Label, chunks,
    export::{ClickSource, LinkClicks},
    facts::{self, Fact},
};
use hopwell_core::{
    BatchId, Click, Traits, Visitor,
    ports::{StoreError, StoreResult},
    tally::minute,
};
use jiff::Timestamp;

use crate::{
    WRITE,
    db::within,
    inbox::{InboxRow, batch_key},
    referrers,
    steps::Writer,
};

const CLICKS_IN_A_STEP: usize = 100_000;
const ROWS_AT_ONCE: usize = 2_000;
const CHUNKS_AT_ONCE: usize = 64;

pub(super) struct Load<'a> {
    source: &'a dyn ClickSource,
    writer: Writer,
    labels: HashMap<Label, CompactString>,
    last_label: Option<Label>,
    clicks: Vec<Click>,
    ordinals: Vec<u64>,
    sent: u64,
}

struct Link<'a> {
    row: &'a LinkClicks,
    tail: Vec<Fact>,
    /// Added to a position, this gives the click's ordinal. Ordinals count back from the link's
    /// lifetime total, since a purge of the tail frees its positions for later clicks.
    offset: u64,
    through: u64,
}

impl<'a> Load<'a> {
    pub async fn new(source: &'a dyn ClickSource, writer: Writer) -> StoreResult<Self> {
        // This finishes the last step of a copy that was killed.
        within(WRITE, writer.drain()).await?;
        let (labels, clicks, ordinals) = Default::default();
        Ok(Self { source, writer, labels, last_label: None, clicks, ordinals, sent: 0 })
    }

    /// Adds each link's facts after the given ordinal, in order, and returns how many it added.
    pub async fn links(&mut self, rows: &[(&LinkClicks, u64)]) -> StoreResult<u64> {
        self.read_new_labels().await?;
        let mut links = HashMap::default();
        for &(row, through) in rows {
            let (tail, totals) = (facts::from_bytes(&row.tail)?, row.counters.totals);
            let positions = row.sealed + tail.len() as u64;
            let offset = (totals.people - row.imported + totals.bots).saturating_sub(positions) + 1;
            links.insert(row.link.id, Link { row, tail, offset, through });
        }
        let ids = rows.iter().map(|(row, _)| row.link.id);
        let with_chunks: Vec<_> =
            ids.filter(|id| links[id].lacks_some_before(links[id].row.sealed)).collect();
        let mut after = None;
        while let page @ [.., last] =
            &self.source.headers(&with_chunks, after, ROWS_AT_ONCE).await?[..]
        {
            let keys = page.iter().map(|header| header.key).filter(|key| {
                let link = &links[&key.link];
                let is_chunk = key.level.is_none() && link.row.has(*key);
                is_chunk && link.lacks_some_before(key.position + chunks::MAX_FACTS)
            });
            for keys in keys.collect::<Vec<_>>().chunks(CHUNKS_AT_ONCE) {
                for block in self.source.blocks(keys).await? {
                    let (key, facts) = (block.header.key, facts::from_bytes(&block.bytes)?);
                    self.add(&links[&key.link], key.position, &facts).await?;
                }
            }
            after = Some(last.key);
        }
        for link in links.values() {
            self.add(link, link.row.sealed, &link.tail).await?;
        }
        self.send().await.map(|()| std::mem::take(&mut self.sent))
    }

    /// Call this after reading the links, so that every label in their facts is known.
    async fn read_new_labels(&mut self) -> StoreResult<()> {
        while let page @ [.., (last, _)] =
            &self.source.labels(self.last_label, ROWS_AT_ONCE).await?[..]
        {
            self.labels.extend(page.iter().map(|(label, text)| (*label, text.into())));
            // As in the source, any label's text counts as a referrer that has been seen.
            let texts: Vec<_> = page.iter().map(|(_, text)| text.as_str()).collect();
            referrers::remember(&self.writer.db, &texts).await?;
            self.last_label = Some(*last);
        }
        Ok(())
    }

    async fn add(&mut self, link: &Link<'_>, position: u64, facts: &[Fact]) -> StoreResult<()> {
        let numbered = facts.iter().zip(position + link.offset..);
        for (fact, ordinal) in numbered.filter(|&(_, ordinal)| ordinal > link.through) {
            self.clicks.push(self.click(link.row, fact)?);
            self.ordinals.push(ordinal);
        }
        if self.clicks.len() >= CLICKS_IN_A_STEP { self.send().await } else { Ok(()) }
    }

    fn click(&self, row: &LinkClicks, fact: &Fact) -> StoreResult<Click> {
        let damaged = |what: &str| StoreError::Damaged(what.into());
        let mut traits = Traits::default();
        for (number, label) in fact.labels() {
            let text = self.labels.get(&label).ok_or_else(|| damaged("a label is missing"))?;
            traits.value_mut(number).clone_from(text);
        }
        let at = Timestamp::from_second(i64::from(fact.minute) * 60);
        Ok(Click {
            link: row.link.clone(),
            at: at.map_err(|_| damaged("a minute is out of range"))?,
            visitor: fact.person.map_or(Visitor::Bot, |it| Visitor::Person(u32::from_le_bytes(it))),
            traits,
        })
    }

    async fn send(&mut self) -> StoreResult<()> {
        if !self.clicks.is_empty() {
            let key = batch_key(minute(Timestamp::now()), BatchId::generate());
            let ordinals = std::mem::take(&mut self.ordinals);
            let inbox_row = InboxRow::new(key, &self.clicks, self.writer.db.dimensions)
                .of_copy(self.writer.id, ordinals);
            within(WRITE, self.writer.count(vec![inbox_row])).await?;
            self.sent += self.clicks.drain(..).len() as u64;
        }
        Ok(())
    }
}

impl Link<'_> {
    fn lacks_some_before(&self, position: u64) -> bool {
        position > 0 && position - 1 + self.offset > self.through
    }
}
