use proptest::{prelude::*, test_runner::RngSeed};

use super::{InvalidDestination::*, *};

#[test]
fn a_missing_scheme_is_supplied_only_before_a_plain_host() {
    for (typed, expected) in [
        ("//example.com/a", Ok("https://example.com/a")),
        ("example.com?next=http://a.example", Ok("https://example.com/?next=http://a.example")),
        ("bücher.example", Ok("https://xn--bcher-kva.example/")),
        ("192.0.2.1:8080/a", Ok("https://192.0.2.1:8080/a")),
        ("[2001:db8::1]/a", Ok("https://[2001:db8::1]/a")),
        ("\u{FEFF}example.com\u{200B}", Ok("https://example.com/")),
        ("someone@example.com", Err(NotAnAddress)),
        ("/docs/setup.html", Err(NotAnAddress)),
        ("/setup.html", Err(NotAnAddress)),
        ("../setup.html", Err(NotAnAddress)),
        ("\"example.com\"", Err(NotAnAddress)),
        ("com.example.app://open", Err(NotAnAddress)),
        ("Menu.PDF", Err(NotAnAddress)),
        ("index.php?id=3", Err(NotAnAddress)),
        ("3.14", Err(NotAnAddress)),
        ("menu.", Err(NotAnAddress)),
        ("tel:5550100", Err(NotAnAddress)),
        ("javascript:1/alert(1)", Err(NotAnAddress)),
        ("FTP://example.com", Err(Scheme("ftp".into()))),
    ] {
        let parsed = Destination::parse(typed);
        assert_eq!(parsed.as_ref().map(Destination::as_str), expected.as_deref(), "{typed}");
    }
}

#[test]
fn an_address_that_was_pasted_onto_another_is_refused() {
    for typed in
        ["https://https://example.com/a", "http://HTTPS//example.com", "https://www.http://a"]
    {
        assert_eq!(Destination::parse(typed), Err(DoubledScheme), "{typed}");
    }
    for typed in [
        "https://example.com/ahttps://example.com/b",
        "https://example.comhttp://example.org/",
        "https://example.com/https://example.com/",
        "https://example.com/a HTTPS://example.com/b",
        "https://example.com/a,https://example.com/b",
        "https://example.com/?id=1https://example.com/?id=2",
        "https://example.com/?id=1 https://example.com/?id=2",
        "example.com/ahttps://example.com/b",
    ] {
        assert_eq!(Destination::parse(typed), Err(TwoAddresses), "{typed}");
    }
    for typed in [
        "https://web.archive.org/web/2020/https://example.com/",
        "https://reader.example/https://example.com/",
        "https://example.com/sign-in?next=https://example.org/,https://example.net/",
        "https://example.com/share?text=Look%20https://example.org/",
        "https://example.com/share?text=Look at https://example.org/",
        "https://example.com/v3/__https://example.org/__",
    ] {
        assert!(Destination::parse(typed).is_ok(), "{typed}");
    }
}

#[test]
fn the_limit_holds_for_the_encoded_form() {
    let with_path = |path: String| Destination::parse(&format!("https://example.com/{path}"));
    assert!(with_path("a".repeat(16_364)).is_ok());
    assert_eq!(with_path("a".repeat(16_365)), Err(TooLong(16_385)));
    assert_eq!(with_path("é".repeat(3_000)), Err(TooLong(18_020)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_destination_fits_a_header_and_parses_to_itself(rest in "[ -~é菜🍕]{0,40}") {
        let destination = Destination::parse(&format!("https://example.com/{rest}")).unwrap();
        prop_assert!(destination.as_str().bytes().all(|byte| byte.is_ascii_graphic()));
        prop_assert_eq!(Destination::parse(destination.as_str()), Ok(destination));
    }
}
