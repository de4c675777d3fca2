use super::*;

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Returns a bucket that holds three tokens and gains one every 12 seconds.
fn token_bucket() -> (TokenBucket, Instant) {
    let now = Instant::now();
    (TokenBucket::new(Rate::new(5, 60), 3, now), now)
}

#[test]
fn after_a_burst_calls_wait_their_turn() {
    let (mut token_bucket, now) = token_bucket();
    let waits = [(); 5].map(|()| token_bucket.take(1, now).unwrap().as_secs());
    assert_eq!(waits, [0, 0, 0, 12, 24]);
}

#[test]
fn a_long_wait_takes_no_tokens() {
    let (mut token_bucket, now) = token_bucket();
    assert_eq!(token_bucket.take(6, now), Err(seconds(36)));
    assert_eq!(token_bucket.take(3, now), Ok(seconds(0)));
}

#[test]
fn a_quiet_day_saves_up_one_burst_only() {
    let (mut token_bucket, now) = token_bucket();
    assert_eq!(token_bucket.take(4, now + seconds(86_400)), Ok(seconds(12)));
}

#[test]
fn a_refusal_empties_the_bucket_for_as_long_as_it_says() {
    let (mut token_bucket, now) = token_bucket();
    assert_eq!(token_bucket.refused(Some(seconds(300)), now), seconds(300));
    assert_eq!(token_bucket.take(1, now), Err(seconds(300)));
    assert_eq!(token_bucket.take(1, now + seconds(300)), Ok(seconds(0)));
    assert_eq!(token_bucket.take(1, now + seconds(300)), Ok(seconds(12)));
}

#[test]
fn a_refusal_that_names_no_time_lasts_until_the_next_token() {
    let (mut token_bucket, now) = token_bucket();
    assert_eq!(token_bucket.refused(None, now), seconds(12));
    assert_eq!(token_bucket.take(1, now), Ok(seconds(12)));
}
