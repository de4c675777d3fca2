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

#[test]
fn a_rate_needs_a_positive_number_and_a_unit() {
    assert_eq!("5 / Second".parse(), Ok(Rate::per_second(5)));
    for text in ["600", "0/min", "-1/min", "1/fortnight"] {
        assert!(text.parse::<Rate>().is_err(), "{text}");
    }
}
