use super::*;

#[test]
fn a_host_has_one_spelling() {
    for (typed, host) in [
        ("Go.Example.COM.:8443", "go.example.com"),
        (" https://go.example.com/ ", "go.example.com"),
        ("BÜCHER.example", "xn--bcher-kva.example"),
        ("XN--bcher-kva.example", "xn--bcher-kva.example"),
        ("go", "go"),
        ("192.0.2.7:8080", "192.0.2.7"),
        ("[::1]:80", "[::1]"),
    ] {
        assert_eq!(Domain::parse(typed).unwrap().host(), Some(host), "{typed}");
    }
}

#[test]
fn only_a_host_is_a_domain() {
    for typed in
        ["", ".", "a..b", "a b", "*.a.example", "a.example/s", "a.example?x", "me@a.example"]
    {
        assert!(Domain::parse(typed).is_err(), "{typed}");
    }
}

#[test]
fn a_number_is_no_domain() {
    for typed in ["123", "0", "1.2", "0x7f", "http://3221225991/", "192.0.2.07"] {
        assert!(Domain::parse(typed).is_err(), "{typed}");
    }
}
