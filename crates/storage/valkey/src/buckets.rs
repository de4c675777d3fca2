//! Token buckets for rate limits. They share one hash tag, so that a script can update any
//! together.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use hopwell_core::ports::{Bucket, Draw, Shortage, StoreResult};
use jiff::Timestamp;
use redis::{Cmd, FromRedisValue};

use crate::{failure::unexpected_response, manager::ConnectionManager, script::Script};

static DRAW: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("../scripts/draw.lua")));

pub(crate) async fn draw(
    manager: &Arc<ConnectionManager>,
    buckets: &[Bucket],
    draw: Draw,
    now: Timestamp,
) -> StoreResult<Result<(), Shortage>> {
    if buckets.is_empty() {
        return Ok(Ok(()));
    }
    let (action, tokens) = match draw {
        Draw::Take(cost) => ("take", cost),
        Draw::Debit(cost) => ("debit", cost),
        Draw::Refund => ("refund", 1),
    };
    let keys: Vec<_> =
        buckets.iter().map(|b| format!("hopwell:{{limits}}:{:016x}", b.key)).collect();
    let answer = DRAW.run(manager, &keys, |command| {
        add_span(command.arg(action), now.as_duration().try_into().unwrap_or_default());
        for bucket in buckets {
            add_span(command, bucket.rate.per_token().saturating_mul(tokens));
            add_span(command, bucket.rate.allowance());
        }
    });
    let debts =
        Vec::<(u64, u32)>::from_redis_value(answer.await?).map_err(|_| unexpected_response())?;
    let shortages = buckets.iter().zip(debts).enumerate().map(|(index, (bucket, owed))| Shortage {
        index,
        wait: bucket.rate.wait(Duration::new(owed.0, owed.1)),
    });
    Ok(shortages.max_by_key(|shortage| shortage.wait).map_or(Ok(()), Err))
}

fn add_span(command: &mut Cmd, span: Duration) {
    command.arg(span.as_secs()).arg(span.subsec_nanos());
}
