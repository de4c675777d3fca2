use super::*;

fn canonical(typed: &str) -> String {
    let Canonical { host, path, query } =
        Canonical::of(&Destination::parse(typed).unwrap()).unwrap();
    format!("{}{path}{}", host.as_str(), query.map(|query| format!("?{query}")).unwrap_or_default())
}

#[test]
fn spellings_of_one_address_have_one_form() {
    for (typed, expected) in [
        ("HTTP://User:Pass@WWW.Example.COM.:8080/A#top", "www.example.com/A"),
        ("http://..example...com../", "example.com/"),
        ("http://%65xample.com", "example.com/"),
        ("http://bücher.example/ü", "xn--bcher-kva.example/%C3%BC"),
        ("http://ｅｘａｍｐｌｅ。com/", "example.com/"),
        ("http://example.com/a/./b/../c//d", "example.com/a/c/d"),
        ("http://example.com/a/b/%252e%252e", "example.com/a/"),
        ("http://example.com/%252e%252e%2F%252e%252e/a", "example.com/a"),
        ("http://example.com\\a\\b", "example.com/a/b"),
        ("http://example.com/%2561%25%36%32", "example.com/ab"),
        ("http://example.com/%2525252525/%zz/%23 x", "example.com/%25/%25zz/%23%20x"),
        ("http://example.com/a?", "example.com/a?"),
        ("http://example.com//a?b//../%63?d", "example.com/a?b//../c?d"),
        ("http://3405803783/", "203.0.113.7/"),
        ("http://0xcb.0.0161.7./", "203.0.113.7/"),
        ("http://203.0.28935/", "203.0.113.7/"),
        ("http://203.0.113.7../", "203.0.113.7/"),
        ("http://[::ffff:cb00:7107]/", "203.0.113.7/"),
        ("http://[64:ff9b::203.0.113.7]/", "203.0.113.7/"),
        ("http://[2001:0DB8:0:0::0001]/", "[2001:db8::1]/"),
    ] {
        assert_eq!(canonical(typed), expected, "{typed}");
    }
}

#[test]
fn an_address_is_under_no_domain() {
    let parents = |host: &str| {
        let host = CanonicalHost::of(Host::parse(host).unwrap());
        host.and_parents().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(parents("a.b.example"), "a.b.example b.example example");
    assert_eq!(parents(&("a.".repeat(8_000) + "example")).split(' ').count(), 124);
    assert_eq!(parents("203.0.113.7"), "203.0.113.7");
}
