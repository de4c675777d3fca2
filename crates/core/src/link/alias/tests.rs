use super::{InvalidAlias::*, *};

#[test]
fn any_script_and_emoji_are_accepted() {
    let longest = "ü".repeat(128);
    let scotland = "🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}";
    let latin = ["a", "Menu", "docs/v1.2/set-up_~", ".hidden", "admin", "apis", "x/api", &longest];
    let scripts = ["меню", "菜单", "コーヒー", "हिन्दी", "น้ำ", "قائمة", "می\u{200C}روم", "٣٤"];
    let emoji = ["🍕", "❤\u{FE0F}", "👩🏽\u{200D}💻", "🇩🇪", "1\u{FE0F}\u{20E3}", scotland];
    for alias in latin.into_iter().chain(scripts).chain(emoji) {
        assert_eq!(Alias::parse(alias).unwrap().code().as_str(), alias);
    }
}

#[test]
fn an_alias_is_normalised_before_it_is_measured() {
    let alias = Alias::parse(&"e\u{301}".repeat(128)).unwrap();
    assert_eq!(alias.code().as_str(), "é".repeat(128));
}

#[test]
fn each_refusal_has_its_cause() {
    for (alias, cause) in [
        ("", Length(0)),
        (&"a".repeat(129), Length(129)),
        ("two words", Character(' ')),
        ("a+", Character('+')),
        ("a%20", Character('%')),
        ("a\n", Character('\n')),
        ("a\u{202E}b", Character('\u{202E}')),
        ("pay\u{200D}pal", Character('\u{200D}')),
        ("menu\u{FE0F}", Character('\u{FE0F}')),
        ("\u{3164}", Character('\u{3164}')),
        ("\u{301}a", Character('\u{301}')),
        ("/a", Segment),
        ("a/", Segment),
        ("a//b", Segment),
        ("a/../b", Segment),
        ("...", Segment),
        ("a.", TrailingDot),
        ("-", Reserved("-")),
        ("API", Reserved("api")),
        ("V4/x", Reserved("v4")),
        ("reſt", Reserved("rest")),
        (".well-known/x", Reserved(".well-known")),
        ("Robots.txt", Reserved("robots.txt")),
        ("favicon.ico", Reserved("favicon.ico")),
        ("yourls-api.php", Reserved("yourls-api.php")),
    ] {
        assert_eq!(Alias::parse(alias), Err(cause), "{alias:?}");
    }
}
