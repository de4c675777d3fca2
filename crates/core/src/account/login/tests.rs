use super::*;

#[test]
fn a_password_is_measured_in_characters_and_kept_as_typed() {
    for (typed, is_allowed) in [
        ("a".repeat(9), false),
        ("a".repeat(10), true),
        ("é".repeat(9), false),
        ("e\u{301}".repeat(256), true),
        ("a".repeat(257), false),
        ("two lines\nof text".into(), false),
    ] {
        assert_eq!(typed.parse::<NewPassword>().is_ok(), is_allowed, "{typed}");
    }
    assert_eq!(Password::new(" Cafe\u{301} ").reveal(), " Café ");
}

#[test]
fn a_derived_token_depends_on_its_purpose_and_its_secret() {
    let token = Token::derived("ab", "c");
    assert_eq!(token.reveal().parse(), Ok(Token::derived("ab", "c")));
    for (purpose, secret) in [("a", "bc"), ("ab", "d"), ("b", "c")] {
        assert_ne!(token, Token::derived(purpose, secret));
    }
}
