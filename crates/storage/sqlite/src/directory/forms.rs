use async_trait::async_trait;
use hopwell_core::ports::{FormContent, FormId, SentForm, SentForms, StoreResult, Write};
use jiff::Timestamp;
use rusqlite::{Result, Row, params};

use super::SqliteDirectory;
use crate::columns::{Statements, timestamp};

#[async_trait]
impl SentForms for SqliteDirectory {
    async fn claim_form(
        &self,
        id: FormId,
        sender: [u8; 16],
        now: Timestamp,
        max: usize,
    ) -> StoreResult<Write> {
        let add = "INSERT OR IGNORE INTO sent_forms (id, sender, sent_at) VALUES (?, ?, ?)";
        let trim = "DELETE FROM sent_forms WHERE rowid IN (
                        SELECT rowid FROM sent_forms WHERE sender = ? AND id <> ?
                        ORDER BY sent_at DESC, rowid DESC LIMIT -1 OFFSET ?)";
        let claim = self.0.write(move |db| {
            let added = db.run(add, params![id.0, sender, now.as_microsecond()])?;
            db.run(trim, params![sender, id.0, max.saturating_sub(1)])?;
            Ok(Write::applied_if(added == 1))
        });
        claim.await
    }

    async fn sent_form(&self, id: FormId) -> StoreResult<Option<SentForm>> {
        let sql = "SELECT sent_at, expires_at, content FROM sent_forms WHERE id = ?";
        self.0.lookups.read(move |db| db.first(sql, [id.0], sent_form)).await
    }

    async fn set_form_content(&self, id: FormId, content: FormContent) -> StoreResult<()> {
        let sql = "UPDATE sent_forms SET expires_at = ?, content = ? WHERE id = ?";
        let expires_at = content.expires_at.as_microsecond();
        self.0
            .write(move |db| db.run(sql, params![expires_at, content.bytes, id.0]).map(drop))
            .await
    }

    async fn remove_form(&self, id: FormId) -> StoreResult<()> {
        self.0
            .write(move |db| db.run("DELETE FROM sent_forms WHERE id = ?", [id.0]).map(drop))
            .await
    }

    async fn sweep_forms(&self, now: Timestamp, cutoff: Timestamp) -> StoreResult<()> {
        let empty = "UPDATE sent_forms SET content = x'' WHERE expires_at <= ? AND content <> x''";
        let sweep = self.0.write(move |db| {
            db.run("DELETE FROM sent_forms WHERE sent_at <= ?", [cutoff.as_microsecond()])?;
            db.run(empty, [now.as_microsecond()]).map(drop)
        });
        sweep.await
    }
}

fn sent_form(row: &Row) -> Result<SentForm> {
    let expires_at = row.get::<_, Option<i64>>(1)?.map(timestamp).transpose()?;
    let content = row.get::<_, Option<Vec<u8>>>(2)?.zip(expires_at);
    Ok(SentForm {
        sent_at: timestamp(row.get(0)?)?,
        content: content.map(|(bytes, expires_at)| FormContent { bytes, expires_at }),
    })
}
