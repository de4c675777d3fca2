//! What every [`SharedCache`] must do. The cache need not be empty: each case has names of its own.
//!
//! A bucket may expire by the server's own clock, so no case relies on a debt of under a minute
//! being kept.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use futures_util::future::{join_all, try_join_all};
use hopwell_core::{
    Rate,
    ports::{Bucket, Draw, SharedCache, Shortage, Write},
};
use jiff::Timestamp;
use tokio::time::{sleep, timeout};

use crate::{engines::unique, samples::time};

#[macro_export]
macro_rules! shared_cache_suite {
    ($set_up:ident) => {
        $crate::suite!(
            shared_cache,
            $set_up,
            [
                any_bytes_come_back_under_any_name,
                only_a_higher_rank_keeps_a_value_out,
                the_highest_of_racing_ranks_stays,
                a_value_and_its_rank_expire,
                all_of_the_buckets_are_drawn_on_or_none,
                a_token_comes_back_on_the_nanosecond,
                racing_takes_get_exactly_the_tokens,
                clocks_that_differ_mint_no_tokens,
                random_draws_agree_with_a_model,
            ]
        );
    };
}

const HOUR: Duration = Duration::from_secs(3_600);
const NANOSECOND: Duration = Duration::from_nanos(1);

type Drawn = Result<(), Shortage>;

fn bucket(tokens: u32, hours: u64) -> Bucket {
    Bucket { key: RandomState::new().hash_one(0), rate: Rate::new(tokens, hours * 3_600) }
}

fn short(index: usize, wait: Duration) -> Drawn {
    Err(Shortage { index, wait })
}

async fn take(cache: &dyn SharedCache, buckets: &[Bucket], now: Timestamp) -> Drawn {
    cache.draw(buckets, Draw::Take(1), now).await.unwrap()
}

pub async fn any_bytes_come_back_under_any_name(cache: &dyn SharedCache) {
    let prefix = unique("suite");
    let large = (0..=255).cycle().take(100_000).collect();
    for (name, value) in [("", vec![]), ("a", vec![0]), ("A", large), ("{é} *\r\n", vec![255; 9])]
    {
        let name = format!("{prefix}{name}");
        assert_eq!(cache.get(&name).await, Ok(None));
        assert_eq!(cache.set_if_newer(&name, 0, &value, HOUR).await, Ok(Write::Applied));
        assert_eq!(cache.get(&name).await, Ok(Some(value)));
    }
}

pub async fn only_a_higher_rank_keeps_a_value_out(cache: &dyn SharedCache) {
    // Some are neighbours that a double cannot tell apart.
    let ranks = [0, 9, 10, 255, 256, 1 << 53, (1 << 53) + 1, 1 << 63, u64::MAX - 1, u64::MAX];
    for (old, new) in ranks.into_iter().flat_map(|old| ranks.map(|new| (old, new))) {
        let name = unique("suite");
        assert_eq!(cache.set_if_newer(&name, old, b"old", HOUR).await, Ok(Write::Applied));
        let write = cache.set_if_newer(&name, new, b"new", HOUR).await;
        assert_eq!(write, Ok(Write::applied_if(new >= old)), "{new} over {old}");
        assert_eq!(
            cache.get(&name).await.unwrap().unwrap(),
            if new >= old { b"new" } else { b"old" }
        );
    }
}

pub async fn the_highest_of_racing_ranks_stays(cache: &dyn SharedCache) {
    let name = &unique("suite");
    let set = async |rank: u8| cache.set_if_newer(name, rank.into(), &[rank], HOUR).await;
    try_join_all((0..64_u8).map(|n| set(n.wrapping_mul(37) % 64))).await.unwrap();
    assert_eq!(cache.get(name).await, Ok(Some(vec![63])));
}

pub async fn a_value_and_its_rank_expire(cache: &dyn SharedCache) {
    for lifetime in [Duration::ZERO, Duration::from_millis(50)] {
        let name = unique("suite");
        assert_eq!(cache.set_if_newer(&name, 1, b"a", Duration::MAX).await, Ok(Write::Applied));
        assert_eq!(cache.set_if_newer(&name, 2, b"b", lifetime).await, Ok(Write::Applied));
        let expiry = async {
            while cache.get(&name).await.unwrap().is_some() {
                sleep(Duration::from_millis(20)).await;
            }
        };
        timeout(Duration::from_secs(30), expiry).await.unwrap();
        assert_eq!(cache.set_if_newer(&name, 0, b"c", HOUR).await, Ok(Write::Applied));
    }
}

