//! What the rest of a file, and the hints, make of a date.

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
    check("url,created,expires\nx.org,03-04-25,12-31-99", &["2 …2025-03-04…expires=2099-12-31…"]);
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
fn an_open_order_needs_the_hint() {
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
fn dates_that_disagree_need_it_too() {
    let file = "url,created\nx.org,13/04/2025\nx.org,04/13/2025";
    check(file, &["! The dates disagree…row 2…row 3…set `date_order` to dmy or mdy…"]);
    check_with(order("dmy"), file, &["2 …2025-04-13…", "3! \"created\" is \"04/13/2025\".…"]);
}

#[test]
fn a_time_with_no_offset_is_in_the_zone() {
    let berlin = Hints { zone: TimeZone::get("Europe/Berlin").unwrap(), ..Hints::default() };
    let file = "url,created,expires\nx.org,2025-07-01 12:00:00.9,2031-01-01";
    check_with(berlin, file, &["2 …created=2025-07-01T10:00:00Z expires=2030-12-31T23:00:00Z"]);
}

#[test]
fn an_expiry_is_never_dropped() {
    let rows = ["2! \"Expires\" is \"next week\". It is not a date.…", "3 /? x.org/"];
    check("url,Expires\nx.org,next week\nx.org,never", &rows);
}
