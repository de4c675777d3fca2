use super::*;
use crate::{Canonical, Destination};

fn host(name: &str) -> CanonicalHost {
    Canonical::of(&Destination::parse(&format!("http://{name}/")).unwrap()).unwrap().host
}

#[test]
fn private_hosts_are_known_in_any_spelling() {
    let private = "127.1 0x7f000001 0 10.0.0.1 172.31.0.1 192.168.0.1. 169.254.0.1 100.64.0.1 \
        255.255.255.255 [::1] [::] [fd00::1] [fe80::1] [::ffff:10.0.0.1] [64:ff9b::10.0.0.1] \
        LOCALHOST. a.localhost router printer.local db.internal 10.0.0.1.nip.io";
    let public = "203.0.113.1 172.32.0.1 100.128.0.1 [2001:db8::1] example.com local.example";
    for (names, expected) in [(private, true), (public, false)] {
        names.split(' ').for_each(|name| assert_eq!(host(name).is_private(), expected, "{name}"));
    }
}

#[test]
fn a_shortener_is_known_with_its_subdomains() {
    let found = ["BIT.ly.", "www.tinyurl.com", "orbit.ly", "bit.ly.example"].map(host);
    assert_eq!(found.map(|host| host.is_shortener()), [true, true, false, false]);
}

#[test]
fn addresses_are_grouped_by_their_prefixes() {
    let groups = |address: &str| {
        [subscriber, household, network].map(|group| group(address.parse().unwrap()).to_string())
    };
    assert_eq!(groups("::ffff:203.0.113.7"), ["203.0.113.7", "203.0.113.7", "203.0.113.0"]);
    assert_eq!(groups("2001:db8:1:2:3::4"), ["2001:db8:1:2::", "2001:db8:1::", "2001:db8:1::"]);
}
