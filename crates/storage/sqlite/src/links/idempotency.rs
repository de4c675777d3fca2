use hopwell_core::{
    LinkId,
    ports::{Claim, IdempotencyKey, IdempotencyRecord, Reservation},
};
use jiff::Timestamp;
use rusqlite::{Connection, Result, Row, params};

use crate::columns::{Statements, link_key, timestamp};

pub(super) fn get(
    db: &Connection,
    key: &IdempotencyKey,
    now: Timestamp,
) -> Result<Option<IdempotencyRecord>> {
    db.first(
        "SELECT body_hash, lapses_at, link_id, domain, code FROM idempotency_records
         WHERE caller = ? AND key = ? AND lapses_at > ?",
        params![key.caller.to_bytes(), key.key, now.as_microsecond()],
        record,
    )
}

pub(super) fn record(row: &Row) -> Result<IdempotencyRecord> {
    let reservation = match row.get::<_, Option<_>>(2)? {
        Some(id) => Some(Reservation { id: LinkId::from_bytes(id), key: link_key(row, 3)? }),
        None => None,
    };
    Ok(IdempotencyRecord {
        body_hash: row.get(0)?,
        reservation,
        lapses_at: timestamp(row.get(1)?)?,
    })
}

pub(super) fn put(
    db: &Connection,
    Claim { key, record, replacing }: Claim,
    now: Timestamp,
) -> Result<IdempotencyRecord> {
    if let Some(present) = get(db, &key, now)?
        && present.reservation.as_ref().is_none_or(|reserved| Some(reserved.id) != replacing)
    {
        return Ok(present);
    }
    let reserved = record.reservation.as_ref();
    db.run(
        "REPLACE INTO idempotency_records (caller, key, body_hash, lapses_at, link_id, domain, code)
         VALUES (?, ?, ?, ?, ?, ?, ?)",
        params![
            key.caller.to_bytes(),
            key.key,
            record.body_hash,
            record.lapses_at.as_microsecond(),
            reserved.map(|reserved| reserved.id.to_bytes()),
            reserved.map(|reserved| reserved.key.domain.as_stored()),
            reserved.map(|reserved| reserved.key.code.as_str()),
        ],
    )?;
    Ok(record)
}

pub(super) fn any_lapsed(db: &Connection, now: Timestamp) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM idempotency_records WHERE lapses_at <= ?")?
        .exists([now.as_microsecond()])
}

pub(super) fn purge(db: &Connection, now: Timestamp, limit: usize) -> Result<usize> {
    db.run(
        "DELETE FROM idempotency_records
         WHERE rowid IN (SELECT rowid FROM idempotency_records WHERE lapses_at <= ? LIMIT ?)",
        params![now.as_microsecond(), limit],
    )
}
