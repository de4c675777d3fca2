use super::*;

const HOUR: Duration = Duration::from_secs(3_600);
const YEAR: Duration = Duration::from_secs(365 * 86_400);

fn hour(number: u32) -> Timestamp {
    Timestamp::UNIX_EPOCH + 50 * YEAR + number * HOUR
}

/// One server has run without a break up to this hour.
fn after_hours(hours: u32) -> Ledger {
    let mut ledger = Ledger::default();
    for number in 0..=hours {
        assert_eq!(ledger.observe(hour(number), HOUR.min(number * HOUR)), None);
    }
    ledger
}

#[test]
fn a_reading_is_confirmed_after_three_days_of_running() {
    assert_eq!(after_hours(71).confirmed(), None);
    assert_eq!(after_hours(72).confirmed(), Some(hour(0)));
    let ledger = after_hours(1_000);
    assert_eq!((ledger.confirmed(), ledger.marks.len()), (Some(hour(928)), 72));
}

#[test]
fn a_clock_that_is_wrong_for_two_days_confirms_nothing_of_its_own() {
    let mut ledger = after_hours(100);
    assert_eq!(ledger.observe(hour(100) + YEAR, Duration::ZERO), Some(hour(100)));
    for number in 101..300 {
        let now = if number <= 148 { hour(number) + YEAR } else { hour(number) };
        ledger.observe(now, HOUR);
        assert!(ledger.confirmed() < Some(hour(number)), "hour {number}");
        assert_eq!(ledger.is_steady(), number >= 149 + 72, "hour {number}");
    }
    assert_eq!(ledger.confirmed(), Some(hour(299 - 72)));
}

#[test]
fn a_node_with_the_right_time_keeps_a_wrong_one_from_ever_being_confirmed() {
    let mut ledger = after_hours(100);
    for number in 101..1_000 {
        ledger.observe(hour(number) + YEAR, HOUR);
        assert!(ledger.confirmed() < Some(hour(number)), "hour {number}");
        ledger.observe(hour(number), HOUR);
    }
    assert!(!ledger.is_steady() && ledger.marks.len() <= 73);
}

#[test]
fn several_nodes_do_not_shorten_the_delay() {
    let mut ledger = Ledger::default();
    for number in 0..72 {
        (0..5).for_each(|_| _ = ledger.observe(hour(number), HOUR));
    }
    assert_eq!(ledger.confirmed(), None);
}

#[test]
fn a_server_that_is_off_every_night_still_confirms_a_reading() {
    let mut ledger = Ledger::default();
    for day in 0..10 {
        ledger.observe(hour(24 * day), Duration::ZERO);
        ledger.observe(hour(24 * day + 8), 8 * HOUR);
    }
    assert_eq!((ledger.confirmed(), ledger.is_steady()), (Some(hour(8)), true));
}

#[test]
fn a_clock_that_went_back_holds_erasures_after_it_is_corrected() {
    let mut ledger = after_hours(100);
    ledger.observe(hour(100) - YEAR, Duration::ZERO);
    ledger.observe(hour(101), HOUR);
    assert_eq!((ledger.confirmed(), ledger.is_steady()), (None, false));
}