pub async fn all_of_the_buckets_are_drawn_on_or_none(cache: &dyn SharedCache) {
    let (wide, narrow) = (bucket(2, 1), bucket(1, 1));
    assert_eq!(take(cache, &[], time(0)).await, Ok(()));
    assert_eq!(take(cache, &[wide, narrow], time(0)).await, Ok(()));
    assert_eq!(take(cache, &[wide, narrow], time(0)).await, short(1, HOUR));
    assert_eq!(take(cache, &[wide], time(0)).await, Ok(()));
    assert_eq!(take(cache, &[narrow, wide], time(0)).await, short(0, HOUR));
    assert_eq!(cache.draw(&[wide, narrow], Draw::Refund, time(0)).await, Ok(Ok(())));
    assert_eq!(take(cache, &[wide, narrow], time(0)).await, Ok(()));
}

pub async fn a_token_comes_back_on_the_nanosecond(cache: &dyn SharedCache) {
    let one = [bucket(7, 24)];
    // Some forty years of debt, in which a double would lose the nanoseconds.
    assert_eq!(cache.draw(&one, Draw::Take(100_000), time(0)).await, Ok(Ok(())));
    let wait = one[0].rate.per_token() * 100_001 - 24 * HOUR;
    assert_eq!(take(cache, &one, time(0)).await, short(0, wait));
    assert_eq!(take(cache, &one, time(0) + wait - NANOSECOND).await, short(0, NANOSECOND));
    assert_eq!(take(cache, &one, time(0) + wait).await, Ok(()));
}

pub async fn racing_takes_get_exactly_the_tokens(cache: &dyn SharedCache) {
    let both = [bucket(30, 24), bucket(20, 24)];
    let takes = join_all((0..100).map(|_| take(cache, &both, time(0)))).await;
    assert_eq!(takes.iter().flatten().count(), 20);
    let takes = join_all((0..100).map(|_| take(cache, &both[..1], time(0)))).await;
    assert_eq!(takes.iter().flatten().count(), 10);
}

pub async fn clocks_that_differ_mint_no_tokens(cache: &dyn SharedCache) {
    let (two, ahead, behind) = ([bucket(2, 2)], time(0) + 5 * HOUR, time(0));
    assert_eq!(take(cache, &two, ahead).await, Ok(()));
    assert_eq!(take(cache, &two, behind).await, Ok(()));
    for now in [ahead, behind, ahead] {
        assert_eq!(take(cache, &two, now).await, short(0, HOUR));
    }
    for now in [ahead + HOUR / 2, behind] {
        assert_eq!(take(cache, &two, now).await, short(0, HOUR / 2));
    }
}

pub async fn random_draws_agree_with_a_model(cache: &dyn SharedCache) {
    let mut random = fastrand::Rng::with_seed(6);
    let buckets = [bucket(1, 1), bucket(1, 1), bucket(7, 1), bucket(11, 24), bucket(601, 1)];
    let (mut model, mut now, mut refusals) = (Model::default(), time(0), 0);
    for step in 0..1_500 {
        // Faster than the server's clock, so that no bucket expires before it is full.
        let passed = Duration::new(random.u64(60..900), random.u32(..1_000_000_000));
        now += passed;
        model.0.values_mut().for_each(|owed| *owed = owed.saturating_sub(passed));
        let chosen: Vec<_> = (0..random.u8(1..4)).map(|_| buckets[random.usize(..5)]).collect();
        let draw = match random.u8(..10) {
            0 => Draw::Debit(random.u32(..3)),
            1..4 => Draw::Refund,
            _ => Draw::Take(random.u32(..4)),
        };
        let expected = model.draw(&chosen, draw);
        assert_eq!(cache.draw(&chosen, draw, now).await, Ok(expected), "step {step}: {draw:?}");
        refusals += usize::from(expected.is_err());
    }
    assert!((200..800).contains(&refusals), "{refusals} refusals is too one-sided a run");
}

/// How long each bucket would take to fill up.
#[derive(Default)]
struct Model(HashMap<u64, Duration>);

impl Model {
    fn draw(&mut self, buckets: &[Bucket], draw: Draw) -> Drawn {
        let waits = buckets.iter().map(|b| b.rate.wait(*self.0.entry(b.key).or_default()));
        let (index, wait) = waits.enumerate().max_by_key(|&(_, wait)| wait).unwrap();
        if matches!(draw, Draw::Take(_)) && !wait.is_zero() {
            return short(index, wait);
        }
        for Bucket { key, rate } in buckets {
            let owed = self.0.entry(*key).or_default();
            *owed = match draw {
                Draw::Take(cost) | Draw::Debit(cost) => *owed + rate.per_token() * cost,
                Draw::Refund => owed.saturating_sub(rate.per_token()),
            };
        }
        Ok(())
    }
}
