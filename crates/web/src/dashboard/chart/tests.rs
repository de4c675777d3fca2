use jiff::{ToSpan, civil::date, tz::TimeZone};

use super::*;

fn daily(clicks: &[u64], ends_now: bool) -> Chart {
    let first = date(2027, 1, 30).to_zoned_datetime(TimeZone::UTC).unwrap();
    let series = (0..).zip(clicks).map(|(n, &clicks)| Bucket { start: &first + n.days(), clicks });
    Chart::new(&series.collect::<Vec<_>>(), &[], Interval::Day, ends_now)
}

fn labels(marks: &[Mark]) -> Vec<&str> {
    marks.iter().map(|mark| mark.label.as_str()).collect()
}

#[test]
fn the_grid_is_round_and_just_reaches_the_highest_value() {
    for (most, grid) in [
        (0, ["0", "1", "2", "3", "4"]),
        (5, ["0", "2", "4", "6", "8"]),
        (100, ["0", "25", "50", "75", "100"]),
        (330, ["0", "100", "200", "300", "400"]),
        (5_001, ["0", "1.5k", "3k", "4.5k", "6k"]),
        (1_900_000, ["0", "500k", "1M", "1.5M", "2M"]),
    ] {
        assert_eq!(labels(&daily(&[most], false).grid), grid);
    }
}

#[test]
fn a_bucket_that_is_still_filling_is_drawn_apart() {
    let chart = daily(&[0, 4, 1], true);
    assert_eq!((&*chart.line, &*chart.unfinished), ("0,100 50,0", "50,0 100,75"));
    assert_eq!(labels(&chart.dates), ["30 Jan", "31 Jan", "1 Feb"]);
    assert_eq!(daily(&[0, 4, 1], false).line, "0,100 50,0 100,75");
    assert_eq!(daily(&[2], true).line, "0,50 100,50");
}
