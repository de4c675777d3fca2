use super::*;

#[test]
fn folded_forms_are_pinned() {
    for (spellings, folded) in [
        (&["Menu", "MENU", "menu"][..], "menu"),
        (&["Меню", "МЕНЮ"], "меню"),
        (&["Straße", "STRASSE", "STRAẞE"], "strasse"),
        (&["ΟΔΟΣ", "οδος"], "οδοσ"),
        (&["İzmir", "IZMIR", "ızmır"], "izmir"),
        (&["CAFE\u{301}", "café"], "café"),
        (&["❤\u{FE0F}", "❤"], "❤"),
        (&["菜单"], "菜单"),
    ] {
        for spelling in spellings {
            assert_eq!(Code::requested(spelling).unwrap().folded().as_str(), folded, "{spelling}");
        }
    }
}

#[test]
fn folding_joins_every_letter_with_its_other_cases() {
    let letters = ('\0'..=char::MAX).filter(|c| c.is_lowercase() || c.is_uppercase());
    for letter in letters.map(String::from) {
        let fold = |text: &str| Code::requested(text).unwrap().folded();
        assert_eq!(fold(&letter.to_uppercase()), fold(&letter), "{letter}");
        assert_eq!(fold(&letter.to_lowercase()), fold(&letter), "{letter}");
    }
}

#[test]
fn a_path_is_decoded_once() {
    for (path, code) in [
        ("caf%C3%A9", Some("café")),
        ("cafe%CC%81", Some("café")),
        ("docs%2Fsetup", Some("docs/setup")),
        ("a%2520b", Some("a%20b")),
        ("%FF", None),
        ("a%00", None),
        ("", None),
    ] {
        assert_eq!(Code::from_path(path).as_ref().map(Code::as_str), code, "{path}");
    }
}

#[test]
fn trailing_punctuation_is_removed() {
    for (code, bare) in [("a).", Some("a")), ("a/b/", Some("a/b")), ("a.b", None), ("!!", None)] {
        let without = Code::from_stored(code).without_trailing_punctuation();
        assert_eq!(without.as_ref().map(Code::as_str), bare, "{code}");
    }
}

#[test]
fn only_reserved_paths_are_ours() {
    for path in ["", "-", "-/ready", "api/v1/links", "API/x", "v4/", "robots.txt"] {
        assert!(is_our_route(path), "{path}");
    }
    for path in ["api", "rest", "v4", "apis/x", "admin", "metrics", "-x", "x/api/y"] {
        assert!(!is_our_route(path), "{path}");
    }
}

#[test]
fn an_imported_code_need_only_be_reachable() {
    for code in ["007", "api", "V4", "a b", "c++", "50%", "@me", "x.", "docs/setup", "❤\u{FE0F}"]
    {
        assert_eq!(Code::imported(code).unwrap().as_str(), code);
    }
    let long = "a".repeat(Code::MAX_CHARS + 1);
    for code in ["", &long, "-", "api/x", "robots.txt", "a//b", "a/../b", "/a", "a\nb", "a\u{200B}"]
    {
        assert!(Code::imported(code).is_err(), "{code}");
    }
}
