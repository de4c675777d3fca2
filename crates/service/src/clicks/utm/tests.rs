use super::*;

fn values(location: &str) -> [CompactString; 3] {
    let mut traits = Traits::default();
    set(&mut traits, location);
    DIMENSIONS.map(|dimension| traits[dimension].clone())
}

#[test]
fn values_come_from_the_query_alone() {
    let none = [Traits::UNKNOWN; 3];
    for (rest, expected) in [
        (
            "?utm_source=News&utm_medium=e+mail&a&utm_campaign=%C3%A9t%C3%A9",
            ["News", "e mail", "été"],
        ),
        ("?utm_medium=first&utm_medium=second#utm_source=x", ["unknown", "first", "unknown"]),
        ("?utm_campaign=%20a%00b%0A=%FF", ["unknown", "unknown", "ab=\u{FFFD}"]),
        ("?utm_source=&utm_source=late&utm_medium&utm_campaign=%09", none),
        ("?xutm_source=a&utm_sources=b&next=/?utm_medium=c", none),
        ("/utm_source=a#?utm_medium=b", none),
        ("", none),
    ] {
        assert_eq!(values(&format!("https://example.com{rest}")), expected, "{rest}");
    }
}

#[test]
fn a_long_value_is_cut_between_characters() {
    let [source, ..] =
        values(&format!("https://example.com/?utm_source=a{}", "%C3%A9".repeat(500)));
    assert_eq!(source, format!("a{}", "é".repeat(99)));
}
