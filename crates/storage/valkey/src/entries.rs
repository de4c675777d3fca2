//! Cached values. Each is stored as `hw`, a format byte, the rank as a big-endian `u64`, and the
//! value.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use hopwell_core::ports::{StoreError, StoreResult, Write};
use redis::Value;

use crate::{
    failure::{newer_format, unexpected_response},
    manager::ConnectionManager,
    script::Script,
};

const FORMAT: u8 = 1;
/// The server refuses a lifetime that overflows its clock.
const MAX_LIFETIME: Duration = Duration::from_secs(1_000_000_000);

static SET_IF_NEWER: LazyLock<Script> =
    LazyLock::new(|| Script::new(include_str!("../scripts/set_if_newer.lua")));

pub(crate) async fn get(
    manager: &Arc<ConnectionManager>,
    name: &str,
) -> StoreResult<Option<Vec<u8>>> {
    match manager.send(redis::Cmd::get(key(name))).await? {
        Value::Nil => Ok(None),
        Value::BulkString(entry) => value_of(&entry).map(|value| Some(value.into())),
        _ => Err(unexpected_response()),
    }
}

pub(crate) async fn set_if_newer(
    manager: &Arc<ConnectionManager>,
    name: &str,
    rank: u64,
    value: &[u8],
    lifetime: Duration,
) -> StoreResult<Write> {
    let entry = [&[b'h', b'w', FORMAT][..], &rank.to_be_bytes(), value].concat();
    let milliseconds = lifetime.min(MAX_LIFETIME).as_millis().max(1) as u64;
    let keys = [key(name)];
    let answer = SET_IF_NEWER.run(manager, &keys, |command| {
        command.arg(&entry).arg(milliseconds);
    });
    match answer.await? {
        Value::Int(stored) => Ok(Write::applied_if(stored == 1)),
        _ => Err(unexpected_response()),
    }
}

/// The empty hash tag makes a cluster hash the whole key, even if the name contains braces.
fn key(name: &str) -> String {
    format!("hopwell:{{}}:{name}")
}

fn value_of(entry: &[u8]) -> StoreResult<&[u8]> {
    let value = match entry {
        [b'h', b'w', FORMAT, ranked @ ..] => ranked.get(size_of::<u64>()..),
        [b'h', b'w', format, ..] if *format > FORMAT => return Err(newer_format()),
        _ => None,
    };
    value.ok_or_else(|| StoreError::Damaged("an entry of the shared cache is malformed".into()))
}
