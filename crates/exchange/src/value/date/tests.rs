use super::*;

#[track_caller]
fn check(expected: Option<&str>, spellings: &[&str]) {
    let orders = Orders { usual: DateOrder::MonthFirst, dotted: DateOrder::DayFirst };
    let dates = Dates { zone: Some(TimeZone::UTC), orders };
    for spelling in spellings {
        let time = dates.parse(spelling, Role::Creation).ok().map(|time| time.to_string());
        assert_eq!(time.as_deref(), expected, "{spelling}");
    }
}

#[test]
fn reads_the_spellings_of_a_time() {
    check(
        Some("2024-03-05T22:00:00Z"),
        &[
            "2024-03-05T22:00:00Z",
            "2024-03-05T22:00:00.000+0000",
            "2024-03-06T01:00:00+03:00",
            "2024-03-05 23:00:00+01",
            "2024-03-05 22:00",
            "2024-03-05 22:00:00 UTC",
            "2024-03-05 17:00:00 -0500 EST",
            "2024-03-05T23:00:00[Europe/Berlin]",
            "2024/03/05 22:00:00",
            "20240305T220000Z",
            "20240305220000",
            "1709676000",
            "1709676000.0",
            "1709676000000",
            "1709676000000000",
            "45356.9166666667",
            "45356,9166666667",
            "Tue, 05 Mar 2024 22:00:00 GMT",
            "Tue Mar 05 2024 23:00:00 GMT+0100 (Central European Standard Time)",
            "Tue Mar 05 22:00:00 +0000 2024",
            "Mar 5, 2024 10:00 PM",
            "March 5th, 2024 at 10 p.m.",
            "3/5/24, 10:00:00\u{202F}PM",
            "03-05-2024 22:00",
            "05.03.2024 22:00",
        ],
    );
    check(Some("2024-03-05T22:00:00.123456Z"), &["2024-03-05T22:00:00.123456789Z"]);
}

#[test]
fn a_date_alone_is_the_start_of_its_day() {
    check(
        Some("2024-03-05T00:00:00Z"),
        &[
            "2024-03-05",
            "2024-3-5",
            "2024.03.05",
            "20240305",
            "45356",
            "5 March 2024",
            "05-Mar-24",
            "5. März 2024",
            "5 de marzo de 2024",
            "2024年3月5日",
            "5.3.24",
            "3/5/2024 12:00 AM",
        ],
    );
}

#[test]
fn the_end_of_9999_is_the_end_of_time() {
    check(
        Some("9999-12-30T22:00:00Z"),
        &["9999-12-31T23:59:59Z", "12/31/9999", "253402300799", "2958465"],
    );
}

#[test]
fn refuses_what_it_cannot_be_sure_of() {
    check(None, &["soon", "2 days", "3600", "2024", "March 2024", "2024-02-30", "1.7E+09"]);
    check(None, &["2024-03-05 25:00", "2024-03-05 10:00 IST", "03.25.2024", "1/2/3", "5 → 3"]);
}

#[test]
fn knows_the_words_for_no_date() {
    for cell in ["0", "0000-00-00 00:00:00", "Never", "null", "N/A", "-", "0001-01-01T00:00:00Z"] {
        assert!(is_none(cell), "{cell}");
    }
}
