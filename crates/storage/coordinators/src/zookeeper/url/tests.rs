use super::*;

#[test]
fn the_url_names_the_parent_of_the_mark() {
    for (text, parent, has_tls) in [
        ("zookeeper://a", "/hopwell", false),
        ("zookeeper://me:secret@a:1,[::1]/apps/links/", "/apps/links", false),
        ("zookeeper://a/x?tls=true", "/x", true),
    ] {
        let url: ZooKeeperUrl = text.parse().unwrap();
        assert_eq!((url.parent.as_str(), url.tls.is_some()), (parent, has_tls));
        assert!(!format!("{0} {0:?}", url.address).contains("secret"));
        assert!(
            crate::zookeeper::Znode::new(&url).is_ok(),
            "it needs neither a server nor a runtime"
        );
    }
}

#[test]
fn a_mistake_is_named_without_the_password() {
    for (text, advice) in [
        ("zk://me:secret@a", "zookeeper://"),
        ("zookeeper://secret@a", "USER:PASSWORD@"),
        ("zookeeper://m%3Ae:secret@a", "colon"),
        ("zookeeper://me:secret@a/x//y", "its path"),
        ("zookeeper://me:secret@a/x/..", "its path"),
        ("zookeeper://me:secret@a/x%00", "its path"),
        ("zookeeper://me:secret@a/zookeeper/x", "the server's own"),
        ("zookeeper://me:secret@a?ssl=true", "it takes tls"),
        ("zookeeper://me:secret@a?tls_ca=Cargo.toml", "no PEM certificate"),
    ] {
        let InvalidValue(message) = text.parse::<ZooKeeperUrl>().err().unwrap();
        assert!(message.contains(advice) && !message.contains("secret"), "{text}: {message}");
    }
}
