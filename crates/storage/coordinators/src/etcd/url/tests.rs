use super::*;

#[test]
fn the_url_names_the_members_and_the_key() {
    for (text, members, key) in [
        ("etcd://a", "http://a:2379/", "/hopwell/high-water-mark"),
        (
            "etcd://me:secret@a:1,[::1]/x/y/",
            "http://a:1/ http://[::1]:2379/",
            "/x/y/high-water-mark",
        ),
        ("etcd://a/x?tls=true", "https://a:2379/", "/x/high-water-mark"),
    ] {
        let url: EtcdUrl = text.parse().unwrap();
        assert_eq!(url.members.iter().map(Url::as_str).collect::<Vec<_>>().join(" "), members);
        assert_eq!(url.key, key);
        assert!(!format!("{0} {0:?}", url.address).contains("secret"));
        assert!(crate::etcd::Key::new(&url).is_ok(), "it needs neither a server nor a runtime");
    }
}

#[test]
fn a_mistake_is_named_without_the_password() {
    for (text, advice) in [
        ("https://me:secret@a", "etcd://"),
        ("etcd://secret@a", "USER:PASSWORD@"),
        ("etcd://:secret@a", "USER:PASSWORD@"),
        ("etcd://me:secret@1.2.3.4.5", "a host"),
        ("etcd://me:secret@a?ssl=true", "it takes tls"),
        ("etcd://me:secret@a?tls_ca=Cargo.toml", "no PEM certificate"),
    ] {
        let InvalidValue(message) = text.parse::<EtcdUrl>().err().unwrap();
        assert!(message.contains(advice) && !message.contains("secret"), "{text}: {message}");
    }
}
