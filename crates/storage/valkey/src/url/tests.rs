use super::*;

#[test]
fn the_url_says_how_to_connect() {
    for (text, has_tls, database, is_cluster) in [
        ("redis://cache", false, 0, false),
        ("valkey://:secret@cache:6380/3", false, 3, false),
        ("rediss://me:secret@[::1]/", true, 0, false),
        ("valkeys://a,b:7001", true, 0, true),
        ("redis://cache/0?cluster=true&tls=true", true, 0, true),
    ] {
        let url: ValkeyUrl = text.parse().unwrap();
        let found = (url.tls.is_some(), url.database, url.is_cluster);
        assert_eq!(found, (has_tls, database, is_cluster), "{text}");
        assert!(!format!("{url} {url:?}").contains("secret"));
        assert!(crate::Valkey::new(&url).is_ok(), "it needs neither a server nor a runtime");
    }
}

#[test]
fn a_mistake_is_named_without_the_password() {
    for (text, advice) in [
        ("http://:secret@cache", "redis://"),
        ("redis://secret@cache", ":PASSWORD@"),
        ("redis://:secret@cache/links", "number of a database"),
        ("redis://:secret@a,b/1", "database 0"),
        ("redis://:secret@a,b?cluster=false", "several hosts"),
        ("redis://:secret@cache?ssl=true", "it takes cluster, tls"),
        ("rediss://:secret@cache?tls=false", "both on and off"),
        ("rediss://:secret@cache?tls_ca=Cargo.toml", "no PEM certificate"),
    ] {
        let InvalidValue(message) = text.parse::<ValkeyUrl>().unwrap_err();
        assert!(message.contains(advice) && !message.contains("secret"), "{text}: {message}");
    }
}
