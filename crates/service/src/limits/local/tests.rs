use hopwell_core::Rate;

use super::*;

const MINUTE: Duration = Duration::from_secs(60);
const START: Timestamp = Timestamp::UNIX_EPOCH;

fn bucket(key: u64, per_minute: u32) -> Bucket {
    Bucket { key, rate: Rate::new(per_minute, 60) }
}

#[tokio::test]
async fn all_buckets_are_charged_or_none() {
    let buckets = LocalBuckets::new(Counter::default());
    let (wide, narrow) = (bucket(0, 2), bucket(1, 1));
    assert_eq!(buckets.take(&[wide, narrow], 1, START).await, Ok(()));
    let shortage = Shortage { index: 1, wait: MINUTE };
    assert_eq!(buckets.take(&[wide, narrow], 1, START).await, Err(shortage));
    assert_eq!(buckets.take(&[wide], 1, START).await, Ok(()));
    buckets.refund(&[wide, narrow], START).await;
    assert_eq!(buckets.take(&[wide, narrow], 1, START).await, Ok(()));
}

#[tokio::test]
async fn a_flood_of_addresses_uses_bounded_memory_and_resets_no_limit() {
    let (buckets, abuser) = (LocalBuckets::new(Counter::default()), [bucket(0, 10)]);
    buckets.take(&abuser, 10, START).await.unwrap();
    let flood = 5 * MAX_BUCKETS as u64;
    for key in 1..=flood {
        buckets.take(&[bucket(key, 10)], 1, START).await.unwrap();
    }
    let kept = buckets.debts.lock().len();
    assert!(kept <= MAX_BUCKETS);
    assert_eq!(kept as u64 + buckets.forgotten.get(), flood + 1);
    assert!(buckets.take(&abuser, 1, START).await.is_err());
}

#[tokio::test]
async fn a_clock_that_is_set_back_does_not_lengthen_the_wait() {
    let (buckets, one) = (LocalBuckets::new(Counter::default()), [bucket(0, 1)]);
    buckets.take(&one, 1, START + 600 * MINUTE).await.unwrap();
    assert_eq!(buckets.take(&one, 1, START).await, Err(Shortage { index: 0, wait: MINUTE }));
    assert_eq!(buckets.take(&one, 1, START + MINUTE).await, Ok(()));
}
