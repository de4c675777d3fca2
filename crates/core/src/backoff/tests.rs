use super::*;

#[test]
fn the_wait_doubles_up_to_its_limit_and_starts_again_after_a_success() {
    let mut backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(20));
    let is_about = |delay: Duration, max: f64| (max / 2.0..=max).contains(&delay.as_secs_f64());
    for expected in [2.0, 4.0, 8.0, 16.0, 20.0, 20.0] {
        assert!(is_about(backoff.next_delay(), expected), "{expected}");
    }
    assert!(is_about(backoff.delay(u32::MAX), 20.0));
    backoff.reset();
    assert!(is_about(backoff.next_delay(), 2.0));
}
