use axum::http::{HeaderMap, HeaderValue};

use super::*;

fn client(peer: &str, lines: &[(&'static str, &[u8])]) -> Client {
    let proxies = Proxies::new(
        vec!["10.0.0.0/8".parse().unwrap(), "fd00::/8".parse().unwrap()],
        ["cf-ipcountry", "x-country-code"].map(HeaderName::from_static).into(),
    );
    let mut headers = HeaderMap::new();
    for (name, value) in lines {
        headers.append(*name, HeaderValue::from_bytes(value).unwrap());
    }
    proxies.client(proxies.peer(peer.parse().unwrap()), &headers)
}

#[track_caller]
fn check(peer: &str, forwarded: &[&[u8]], expected: &str) {
    let lines: Vec<_> = forwarded.iter().map(|line| ("x-forwarded-for", *line)).collect();
    assert_eq!(client(peer, &lines).address.to_string(), expected);
}

#[test]
fn an_untrusted_peers_headers_are_ignored() {
    check("192.0.2.1", &[b"203.0.113.7"], "192.0.2.1");
    check("::ffff:192.0.2.1", &[b"10.0.0.2"], "192.0.2.1");
    assert_eq!(client("192.0.2.1", &[("cf-ipcountry", b"DE")]).country, None);
}

#[test]
fn the_client_is_the_rightmost_untrusted_address() {
    check("10.0.0.1", &[b"203.0.113.7"], "203.0.113.7");
    check("10.0.0.1", &[b"192.0.2.1, 203.0.113.7,10.0.0.2 ,\tfd00::1"], "203.0.113.7");
    check("10.0.0.1", &[b"192.0.2.1", b"10.0.0.3, 203.0.113.7", b"10.0.0.2"], "203.0.113.7");
    check("10.0.0.1", &[b"203.0.113.7, ,", b""], "203.0.113.7");
    check("10.0.0.1", &[b"caf\xE9, nonsense, 203.0.113.7"], "203.0.113.7");
}

#[test]
fn every_spelling_of_an_address_is_read() {
    check("fd00::2", &[b"203.0.113.7:4711"], "203.0.113.7");
    check("fd00::2", &[b"2001:DB8::7"], "2001:db8::7");
    check("fd00::2", &[b"[2001:db8::7]"], "2001:db8::7");
    check("fd00::2", &[b"[2001:db8::7]:4711"], "2001:db8::7");
    check("::ffff:10.0.0.1", &[b"::ffff:203.0.113.7, [::ffff:10.0.0.2]:80"], "203.0.113.7");
}

#[test]
fn without_an_untrusted_address_the_client_is_the_farthest_proxy() {
    check("10.0.0.1", &[], "10.0.0.1");
    check("10.0.0.1", &[b"10.0.0.3, 10.0.0.2"], "10.0.0.3");
    check("10.0.0.1", &[b"192.0.2.1, unknown, 10.0.0.2"], "10.0.0.2");
    check("10.0.0.1", &[b"192.0.2.1, 203.0.113.777"], "10.0.0.1");
}

#[test]
fn the_first_country_header_that_is_present_decides() {
    let country = |lines: &[_]| client("10.0.0.1", lines).country.map(|code| code.to_string());
    assert_eq!(country(&[("x-country-code", b"de")]).unwrap(), "DE");
    assert_eq!(country(&[("x-country-code", b"DE"), ("cf-ipcountry", b"FR")]).unwrap(), "FR");
    assert_eq!(country(&[("cf-ipcountry", b"DE"), ("cf-ipcountry", b"FR")]).unwrap(), "FR");
    for unknown in ["XX", "T1", "ZZ", "", "DEU", "é"] {
        let lines = [("cf-ipcountry", unknown.as_bytes()), ("x-country-code", b"DE")];
        assert_eq!(country(&lines), None, "{unknown}");
    }
}
