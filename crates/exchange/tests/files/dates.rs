//! Tests of how the rest of a file, and the hints, affect the reading of a date.

use hopwell_exchange::Hints;
use jiff::tz::TimeZone;

use crate::check::{check, check_with};

const APRIL: &str = "2 /? x.org/ created=2025-04-03T00:00:00Z…";
const MARCH: &str = "2 /? x.org/ created=2025-03-04T00:00:00Z…";

fn order(name: &str) -> Hints {
    Hints { date_order: name.parse().ok(), ..Hints::default() }
}

#[test]
fn any_date_in_the_file_settles_the_order() {
    check("url,created\nx.org,03/04/2025\nx.org,13/04/2025", &[APRIL, "3 …"]);
    check("url,created,expires\nx.org,03-04-25,12-31-99", &["2 …2025-03-04…expires=2100-01-01…"]);
    check("url,created,updated\nx.org,03/04/2025,04/13/2025", &[MARCH]);
}

#[test]
fn the_hint_wins_over_the_file() {
    check_with(order("dmy"), "url,created\nx.org,03/04/2025\nx.org,04/13/2025", &[APRIL, "3! …"]);
}

#[test]
fn a_lifetime_is_not_taken_for_a_day() {
    let rows = ["2! \"ttl\" is \"43200\". It is a length of time…", "3 …expires=2100-01-01…"];
    check("url,ttl\nx.org,43200\nx.org,4102444800", &rows);
}

#[test]
fn an_ambiguous_order_needs_the_hint() {
    let file = "url,created\nx.org,03/04/2025";
    check(
        file,
        &["! The date \"03/04/2025\" in row 2 is ambiguous…set `date_order` to dmy or mdy."],
    );
    check_with(order("dmy"), file, &[APRIL]);
    check_with(order("mdy"), file, &[MARCH]);
    check("url,created\nx.org,04/04/2025", &["2 /? x.org/ created=2025-04-04T00:00:00Z"]);
    check("url,updated\nx.org,03/04/2025", &["2 /? x.org/"]);
}

#[test]
fn dates_that_disagree_need_the_hint() {
    let file = "url,created\nx.org,13/04/2025\nx.org,04/13/2025";
    check(file, &["! The dates disagree…row 2…row 3…set `date_order` to dmy or mdy…"]);
    check_with(order("dmy"), file, &["2 …2025-04-13…", "3! \"created\" is \"04/13/2025\".…"]);
}

#[test]
fn a_time_with_no_offset_is_in_the_zone() {
    let berlin = Hints { zone: TimeZone::get("Europe/Berlin").unwrap(), ..Hints::default() };
    let file = "url,created,expires\nx.org,2025-07-01 12:00:00.9,2031-01-01";
    check_with(berlin, file, &["2 …created=2025-07-01T10:00:00Z expires=2031-01-01T23:00:00Z"]);
}

#[test]
fn an_expiry_is_never_dropped() {
    let rows = ["2! \"Expires\" is \"next week\". It is not a date.…", "3 /? x.org/"];
    check("url,Expires\nx.org,next week\nx.org,never", &rows);
}

#[test]
fn an_expiry_that_is_a_date_alone_is_the_end_of_that_day() {
    for day in ["2031-01-31", "31.01.2031", "Jan 31, 2031", "20310131", "47879"] {
        let link = "2 /? x.org/ starts=2031-01-31T00:00:00Z expires=2031-02-01T00:00:00Z";
        check(format!("url;starts;end date\nx.org;{day};{day}"), &[link]);
    }
    check("url,expires\nx.org,2031-01-31 00:00", &["2 …expires=2031-01-31T00:00:00Z"]);
    check("url,expires\nx.org,9999-12-31", &["2 …expires=9999-12-30…"]);
}

#[test]
fn a_year_of_two_digits_may_come_first() {
    for date in ["28-03-04", "28/03/04", "28.03.04"] {
        let file = format!("url,starts\nx.org,{date}");
        check(&file, &["! …whether the year comes first or last…ymd, dmy or mdy."]);
        check_with(order("ymd"), &file, &["2 …starts=2028-03-04…"]);
        check_with(order("dmy"), &file, &["2 …starts=2004-03-28…"]);
    }
    check("url,starts\nx.org,25/04/24", &["2 …starts=2024-04-25…"]);
    check("url,starts\nx.org,28-03-04\nx.org,28-03-45", &["2 …2004-03-28…", "3 …2045-03-28…"]);
}

#[test]
fn dots_put_the_day_first_unless_something_says_otherwise() {
    let file = "url,starts\nx.org,12.01.2031";
    check(file, &["2 …starts=2031-01-12…"]);
    check_with(order("mdy"), file, &["2 …starts=2031-12-01…"]);
    check(format!("{file}\nx.org,12.25.2031"), &["2 …2031-12-01…", "3 …2031-12-25…"]);
}

#[test]
fn a_heading_may_name_the_zone() {
    let tokyo = Hints { zone: TimeZone::get("Asia/Tokyo").unwrap(), ..Hints::default() };
    let file = |heading: &str| format!("url;{heading}\nx.org;2031-07-01 12:00");
    for (heading, hour) in [
        ("Expires (PST)", "20:00"),
        ("Expiry CEST", "10:00"),
        ("expires_at_utc", "12:00"),
        ("Valid until [Europe/Berlin]", "10:00"),
        ("Expires (UTC+05:30)", "06:30"),
        ("Expires (Eastern Time)", "16:00"),
        ("Expires (JST)", "03:00"),
        ("Expires (YYYY-MM-DD)", "03:00"),
    ] {
        let link = format!("2 …expires=2031-07-01T{hour}:00Z");
        check_with(tokyo.clone(), file(heading), &[&link]);
    }
    check(file("Expires (IST)"), &["2! …time zone is not known. Give it with `tz`."]);
    check("url,Expires (Unix time)\nx.org,4102444800", &["2 …expires=2100-01-01T00:00:00Z"]);
}

#[test]
fn each_row_may_use_another_column_for_its_expiry() {
    let (one, other) = ("2031-01-01T00:00:00Z", "2032-01-01T00:00:00Z");
    let rows = [(one, ""), ("", other), (one, one), ("3600", other), (one, other), ("3600", "")];
    let rows: String = rows.iter().map(|(ttl, at)| format!("\nx.org,{ttl},{at}")).collect();
    let expected = ["2 …2031…", "3 …2032…", "4 …2031…", "5 …2032…", "6! …Remove one…", "7! …"];
    check(format!("url,ttl,expire_at{rows}"), &expected);
}

#[test]
fn a_heading_may_name_the_order() {
    check("url,Starts (MM.DD.YYYY)\nx.org,03.04.2031", &["2 …starts=2031-03-04…"]);
    check("url,Starts (d/m/yy)\nx.org,03/04/31", &["2 …starts=2031-04-03…"]);
    check_with(order("ymd"), "url,starts\nx.org,28-Mar-04", &["2 …starts=2028-03-04…"]);
}

#[test]
fn the_time_of_day_may_have_a_column_of_its_own() {
    let rows = ["2 …starts=2031-07-01T14:00:00Z", "3 …starts=2031-07-01T00:00:00Z", "4! …no date."];
    check(
        "url,Start date,Start time\nx.org,2031-07-01,2:00 PM\nx.org,2031-07-01,\nx.org,,9:00",
        &rows,
    );
}

#[test]
fn a_link_that_would_never_work_is_a_bad_row() {
    check("url,starts,expires\nx.org,2032-01-01,2031-01-01", &["2! Its start is not before…"]);
}
