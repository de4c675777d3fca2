//! Numbers for the texts that clicks have in common, such as `GB` or `Firefox`.

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use hopwell_click_format::{
    Filter, Label,
    facts::Fact,
    referrers::{Admitted, ReferrerGate},
};
use hopwell_core::{Click, Dimension, Traits, tally::Filters};
use rusqlite::{Connection, Result};

use crate::columns::{Statements, damaged};

const MAX_CACHED: usize = 50_000;

#[derive(Default)]
pub(super) struct Labels {
    cached: HashMap<CompactString, Label>,
    /// The number of sweeps' markings when the cache was filled. A label marked since then may soon
    /// be erased.
    markings: i64,
    gate: ReferrerGate,
    admitted: Admitted,
}

impl Labels {
    /// Returns a fact for each click, and stores any new labels.
    pub fn facts_of(&mut self, db: &Connection, clicks: &[Click]) -> Result<Vec<Fact>> {
        let markings = db.first("SELECT markings FROM upkeep", [], |row| row.get(0))?;
        let markings = markings.unwrap_or_default();
        if std::mem::replace(&mut self.markings, markings) != markings {
            self.cached.clear();
        }
        let admitted = self.admit_referrers(db, clicks)?;
        let mut label = |number, text| match self.find(db, text)? {
            Some(label) => Ok(label),
            None if !Dimension::is_open(number) || admitted.contains(text) => add(db, text),
            None => self.find(db, Traits::OTHER)?.map_or_else(|| add(db, Traits::OTHER), Ok),
        };
        let mut facts = Vec::with_capacity(clicks.len());
        for click in clicks {
            facts.push(Fact::of(click, &mut label)?);
        }
        Ok(facts)
    }

    fn admit_referrers<'a>(
        &mut self,
        db: &Connection,
        clicks: &'a [Click],
    ) -> Result<HashSet<&'a str>> {
        let mut new = Vec::new();
        for click in clicks {
            for text in click.traits.open_values() {
                if self.find(db, text)?.is_none() {
                    new.push((click, text));
                }
            }
        }
        if self.admitted.len() >= MAX_CACHED {
            self.admitted.clear();
        }
        Ok(self.gate.admit(&new, &mut self.admitted))
    }

    fn find(&mut self, db: &Connection, text: &str) -> Result<Option<Label>> {
        if let Some(&label) = self.cached.get(text) {
            return Ok(Some(label));
        }
        let sql = "SELECT number, unused_in IS NOT NULL FROM labels
                   WHERE text = ?1 COLLATE NOCASE AND text = ?1";
        let Some((label, is_marked)) = db.first(sql, [text], |row| row.try_into())? else {
            return Ok(None);
        };
        if is_marked {
            db.run("UPDATE labels SET unused_in = NULL WHERE number = ?", [label])?;
        }
        if self.cached.len() == MAX_CACHED {
            self.cached.clear();
        }
        self.cached.insert(text.into(), label);
        Ok(Some(label))
    }
}

fn add(db: &Connection, text: &str) -> Result<Label> {
    db.run("INSERT INTO labels (text) VALUES (?)", [text])?;
    db.last_insert_rowid().try_into().map_err(damaged)
}

pub(super) fn filters(db: &Connection, filters: &Filters) -> Result<Vec<Filter>> {
    let sql = "SELECT number FROM labels WHERE text = ? COLLATE NOCASE";
    let filter = |(dimension, values): &(Dimension, Vec<String>)| {
        let labels = values.iter().map(|value| db.all(sql, [value], |row| row.get(0)));
        Ok(Filter::new(*dimension, values, labels.collect::<Result<Vec<_>>>()?.concat()))
    };
    filters.iter().map(filter).collect()
}

/// Returns the label of a text in exactly its letter case.
pub(super) fn exactly(db: &Connection, text: &str) -> Result<Option<Label>> {
    let sql = "SELECT number FROM labels WHERE text = ?1 COLLATE NOCASE AND text = ?1";
    db.first(sql, [text], |row| row.get(0))
}

pub(super) fn text(db: &Connection, label: Label) -> Result<String> {
    let text = db.first("SELECT text FROM labels WHERE number = ?", [label], |row| row.get(0))?;
    text.ok_or_else(|| damaged("a label is missing"))
}
