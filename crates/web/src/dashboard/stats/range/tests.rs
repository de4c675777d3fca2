use super::*;

/// Checks the first bucket and the number of buckets, just after the end of a day of 23 hours.
fn check(query: &str, first: &str, count: usize) -> FieldErrors {
    let now: ZonedDateTime = "2027-03-29T00:30:20[Europe/Berlin]".parse().unwrap();
    let mut errors = FieldErrors::default();
    let range = Range::chosen(
        &QueryParams::parse(query),
        now.clone(),
        "2027-03-01".parse().ok(),
        &mut errors,
    );
    let starts = range.period.buckets(now.timestamp()).unwrap().starts;
    assert_eq!(
        (&*starts[0].strftime("%F %R").to_string(), starts.len()),
        (first, count),
        "{query}"
    );
    errors
}

#[test]
fn presets_follow_the_viewers_calendar() {
    check("", "2027-02-28 00:00", 30);
    check("range=hour", "2027-03-28 23:31", 60);
    check("range=today", "2027-03-29 00:00", 1);
    check("range=yesterday", "2027-03-28 00:00", 23);
    check("range=7d", "2027-03-23 00:00", 7);
    check("range=90d", "2026-12-30 00:00", 90);
    check("range=month", "2027-03-01 00:00", 29);
    check("range=last-month", "2027-02-01 00:00", 28);
    check("range=year", "2027-01-01 00:00", 88);
    check("range=all", "2027-03-01 00:00", 29);
    check("range=12m", "2026-04-01 00:00", 12);
}

#[test]
fn an_interval_is_taken_only_where_the_graph_stays_readable() {
    check("range=today&interval=minute", "2027-03-29 00:00", 31);
    check("range=7d&interval=minute", "2027-03-23 00:00", 7);
    check("from=2000-01-01&to=2099-12-31&interval=day", "2000-01-01 00:00", 1_200);
}

#[test]
fn custom_dates_include_both_days_and_wrong_ones_are_named() {
    assert!(check("from=2027-01-01&to=2027-01-03", "2027-01-01 00:00", 3).is_empty());
    assert!(check("from=2027-03-20", "2027-03-20 00:00", 10).is_empty());
    for (query, field) in [
        ("from=2027-01-03&to=2027-01-01", "to"),
        ("from=0001-01-01", "from"),
        ("to=2027-01-01", "from"),
        ("from=2027-01-01&to=soon", "to"),
    ] {
        assert!(check(query, "2027-02-28 00:00", 30).of(field).is_some(), "{query}");
    }
}
