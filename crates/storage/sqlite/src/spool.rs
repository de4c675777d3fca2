//! What waits for analytics, in a file that does not share its faults.

use std::sync::Arc;

use async_trait::async_trait;
use hopwell_core::{
    BatchId, Click, ClickBatch, Code, Dimension, Domain, LinkId, LinkKey, LinkRef, Traits, UserId,
    Visitor,
    ports::{AnalyticsTask, Spool, Spooled, StoreResult},
};
use rusqlite::Result;
use serde::{Deserialize, Serialize};

use crate::{
    columns::{Statements, encode, link_key, timestamp},
    database::Database,
};

pub(crate) struct SqliteSpool(pub Database);

/// In postcard's encoding, with times in microseconds. It is a stored format.
#[derive(Serialize, Deserialize)]
struct StoredBatch<'a> {
    id: [u8; 16],
    made_at: i64,
    #[serde(borrow)]
    clicks: Vec<StoredClick<'a>>,
}

#[derive(Serialize, Deserialize)]
struct StoredClick<'a> {
    link: [u8; 16],
    domain: &'a str,
    code: &'a str,
    owner: Option<[u8; 16]>,
    at: i64,
    person: Option<u32>,
    traits: [&'a str; Dimension::COUNT],
}

#[async_trait]
impl Spool for SqliteSpool {
    async fn push(&self, batch: Arc<ClickBatch>, most_bytes: u64) -> StoreResult<bool> {
        let push = self.0.write(move |db| {
            let content = to_bytes(&batch)?;
            let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
            let used: u64 = db.query_one(sql, [], |row| row.get(0))?;
            let fits = used + content.len() as u64 <= most_bytes;
            if fits {
                db.run("INSERT INTO batches VALUES (NULL, ?, ?)", (batch.clicks.len(), content))?;
            }
            Ok(fits)
        });
        push.await
    }

    async fn oldest(&self) -> StoreResult<Option<Spooled>> {
        let read = self.0.lookups.read(|db| {
            db.first("SELECT number, clicks, content FROM batches ORDER BY 1 LIMIT 1", [], |row| {
                let batch = from_bytes(row.get_ref(2)?.as_blob()?);
                Ok(Spooled { number: row.get(0)?, clicks: row.get(1)?, batch })
            })
        });
        read.await
    }

    async fn remove(&self, number: i64) -> StoreResult<()> {
        self.0.write(move |db| db.run("DELETE FROM batches WHERE number = ?", [number])).await?;
        Ok(())
    }

    async fn clicks(&self) -> StoreResult<u64> {
        let sql = "SELECT coalesce(sum(clicks), 0) FROM batches";
        self.0.lookups.read(move |db| db.query_one(sql, [], |row| row.get(0))).await
    }

    async fn push_chore(&self, chore: AnalyticsTask) -> StoreResult<i64> {
        let (subject, heir, key) = match chore {
            AnalyticsTask::Forget(link, key) => (link.to_bytes(), None, key),
            AnalyticsTask::Reassign { from, to } => (from.to_bytes(), Some(to.to_bytes()), None),
        };
        let push = self.0.write(move |db| {
            let (domain, code) =
                key.as_ref().map(|key| (key.domain.as_stored(), key.code.as_str())).unzip();
            db.run("INSERT INTO chores VALUES (NULL, ?, ?, ?, ?)", (subject, heir, domain, code))?;
            Ok(db.last_insert_rowid())
        });
        push.await
    }

    async fn chores(&self, through: i64, limit: usize) -> StoreResult<Vec<(i64, AnalyticsTask)>> {
        let sql = "SELECT number, subject, heir, code IS NOT NULL, domain, code FROM chores
                   WHERE number <= ? ORDER BY 1 LIMIT ?";
        let read = self.0.lookups.read(move |db| {
            db.all(sql, (through, limit), |row| {
                let (number, subject, heir, has_key): (_, _, Option<_>, bool) = row.try_into()?;
                let key = has_key.then(|| link_key(row, 4)).transpose()?;
                let chore = match heir.map(UserId::from_bytes) {
                    None => AnalyticsTask::Forget(LinkId::from_bytes(subject), key),
                    Some(to) => AnalyticsTask::Reassign { from: UserId::from_bytes(subject), to },
                };
                Ok((number, chore))
            })
        });
        read.await
    }

    async fn remove_chores(&self, through: i64) -> StoreResult<()> {
        self.0.write(move |db| db.run("DELETE FROM chores WHERE number <= ?", [through])).await?;
        Ok(())
    }

    async fn last_chore(&self) -> StoreResult<i64> {
        let sql = "SELECT coalesce(max(number), 0) FROM chores";
        self.0.lookups.read(move |db| db.query_one(sql, [], |row| row.get(0))).await
    }
}

fn to_bytes(batch: &ClickBatch) -> Result<Vec<u8>> {
    let clicks = batch.clicks.iter().map(|Click { link, at, visitor, traits }| StoredClick {
        link: link.id.to_bytes(),
        domain: link.key.domain.as_stored(),
        code: link.key.code.as_str(),
        owner: link.owner.map(UserId::to_bytes),
        at: at.as_microsecond(),
        person: if let Visitor::Person(hash) = *visitor { Some(hash) } else { None },
        traits: traits.0.each_ref().map(|value| value.as_str()),
    });
    let (id, made_at) = (batch.id.to_bytes(), batch.made_at.as_microsecond());
    encode(&StoredBatch { id, made_at, clicks: clicks.collect() }, Vec::new())
}

fn from_bytes(bytes: &[u8]) -> Option<ClickBatch> {
    let stored: StoredBatch = postcard::from_bytes(bytes).ok()?;
    let clicks = stored.clicks.into_iter().map(|click| {
        let key = LinkKey {
            domain: Domain::from_stored(click.domain),
            code: Code::from_stored(click.code),
        };
        let (id, owner) = (LinkId::from_bytes(click.link), click.owner.map(UserId::from_bytes));
        Some(Click {
            link: LinkRef { id, key, owner },
            at: timestamp(click.at).ok()?,
            visitor: click.person.map_or(Visitor::Bot, Visitor::Person),
            traits: Traits(click.traits.map(Into::into)),
        })
    });
    Some(ClickBatch {
        id: BatchId::from_bytes(stored.id),
        made_at: timestamp(stored.made_at).ok()?,
        clicks: clicks.collect::<Option<_>>()?,
    })
}

#[cfg(test)]
mod tests;
