use super::*;

#[test]
fn own_short_links_are_recognised_in_any_spelling() {
    for (public_url, destination, code) in [
        ("https://sho.rt", "https://sho.rt/abc", Some("abc")),
        ("https://sho.rt", "http://user@SHO.RT.:80/abc?x#y", Some("abc")),
        ("https://sho.rt", "https://sho.rt/", None),
        ("https://sho.rt", "https://sho.rt/-/help", None),
        ("https://sho.rt", "https://sho.rt:8443/abc", None),
        ("https://sho.rt", "https://www.sho.rt/abc", None),
        ("https://example.com/s/", "https://example.com/%73/abc", Some("abc")),
        ("https://example.com/s", "https://example.com/x/../s/abc", Some("abc")),
        ("https://example.com/s", "https://example.com/shop", None),
        ("http://127.0.0.1:8080", "http://localhost:8080/abc", Some("abc")),
        ("http://127.0.0.1:8080", "http://127.0.0.1:3000/abc", None),
    ] {
        let public_url: PublicUrl = public_url.parse().unwrap();
        let found = public_url.link_at(&Destination::parse(destination).unwrap(), |_| false);
        assert_eq!(found.as_ref().map(|key| key.code.as_str()), code, "{destination}");
    }
}

#[test]
fn a_short_url_is_ascii() {
    let public_url: PublicUrl = "https://Example.com/s/".parse().unwrap();
    let short_url = public_url
        .short_url(&LinkKey { domain: Domain::DEFAULT, code: Code::from_stored("café/a.b") });
    assert_eq!(short_url, "https://example.com/s/caf%C3%A9/a.b");
}

#[test]
fn only_a_plain_base_is_accepted() {
    for text in ["sho.rt", "ftp://sho.rt", "https://u@sho.rt", "https://sho.rt?a", "http://a/b c"] {
        assert!(text.parse::<PublicUrl>().is_err(), "{text}");
    }
}

#[test]
fn another_domain_has_its_links_at_its_root() {
    let public_url: PublicUrl = "https://example.com:8443/s".parse().unwrap();
    let key = LinkKey { domain: Domain::from_stored("go.example"), code: Code::from_stored("s/a") };
    assert_eq!(public_url.short_url(&key), "https://go.example:8443/s/a");
    let spelt = Destination::parse("http://GO.example.:8443/s/a").unwrap();
    assert_eq!(public_url.link_at(&spelt, |domain| *domain == key.domain), Some(key));
    assert_eq!(public_url.link_at(&spelt, |_| false), None);
}
