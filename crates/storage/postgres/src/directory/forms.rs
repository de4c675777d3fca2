//! Statements on several forms pass over those that are locked, so that two cannot deadlock.

use crate::pool::{Columns, Params, Row, clamped};
use async_trait::async_trait;
use hopwell_core::ports::{FormContent, FormId, SentForm, SentForms, StoreResult, Write};
use jiff::Timestamp;

use super::PostgresDirectory;
use crate::columns::Values;

const CLAIM: &str = "
    WITH trimmed AS (
        DELETE FROM sent_forms WHERE id = ANY(ARRAY(
            SELECT id FROM sent_forms WHERE sender = $2 AND id <> $1
            ORDER BY sent_at DESC OFFSET $4 FOR UPDATE SKIP LOCKED
        ))
    )
    INSERT INTO sent_forms VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";

const REMOVE_OLD: &str = "
    DELETE FROM sent_forms WHERE id = ANY(ARRAY(
        SELECT id FROM sent_forms WHERE sent_at <= $1 FOR UPDATE SKIP LOCKED
    ))";

const EMPTY_EXPIRED: &str = "
    UPDATE sent_forms SET content = '' WHERE id = ANY(ARRAY(
        SELECT id FROM sent_forms WHERE expires_at <= $1 AND content <> '' FOR UPDATE SKIP LOCKED
    ))";

#[async_trait]
impl SentForms for PostgresDirectory {
    async fn claim_form(
        &self,
        id: FormId,
        sender: [u8; 16],
        now: Timestamp,
        max: usize,
    ) -> StoreResult<Write> {
        let params: Params =
            &[&id.0, &sender, &now.as_microsecond(), &clamped(max.saturating_sub(1))];
        Ok(Write::applied_if(self.0.writes.execute(CLAIM, params).await? == 1))
    }

    async fn sent_form(&self, id: FormId) -> StoreResult<Option<SentForm>> {
        let sql = "SELECT sent_at, expires_at, content FROM sent_forms WHERE id = $1";
        self.0.lookups.query_opt(sql, &[&id.0]).await?.as_ref().map(sent_form).transpose()
    }

    async fn set_form_content(&self, id: FormId, content: FormContent) -> StoreResult<()> {
        let sql = "UPDATE sent_forms SET expires_at = $2, content = $3 WHERE id = $1";
        let params: Params = &[&id.0, &content.expires_at.as_microsecond(), &content.bytes];
        self.0.writes.execute(sql, params).await.map(drop)
    }

    async fn remove_form(&self, id: FormId) -> StoreResult<()> {
        self.0.writes.execute("DELETE FROM sent_forms WHERE id = $1", &[&id.0]).await.map(drop)
    }

    async fn sweep_forms(&self, now: Timestamp, cutoff: Timestamp) -> StoreResult<()> {
        self.0.bulk.execute(REMOVE_OLD, &[&cutoff.as_microsecond()]).await?;
        self.0.bulk.execute(EMPTY_EXPIRED, &[&now.as_microsecond()]).await.map(drop)
    }
}

fn sent_form(row: &Row) -> StoreResult<SentForm> {
    let content = row.at::<Option<Vec<u8>>>(2)?.zip(row.optional(1, Row::time)?);
    Ok(SentForm {
        sent_at: row.time(0)?,
        content: content.map(|(bytes, expires_at)| FormContent { bytes, expires_at }),
    })
}
