use super::*;

#[track_caller]
fn check(expected: Option<Disguise>, destinations: &[&str]) {
    for typed in destinations {
        assert_eq!(Disguise::of(&Destination::parse(typed).unwrap()), expected, "{typed}");
    }
}

#[test]
fn a_host_that_passes_for_another_is_a_look_alike() {
    let hosts = [
        "p\u{430}ypal.example",
        "www.g\u{3bf}ogle.example",
        "\u{435}\u{445}\u{440}\u{43e}.example",
    ];
    check(Some(Disguise::LookAlike), &hosts);
    check(Some(Disguise::LookAlike), &["\u{261}oogle.example", "xn--pypal-4ve.example/"]);
}

#[test]
fn honest_international_names_are_not() {
    check(None, &["bücher.example", "пример.example", "оса.рф", "παράδειγμα.example"]);
    check(None, &["例えabc.example", "æble.example", "kırmızı.example", "it-школа.example"]);
    check(None, &["i❤.example", "مثال.example", "example.com/xn--pypal-4ve/a.b@c"]);
}

#[test]
fn a_site_in_place_of_a_user_name_is_a_disguise() {
    check(Some(Disguise::UserInfo), &["https://bank.example@bad.example/"]);
    for dot in ["%2E", "%2e", "。", "%E3%80%82", "．", "｡", "․", "﹒", "·", "٠"] {
        check(Some(Disguise::UserInfo), &[&format!("https://bank{dot}example@bad.example/")]);
        check(Some(Disguise::UserInfo), &[&format!("https://www:bank{dot}example@bad.example/")]);
    }
    check(None, &["https://user:password@example.com/", "https://zoë:p%40ss@example.com/"]);
}
