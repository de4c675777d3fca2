use super::*;

const NOW: &str = "2030-03-15T10:20:30Z";

fn buckets(zone: &str, interval: &str, from: &str, to: &str) -> Result<Buckets, InvalidValue> {
    let end = |text: &str| (!text.is_empty()).then(|| text.parse().unwrap());
    let (zone, interval) = (time_zone(zone).unwrap(), interval.parse().unwrap());
    Period { from: end(from), to: end(to), interval, zone }.buckets(NOW.parse().unwrap())
}

/// Each bucket is given as its start and its length in minutes.
#[track_caller]
fn check(zone: &str, interval: &str, [from, to]: [&str; 2], expected: &[(&str, Minute)]) {
    let Buckets { starts, edges } = buckets(zone, interval, from, to).unwrap();
    let starts: Vec<_> = starts.iter().map(|t| t.strftime("%m-%d %R%z").to_string()).collect();
    let lengths = edges.windows(2).map(|pair| pair[1] - pair[0]);
    assert_eq!(starts.iter().map(String::as_str).zip(lengths).collect::<Vec<_>>(), expected);
    assert_eq!(edges.len(), starts.len() + 1);
}

#[test]
fn the_default_is_thirty_days_up_to_this_minute() {
    let Buckets { starts, edges } = buckets("UTC", "day", "", "").unwrap();
    assert_eq!((starts.len(), starts[0].date().to_string().as_str()), (30, "2030-02-14"));
    assert_eq!(edges[30], minute(NOW.parse().unwrap()) + 1);
    assert_eq!(buckets("UTC", "day", "", "2030-02-01T00:00:00Z").unwrap().starts.len(), 30);
    assert!(buckets("UTC", "minute", "", "2030-02-01").is_ok());
}

#[test]
fn days_and_hours_follow_changes_of_the_clocks() {
    let spring = [("03-30 00:00+0100", 1_440), ("03-31 00:00+0100", 1_380)];
    check("europe/berlin", "day", ["2030-03-30", "2030-03-31"], &spring);
    let repeated = [("10-27 02:00+0200", 60), ("10-27 02:00+0100", 60), ("10-27 03:00+0100", 60)];
    check("Europe/Berlin", "hour", ["2030-10-27T00:00:00Z", "2030-10-27T03:00:00Z"], &repeated);
    let no_midnight = [("11-03 00:00-0300", 1_440), ("11-04 01:00-0200", 1_380)];
    check("America/Sao_Paulo", "day", ["2018-11-03", "2018-11-04"], &no_midnight);
    let no_day = [("12-29 00:00-1000", 1_440), ("12-31 00:00+1400", 1_440)];
    check("Pacific/Apia", "day", ["2011-12-29", "2011-12-31"], &no_day);
    let half = [("10-06 02:30+1100", 15), ("10-06 03:00+1100", 60)];
    let period = ["2030-10-06T02:45:00+11:00", "2030-10-06T04:00:00+11:00"];
    check("Australia/Lord_Howe", "hour", period, &half);
    let period = ["1919-03-31T04:30:00Z", "1919-03-31T04:45:00Z"];
    check("America/Toronto", "day", period, &[("03-31 00:30-0400", 1)]);
}

#[test]
fn the_ends_of_a_period_cut_its_buckets_to_whole_minutes() {
    let period = ["2030-01-01T00:00:00Z", "2030-01-01T01:00:00Z"];
    check("Asia/Kathmandu", "hour", period, &[("01-01 05:00+0545", 15), ("01-01 06:00+0545", 45)]);
    let period = ["2030-01-01T00:00:59Z", "2030-01-01T00:01:01Z"];
    check("UTC", "minute", period, &[("01-01 00:00+0000", 1), ("01-01 00:01+0000", 1)]);
    let months = [("01-01 00:00+0000", 1_440), ("02-01 00:00+0000", 28 * 1_440)];
    check("UTC", "MONTH", ["2030-01-31", "2030-02-28"], &months);
}

#[test]
fn a_period_that_cannot_be_reported_is_refused_with_its_cause() {
    for (interval, from, to, cause) in [
        ("day", "2030-01-02", "2030-01-01", "before"),
        ("day", NOW, NOW, "before"),
        ("day", "2031-01-01", "", "before"),
        ("minute", "2029-01-01", "", "50000 buckets"),
        ("month", "9999-01-01", "9999-12-31", "calendar"),
    ] {
        let error = buckets("UTC", interval, from, to).err().unwrap().0;
        assert!(error.contains(cause), "{error}");
    }
    assert!("2030-01-01T09:00".parse::<Moment>().unwrap_err().0.contains("offset"));
    assert!("03/04/2030".parse::<Moment>().is_err());
    assert!(time_zone("Mars/Olympus").is_err() && time_zone("Etc/Unknown").is_err());
}

#[test]
fn the_previous_period_has_the_same_days_or_the_same_minutes() {
    let now = "2030-04-02T10:00:00Z".parse().unwrap();
    for (from, to, interval, expected) in [
        // Summer time begins on 31 March.
        ("2030-04-01", "2030-04-07", Interval::Day, "2030-03-25T00:00 2030-04-01T00:00"),
        ("2030-04-02", "", Interval::Hour, "2030-04-01T00:00 2030-04-01T12:00"),
        ("2030-03-01", "2030-03-31", Interval::Day, "2030-01-29T00:00 2030-03-01T00:00"),
        ("2030-03-01", "2030-03-31", Interval::Month, "2030-02-01T00:00 2030-03-01T00:00"),
        ("2030-04-02T09:01:00Z", "", Interval::Minute, "2030-04-02T10:01 2030-04-02T11:00"),
        (
            "2030-04-02T07:00:00Z",
            "2030-04-02T09:00:00Z",
            Interval::Hour,
            "2030-04-02T07:00 2030-04-02T09:00",
        ),
    ] {
        let zone = time_zone("Europe/Berlin").unwrap();
        let period =
            Period { from: from.parse().ok(), to: to.parse().ok(), interval, zone: zone.clone() };
        let previous = period.previous(now, None).unwrap();
        let ends = [previous.from, previous.to]
            .map(|end| zone.to_datetime(end.unwrap().as_start(&zone).unwrap()));
        assert_eq!(ends.map(|end| end.strftime("%Y-%m-%dT%H:%M").to_string()).join(" "), expected);
    }
}
