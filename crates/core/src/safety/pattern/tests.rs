use super::*;

#[track_caller]
fn check(entry: &str, covered: &[&str], spared: &[&str]) {
    let pattern: Pattern = entry.parse().unwrap();
    let covers = |typed: &&&str| {
        let mut found = false;
        for address in Canonical::readings(&Destination::parse(typed).unwrap()) {
            Pattern::each_covering(&address, |key| found |= key == pattern.key());
        }
        found
    };
    let found: Vec<_> = covered.iter().chain(spared).filter(covers).copied().collect();
    assert_eq!(found, covered, "{entry}");
}

#[test]
fn a_host_covers_its_subdomains() {
    for entry in
        ["bad.example", " BAD.example. ", "*.bad.example", ".bad.example", "bad.example:81"]
    {
        check(
            entry,
            &["bad.example", "http://good.example@a.b.Bad.Example.:8443/x?y#z"],
            &["notbad.example", "bad.example.org", "https://bad.example@good.example/bad.example"],
        );
    }
    check("bücher.example", &["xn--bcher-kva.example", "www.BÜCHER.example"], &["bucher.example"]);
    check("*.zip", &["a.zip"], &["zip.example/a.zip"]);
    check(
        "203.0.113.7",
        &["http://0xcb007107/a", "http://[::ffff:203.0.113.7]"],
        &["203.0.113.70"],
    );
    check("2001:db8::1", &["http://[2001:db8:0::1]:81/"], &["http://[2001:db8::2]/"]);
}

#[test]
fn an_entry_covers_its_host_with_and_without_www() {
    let both = ["bad.example/a/b", "www.bad.example/a/b"];
    for entry in ["https://www.bad.example/", "https://bad.example/a/", "www.bad.example/a/b"] {
        check(entry, &both, &["my.bad.example/a/b", "www.my.bad.example/a/b"]);
    }
    check("www.bad.example", &both, &["my.bad.example", "wwwbad.example"]);
    check("www.example", &["www.example"], &["good.example"]);
}

#[test]
fn an_ampersand_may_be_escaped_on_either_side() {
    let spellings =
        ["&", "&amp;", "&amp;amp;"].map(|and| format!("bad.example/a{and}b?c=1{and}d=2"));
    for entry in &spellings {
        check(entry, &spellings.each_ref().map(String::as_str), &["bad.example/a&b?c=1&d=3"]);
    }
    // An entry of the first release has kept its escape.
    let mut keys = Vec::new();
    let address = Canonical::of(&Destination::parse("bad.example/a?b&amp;c").unwrap()).unwrap();
    Pattern::each_covering(&address, |key| keys.push(key.to_owned()));
    assert!(keys.contains(&"bad.example/a?b&amp;c".to_owned()));
}

#[test]
fn a_page_covers_its_spellings_and_not_its_neighbours() {
    check(
        "http://shared.example/a/Login.php",
        &[
            "https://shared.example:8443/A/LOGIN.PHP",
            "shared.example/x/../a//%4cogin.php/",
            "shared.example/a/login.php?utm=1#top",
        ],
        &["shared.example/a/", "shared.example/a/login.php2", "my.shared.example/a/login.php"],
    );
    check(
        "shared.example/open?id=7",
        &["shared.example/open?ID=%37", "shared.example/open?id=7&utm=1"],
        &["shared.example/open", "shared.example/open?id=77"],
    );
    check("https://app.example/#/view/7", &["app.example/?a"], &["app.example/other"]);
}

#[test]
fn a_folder_covers_what_is_under_it() {
    let deep = format!("shared.example/bad/{}", "a/".repeat(100));
    check(
        "https://shared.example/bad/",
        &[
            "shared.example/bad",
            "shared.example/bad/a/b?c",
            &deep,
            "shared.example/bad/a.php/%252e%252e%2F..%2Fok",
        ],
        &["shared.example/", "shared.example/badge"],
    );
    check("http://bad.example", &["bad.example", "bad.example/a"], &["my.bad.example"]);
}

#[test]
fn what_is_no_host_or_address_is_refused() {
    for typed in [
        "",
        "com",
        "localhost",
        "*.",
        "12345",
        "1.5",
        "192.0.2.0/24",
        "a b.example",
        "<p>",
        "a,b.example",
    ] {
        assert!(typed.parse::<Pattern>().is_err(), "{typed}");
    }
    assert!("ftp://bad.example/a".parse::<Pattern>().is_err());
}

#[test]
fn keys_are_a_stored_format() {
    let typed = ["A.example", "a.example/B/", "a.example/B", "a.example/B/?C=1", "a.example/#b"];
    let keys = ["a.example", "a.example/b/", "a.example/b?", "a.example/b?c=1", "a.example/?"];
    assert_eq!(typed.map(|typed| typed.parse::<Pattern>().unwrap().0), keys);
}

#[test]
fn what_is_shown_can_be_typed_in_again() {
    let typed = "*.zip a.example ::1 192.0.2.1 a.example/ a.example/b a.example/b?c a.example/#b";
    for pattern in typed.split(' ').map(|typed| typed.parse::<Pattern>().unwrap()) {
        assert_eq!(pattern.to_string().parse(), Ok(pattern));
    }
}
