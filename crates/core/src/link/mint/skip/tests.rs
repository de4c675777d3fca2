use super::*;
use crate::mint::LengthPolicy;

const HOUR: u64 = 3_600_000;

fn skip(milliseconds: u64) -> u64 {
    ids_to_skip(Duration::from_millis(milliseconds))
}

#[test]
fn it_grows_fast_for_ten_minutes_and_steadily_for_ever() {
    for (age, ids) in [
        (0, 100_000),
        (1, 100_101),
        (1_000, 201_000),
        (599_999, 60_699_899),
        (600_000, 60_700_000),
        (600_001, 60_700_001),
    ] {
        assert_eq!(skip(age), ids, "{age} ms");
    }
    assert_eq!(ids_to_skip(Duration::MAX), u64::MAX);
}

#[test]
fn it_costs_what_the_manual_says() {
    let policy = LengthPolicy::new(7, 1e-6).unwrap();
    for (age, ids, length) in [
        (30_000, 3_130_000, 7),
        (HOUR, 63_700_000, 8),
        (24 * HOUR, 146_500_000, 8),
        (30 * 24 * HOUR, 2_652_100_000, 9),
        (365 * 24 * HOUR, 31_596_100_000, 10),
    ] {
        assert_eq!((skip(age), policy.length_for(skip(age))), (ids, length), "{age} ms");
    }
}
