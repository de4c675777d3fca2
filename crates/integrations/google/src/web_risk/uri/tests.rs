use super::*;

fn uri(typed: &str) -> Option<String> {
    of(&Destination::parse(typed).unwrap()).unwrap()
}

#[test]
fn it_is_canonical_and_valid() {
    for (typed, expected) in [
        ("https://ann:secret@Example.com:8443/a?b=c#d", "https://example.com/a?b=c"),
        ("http://example.com/%2561//b c", "http://example.com/a/b%20c"),
        ("http://example.com/%5C|?{a}[]=%", "http://example.com/%5C%7C?%7Ba%7D%5B%5D=%25"),
        ("http://[2001:db8::1]/", "http://[2001:db8::1]/"),
    ] {
        assert_eq!(uri(typed).unwrap(), expected);
    }
    assert_eq!(uri("http://../a"), None);
}

#[test]
fn a_cut_splits_no_escape() {
    for shift in 0..5 {
        let typed = format!("http://example.com/{}{}", "a".repeat(shift), "%FF".repeat(5_000));
        let cut = uri(&typed).unwrap();
        assert!(typed.starts_with(&cut) && cut.ends_with("%FF"), "{shift}");
        let sent: usize = byte_serialize(cut.as_bytes()).map(str::len).sum();
        assert!((MAX_BYTES - 4..=MAX_BYTES).contains(&sent), "{sent}");
    }
}
