use super::ClickHouseUrl;

#[test]
fn the_port_follows_tls_and_the_database_has_a_default() {
    let parts = |text: &str| {
        let url: ClickHouseUrl = text.parse().unwrap();
        format!("{} {} {:?} {url}", url.endpoint(), url.database(), url.raw_days)
    };
    assert_eq!(parts("clickhouse://a"), "http://a:8123 hopwell None clickhouse://a");
    assert_eq!(
        parts("ClickHouse://me:secret@a/b?tls&raw_ttl=13weeks"),
        "https://a:8443 b Some(91) clickhouse://a/b"
    );
}

#[test]
fn a_mistake_is_named() {
    for (text, cause) in [
        ("http://a", "starts with clickhouse://"),
        ("clickhouse://a,b", "one host"),
        ("clickhouse://a/b-c", "letters, digits"),
        ("clickhouse://a?raw_ttl=1d", "from 2d"),
        ("clickhouse://me:secret@a?secure=1", "no option \"secure\""),
    ] {
        let error = text.parse::<ClickHouseUrl>().err().unwrap().to_string();
        assert!(error.contains(cause) && !error.contains("secret"), "{text}: {error}");
    }
}
