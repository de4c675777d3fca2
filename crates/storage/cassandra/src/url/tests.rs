use super::CassandraUrl;

#[test]
fn every_part_is_read() {
    let text = "cassandra://ann:s3cret@a,b:9142/Links?datacenter=eu&replication=eu:3,us-east:2";
    let url: CassandraUrl = text.parse().unwrap();
    assert_eq!(url.hosts().collect::<Vec<_>>(), ["a:9042", "b:9142"]);
    assert_eq!(url.credentials(), Some(("ann", "s3cret")));
    assert_eq!((&*url.keyspace, url.datacenter.as_deref()), ("Links", Some("eu")));
    assert_eq!(url.replication, Some([("eu".into(), 3), ("us-east".into(), 2)].into()));
    assert_eq!(format!("{url} {url:?}"), ["cassandra://a,b:9142/Links"; 2].join(" "));
}

#[test]
fn a_host_is_enough() {
    let url: CassandraUrl = "cassandra://db".parse().unwrap();
    assert_eq!((&*url.keyspace, url.credentials(), url.tls.is_some()), ("hopwell", None, false));
}

#[test]
fn mistakes_are_named_without_the_password() {
    for (text, complaint) in [
        ("postgres://ann:s3cret@db", "cassandra://"),
        ("cassandra://:s3cret@db", "together"),
        ("cassandra://ann:s3cret@db/my-links", "underscores"),
        ("cassandra://ann:s3cret@db/a%22b", "underscores"),
        ("cassandra://ann:s3cret@db?datacenter=", "no name"),
        ("cassandra://ann:s3cret@db?replication=3", "dc1:3"),
        ("cassandra://ann:s3cret@db?replication=eu:0", "dc1:3"),
        ("cassandra://ann:s3cret@db?replication=eu:1,eu:2", "once"),
        ("cassandra://ann:s3cret@db?replication=eu:3&datacenter=us", "no copy in us"),
        ("cassandra://ann:s3cret@db?ssl=true", "no option \"ssl\""),
    ] {
        let error = text.parse::<CassandraUrl>().unwrap_err().to_string();
        assert!(error.contains(complaint) && !error.contains("s3cret"), "{text}: {error}");
    }
}
