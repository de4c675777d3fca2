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
    /// Passes a fact for each click to `take`, and stores any new labels.
    pub fn each_fact(
        &mut self,
        db: &Connection,
        clicks: &[Click],
        mut take: impl FnMut(&Fact),
    ) -> Result<()> {
        let markings = db.first("SELECT markings FROM upkeep", [], |row| row.get(0))?;
        let markings = markings.unwrap_or_default();
        if std::mem::replace(&mut self.markings, markings) != markings {
            self.cached.clear();
        }
        let (mut fact, mut admitted) = (Fact::default(), None);
        for (index, click) in clicks.iter().enumerate() {
            fact.set(click, |number, text| {
                if let Some(label) = self.find(db, text)? {
                    return Ok(label);
                }
                // Most batches have no new referrer, and need no second pass over their clicks.
                if Dimension::is_open(number) && admitted.is_none() {
                    admitted = Some(self.admit_referrers(db, &clicks[index..])?);
                }
                if !Dimension::is_open(number) || admitted.iter().any(|it| it.contains(text)) {
                    return add(db, text);
                }
                self.find(db, Traits::OTHER)?.map_or_else(|| add(db, Traits::OTHER), Ok)
            })?;
            take(&fact);
        }
        Ok(())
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

    #[inline]
    fn find(&mut self, db: &Connection, text: &str) -> Result<Option<Label>> {
        match self.cached.get(text) {
            Some(&label) => Ok(Some(label)),
            None => self.load(db, text),
        }
    }

    #[cold]
    fn load(&mut self, db: &Connection, text: &str) -> Result<Option<Label>> {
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
