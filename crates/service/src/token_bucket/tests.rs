use tokio::time::advance;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_bucket_refills_up_to_its_burst() {
    let bucket = TokenBucket::new("3/min".parse().unwrap());
    for _ in 0..2 {
        assert_eq!([1, 1, 1].map(|cost| bucket.take(cost)), [Ok(()); 3]);
        assert_eq!(bucket.take(1), Err(Duration::from_secs(20)));
        advance(Duration::from_secs(3_600)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_debt_is_paid_off_before_more_is_taken() {
    let bucket = TokenBucket::new("10/s".parse().unwrap());
    assert_eq!(bucket.take(30), Ok(()));
    assert_eq!(bucket.take(1), Err(Duration::from_millis(2_100)));
    advance(Duration::from_millis(2_100)).await;
    assert_eq!(bucket.take(1), Ok(()));
}
