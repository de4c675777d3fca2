//! Numbers for the texts that clicks have in common, such as `GB` or `Firefox`.

use compact_str::CompactString;
use foldhash::HashMap;
use hopwell_core::{
    Click, Dimension, LinkId, Traits,
    tally::{Minute, minute},
};
use hopwell_rollups::{Label, NEW_REFERRERS_PER_LINK_AND_HOUR};
use rusqlite::{Connection, Result};

use crate::columns::{Statements, damaged};

const MOST_CACHED: usize = 50_000;

#[derive(Default)]
pub(super) struct Labels {
    cached: HashMap<CompactString, Label>,
    hour: Minute,
    new_referrers: HashMap<LinkId, u32>,
}

impl Labels {
    /// Adds those that are new.
    pub fn of(&mut self, db: &Connection, click: &Click) -> Result<[Label; Dimension::COUNT]> {
        let mut labels = [0; Dimension::COUNT];
        for (label, dimension) in labels.iter_mut().zip(Dimension::ALL) {
            let text = click.traits[dimension].as_str();
            *label = match self.find(db, text)? {
                Some(label) => label,
                None if dimension != Dimension::Referrer || self.admits_referrer(click) => {
                    add(db, text)?
                }
                None => self.find(db, Traits::OTHER)?.map_or_else(|| add(db, Traits::OTHER), Ok)?,
            };
        }
        Ok(labels)
    }

    fn find(&mut self, db: &Connection, text: &str) -> Result<Option<Label>> {
        if let Some(&label) = self.cached.get(text) {
            return Ok(Some(label));
        }
        let sql = "SELECT number FROM labels WHERE text = ?1 COLLATE NOCASE AND text = ?1";
        let label = db.first(sql, [text], |row| row.get(0))?;
        if self.cached.len() == MOST_CACHED {
            self.cached.clear();
        }
        self.cached.extend(label.map(|label| (text.into(), label)));
        Ok(label)
    }

    fn admits_referrer(&mut self, click: &Click) -> bool {
        let hour = minute(click.at) / 60;
        if hour > self.hour || self.new_referrers.len() == MOST_CACHED {
            self.hour = hour;
            self.new_referrers.clear();
        }
        let count = self.new_referrers.entry(click.link.id).or_default();
        *count = count.saturating_add(1);
        *count <= NEW_REFERRERS_PER_LINK_AND_HOUR
    }
}

fn add(db: &Connection, text: &str) -> Result<Label> {
    db.run("INSERT INTO labels (text) VALUES (?)", [text])?;
    db.last_insert_rowid().try_into().map_err(damaged)
}

/// The labels of a text in any letter case.
pub(super) fn matching(db: &Connection, text: &str) -> Result<Vec<Label>> {
    db.all("SELECT number FROM labels WHERE text = ? COLLATE NOCASE", [text], |row| row.get(0))
}

pub(super) fn text(db: &Connection, label: Label) -> Result<String> {
    let text = db.first("SELECT text FROM labels WHERE number = ?", [label], |row| row.get(0))?;
    text.ok_or_else(|| damaged("a label is missing"))
}
