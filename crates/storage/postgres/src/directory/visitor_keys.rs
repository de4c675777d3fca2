//! The daily keys of the visitors' hash.

use crate::pool::{Columns, Pool, all, column};
use hopwell_core::ports::{StoreResult, VisitorKey};

pub(super) async fn keep_only(
    pool: &Pool,
    candidates: &[VisitorKey],
) -> StoreResult<Vec<VisitorKey>> {
    let days = column(candidates, |key| i64::from(key.day));
    let db = pool.get().await?;
    let add = "INSERT INTO visitor_keys SELECT * FROM unnest($1::bigint[], $2::bytea[]) ORDER BY 1
               ON CONFLICT DO NOTHING";
    db.execute(add, &[&days, &column(candidates, |key| key.value)]).await?;
    if db.execute("DELETE FROM visitor_keys WHERE day <> ALL($1)", &[&days]).await? > 0 {
        // A deleted row stays in the table's file until that is written anew.
        db.batch("VACUUM (FULL, SKIP_LOCKED) visitor_keys").await?;
    }
    let select = "SELECT day, value FROM visitor_keys WHERE day = ANY($1) ORDER BY day";
    all(db.query(select, &[&days]).await?, |row| {
        Ok(VisitorKey { day: row.number(0)?, value: row.bytes(1)? })
    })
}
