use super::*;

fn parse(text: &str) -> Address {
    text.parse().unwrap()
}

#[test]
fn every_part_is_read() {
    let mut address = parse(" ETCD://me:p%3Fw@a:1, b ,[::1]:3,[::2]/x/?Tls_Ca=%2Fca.pem&on ");
    assert_eq!((address.user.as_deref(), address.password.as_deref()), (Some("me"), Some("p?w")));
    assert_eq!(address.to_string(), "etcd://a:1,b,[::1]:3,[::2]/x");
    assert_eq!(address.hosts[3].with_port(9), "[::2]:9");
    assert_eq!(address.take_option("tls_ca").as_deref(), Some("/ca.pem"));
    assert_eq!(address.take_switch("on"), Ok(Some(true)));
    assert_eq!(address.no_other_options(""), Ok(()));
}

#[test]
fn a_password_works_as_it_is_pasted() {
    let address = parse("redis://:a/b@c:d+e#f@host");
    assert_eq!((address.user, address.password.as_deref()), (None, Some("a/b@c:d+e#f")));
}

#[test]
fn no_message_holds_a_password() {
    for text in
        ["u:secret@h", "x://u:secret?@h", "x://u:1?secret@h", "x://u:secret@", "x://u:secret"]
    {
        let message = text.parse::<Address>().unwrap_err().0;
        assert!(!message.contains("secret"), "{message}");
    }
}

#[test]
fn tls_is_never_off_by_mistake() {
    let is_on = |text, by_scheme| parse(text).take_tls(by_scheme).map(|tls| tls.is_some());
    assert_eq!(is_on("x://h", false), Ok(false));
    assert_eq!(is_on("x://h?tls=false", false), Ok(false));
    assert_eq!(is_on("x://h?tls=TRUE", false), Ok(true));
    assert_eq!(is_on("x://h", true), Ok(true));
    assert!(is_on("x://h?tls=false", true).is_err());
    assert!(is_on("x://h?tls=maybe", false).is_err());
    assert!(is_on("x://h?tls_ca=no-such.pem", false).unwrap_err().0.contains("no-such.pem"));
    assert!(parse("x://h?ssl=true").no_other_options("tls").unwrap_err().0.contains("\"ssl\""));
}
