//! The shapes that JSON comes in.

use hopwell_exchange::Hints;

use crate::check::{check, read};

const BOTH: [&str; 2] = ["1 /a x.org/a", "2 /b x.org/b"];

fn with_links(shape: &str) -> String {
    let link = |code| format!(r#"{{"slug": "{code}", "url": "https://x.org/{code}"}}"#);
    shape.replace("$A", &link("a")).replace("$B", &link("b"))
}

#[test]
fn finds_the_links_wherever_they_are() {
    for shape in [
        "[$A,$B]",
        "\u{FEFF}[\r\n$A,\r\n$B\r\n]\r\n",
        "$A\n$B\n",
        "$A\r$B",
        "{\"links\": [\n$A,\n$B\n]}",
        r#"{"a": {"b": {"c": [$A, $B]}}, "total": 2}"#,
        r#"{"links": {"a": $A, "b": $B}, "stats": {"total_links": "2"}}"#,
        "{\"data\": [$A]}\n{\"data\": [$B]}\n{\"data\": []}",
        "[$A][$B]",
        r#"{"url": "https://sho.rt", "users": [{"url": "https://me.org"}], "mine": [$A, $B]}"#,
        r#"{"from": 1, "to": 2, "data": [$A, $B], "links": [{"url": "https://sho.rt/?page=2"}]}"#,
        r#"[{"type": "header"}, {"type": "table", "name": "url", "data": [$A, $B]}]"#,
        r#"{"a": {"url": "x.org/a"}, "b": {"url": "x.org/b"}}"#,
        r#"{"a": {"url": "https://x.org/a"}, "b": {"url": "https://x.org/b"}}"#,
        r#"{"a": "https://x.org/a", "b": "https://x.org/b"}"#,
        r#"[{"key": "a", "value": "https://x.org/a"}, {"key": "b", "value": "https://x.org/b"}]"#,
        "{\"code\": 200, \"answer\": $A}\n{\"code\": 200, \"answer\": $B}",
    ] {
        check(with_links(shape), &BOTH);
    }
    check(r#"["https://x.org/a"]"#, &["1 /? x.org/a"]);
    check(r#"{"me": {"url": "me.org"}, "links": [{"url": "x.org"}]}"#, &["1 /? x.org/"]);
}

#[test]
fn an_empty_list_has_no_rows() {
    for file in ["[]", r#"{"total": 0, "data": []}"#, r#"{"shortUrls": {"data": []}}"#] {
        check(file, &[]);
    }
}

#[test]
fn a_bad_item_or_line_stops_nothing() {
    let items = ["1! The destination is empty.", "2! It is not a JSON object.", "3 /a x.org/a"];
    check(with_links(r#"[{"slug": "x"}, 7, $A]"#), &items);
    let lines = ["1! The line is not valid JSON…", "3 /a x.org/a", "4! …", "5 /b x.org/b"];
    check(with_links("{\"url\": \"x\n\n$A\noops\n$B"), &lines);
}

#[test]
fn a_key_may_first_appear_late() {
    let file = r#"[{"url": "x.org/a"}, {"title": "Cut \ud83d", "code": 7, "url": "x.org\/b"}]"#;
    check(file, &["1 /? x.org/a", "2 /7 x.org/b", "2? …could not be decoded…"]);
}

#[test]
fn refuses_a_document_that_cannot_be_read_whole() {
    check(with_links("[$A, $B"), &["! The JSON is broken after item 2: the file ends too soon.…"]);
    check(with_links("[$A, {slug: 1}]"), &["! The JSON is broken after item 1…"]);
    check(with_links(r#"[$A, {"url": "https://x.org", "n": NaN}]"#), &["! …after item 1…"]);
    check(with_links("```\n[$A]\n```"), &["! The file is JSON with other text above…"]);
    check(with_links("// Links\n[\n$A,\n$A,\n]"), &["! The file is JSON with other text above…"]);
    check(r#"[{"slug": "a", "thing": "x.org"}]"#, &["! No column for the destination…\"thing\"…"]);
    check(r#"{"error": "Unauthorized"}"#, &["! No column for the destination…\"error\"…"]);
    check("[".repeat(100), &["! The JSON is nested more than 16 deep.…"]);
    check(b"[{\"url\": \"x.org\"}, {\"url\": \"x.org/\xE9\"}]", &["! Row 2 is not valid UTF-8.…"]);
}

#[test]
fn a_document_may_be_longer_than_a_row() {
    let link = format!(r#"{{"url": "x.org", "n": -1.5e3, "filler": "{}"}}"#, "é".repeat(2_000));
    let file = format!(r#"{{"data": [{}]}}"#, vec![link; 2_200].join(","));
    let rows = read(file.as_bytes(), Hints::default()).unwrap();
    assert_eq!(rows.iter().filter(|row| row.links.is_ok()).count(), 2_200);
}

#[test]
fn a_link_may_keep_values_in_objects() {
    for item in [
        r#"{"slug": "a", "clicks": 3, "page": {"url": "https://x.org"}}"#,
        r#"{"url": "/a", "hits": 3, "action_data": {"url": "https://x.org"}}"#,
        r#"{"hits": 3, "redirect": {"source_url": "/a", "target_url": "https://x.org"}}"#,
        r#"{"slug": "a", "url": "x.org", "hits": 3, "user": {"website": "https://me.org"}}"#,
        r#"{"slug": "a", "url": "x.org", "hits": 3, "analytics": {"enabled": false}}"#,
        r#"{"slug": "a", "url": "x.org", "hits": {"$numberInt": "3"}}"#,
    ] {
        for file in [item.to_owned(), format!(r#"{{"redirects": [{item}]}}"#)] {
            check(file, &["1 /a x.org/ clicks=3"]);
        }
    }
    let item = r#"{"url": "x.org", "createdAt": {"$date": {"$numberLong": "1741082400000"}}}"#;
    check(item, &["1 /? x.org/ created=2025-03-04T10:00:00Z"]);
}
