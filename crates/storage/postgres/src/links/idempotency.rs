use crate::pool::{Columns, Connection, Params, Pool, Row, clamped, column, damaged};
use hopwell_core::{
    LinkId,
    ports::{Claim, IdempotencyKey, IdempotencyRecord, Reservation, StoreResult},
};
use jiff::Timestamp;

use super::rounds::rounds;

const GET: &str = "
    SELECT body_hash, lapses_at, link_id, domain, code, n - 1
    FROM unnest($1::bytea[], $2::text[]) WITH ORDINALITY AS wanted(c, k, n),
    LATERAL (SELECT * FROM idempotency_records WHERE caller = c AND key = k LIMIT 1) AS found";

/// This also locks each existing record that it leaves unchanged.
const PUT: &str = "
    INSERT INTO idempotency_records AS present
    SELECT * FROM unnest($1::bytea[], $2::text[], $3::bytea[], $4::bigint[], $5::text[], $6::text[],
                         $7::bytea[])
    ON CONFLICT (caller, key) DO UPDATE
    SET body_hash = excluded.body_hash, lapses_at = excluded.lapses_at, domain = excluded.domain,
        code = excluded.code, link_id = excluded.link_id
    WHERE present.lapses_at <= $9 OR (present.caller, present.key, present.link_id) IN (
        SELECT * FROM unnest($1, $2, $8::bytea[]) AS claim(caller, key, replacing)
        WHERE replacing IS NOT NULL
    )";

/// Returns the record for each key, even if it has expired.
pub(super) async fn get(
    connection: &Connection,
    keys: &[&IdempotencyKey],
) -> StoreResult<Vec<Option<IdempotencyRecord>>> {
    let callers = column(keys, |key| key.caller.to_bytes());
    let mut records = vec![None; keys.len()];
    for row in connection.query(GET, &[&callers, &column(keys, |key| &key.key)]).await? {
        records[row.number::<usize>(5)?] = Some(record(&row)?);
    }
    Ok(records)
}

pub(super) fn record(row: &Row) -> StoreResult<IdempotencyRecord> {
    let reservation = match row.at::<Option<&[u8]>>(2)? {
        Some(_) => {
            Some(Reservation { id: LinkId::from_bytes(row.bytes(2)?), key: row.link_key(3)? })
        }
        None => None,
    };
    Ok(IdempotencyRecord { body_hash: row.bytes(0)?, reservation, lapses_at: row.time(1)? })
}

pub(super) async fn put_all(
    pool: &Pool,
    claims: &[Claim],
    now: Timestamp,
) -> StoreResult<Vec<IdempotencyRecord>> {
    let mut in_force = vec![None; claims.len()];
    for round in rounds(claims, |claim| (claim.key.caller, &claim.key.key)) {
        let records = put(pool, &column(&round, |&at| &claims[at]), now).await?;
        round.into_iter().zip(records).for_each(|(at, record)| in_force[at] = record);
    }
    Option::from_iter(in_force).ok_or_else(|| damaged("an idempotency record was not kept"))
}

async fn put(
    pool: &Pool,
    claims: &[&Claim],
    now: Timestamp,
) -> StoreResult<Vec<Option<IdempotencyRecord>>> {
    let reserved = column(claims, |claim| claim.record.reservation.as_ref());
    let params: Params = &[
        &column(claims, |claim| claim.key.caller.to_bytes()),
        &column(claims, |claim| &claim.key.key),
        &column(claims, |claim| &claim.record.body_hash[..]),
        &column(claims, |claim| claim.record.lapses_at.as_microsecond()),
        &column(&reserved, |reserved| reserved.map(|it| it.key.domain.as_stored())),
        &column(&reserved, |reserved| reserved.map(|it| it.key.code.as_str())),
        &column(&reserved, |reserved| reserved.map(|it| it.id.to_bytes())),
        &column(claims, |claim| claim.replacing.map(|id| id.to_bytes())),
        &now.as_microsecond(),
    ];
    let transaction = pool.begin().await?;
    let in_force = match transaction.execute(PUT, params).await? == claims.len() as u64 {
        true => column(claims, |claim| Some(claim.record.clone())),
        false => get(&transaction, &column(claims, |claim| &claim.key)).await?,
    };
    transaction.commit().await?;
    Ok(in_force)
}

pub(super) async fn purge(pool: &Pool, now: Timestamp, limit: usize) -> StoreResult<usize> {
    // Locked records are skipped: they are being replaced, and waiting for one could deadlock.
    let sql = "DELETE FROM idempotency_records WHERE ctid = ANY(ARRAY(
                   SELECT ctid FROM idempotency_records WHERE lapses_at <= $1
                   ORDER BY lapses_at LIMIT $2 FOR UPDATE SKIP LOCKED))";
    Ok(pool.execute(sql, &[&now.as_microsecond(), &clamped(limit)]).await? as usize)
}
