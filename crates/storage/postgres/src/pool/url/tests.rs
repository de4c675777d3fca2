use tokio_postgres::config::{Host, SslMode};

use super::*;

fn parse(text: &str) -> PostgresUrl {
    text.parse().unwrap()
}

#[test]
fn each_host_gets_the_credentials_and_its_own_port() {
    let url = parse("postgresql://ann:p%3Fw@one:6432,[::1]/links?pool_size=3&connect_timeout=2");
    let [one, two] = url.0.servers.as_slice() else { panic!("there are two hosts") };
    assert_eq!((one.get_hosts(), one.get_ports()), (&[Host::Tcp("one".into())][..], &[6432][..]));
    assert_eq!((two.get_hosts(), two.get_ports()), (&[Host::Tcp("::1".into())][..], &[5432][..]));
    assert_eq!((two.get_user(), two.get_password()), (Some("ann"), Some(&b"p?w"[..])));
    assert_eq!((two.get_dbname(), two.get_ssl_mode()), (Some("links"), SslMode::Prefer));
    assert_eq!((url.pool_size(), url.0.connect_timeout), (3, Duration::from_secs(2)));
}

#[test]
fn the_urls_of_managed_services_are_parsed() {
    let url = parse("postgres://a:b@db/c?sslmode=require&channel_binding=require&options=x%3Dy");
    let server = &url.0.servers[0];
    assert_eq!(server.get_ssl_mode(), SslMode::Require);
    assert_eq!(server.get_channel_binding(), ChannelBinding::Require);
    assert_eq!(server.get_options(), Some("x=y"));
    assert_eq!(parse("postgres://db?user=ann&password=b").0.servers[0].get_dbname(), Some("ann"));
}

#[test]
fn a_url_displays_without_secrets() {
    let url = parse("postgres://ann:hunter2@db:5433/links?password=hunter3");
    assert_eq!(format!("{url} {url:?}"), "postgres://db:5433/links postgres://db:5433/links");
}

#[test]
fn mistakes_are_named() {
    for (text, expected) in [
        ("mysql://a:hunter2@db/c", "postgres://"),
        ("postgres://db/c", "name a user"),
        ("postgres://a:hunter2@db/c?ssl_mode=require", "no option \"ssl_mode\""),
        ("postgres://a:hunter2@db/c?sslmode=on", "its sslmode is"),
        ("postgres://a:hunter2@db/c?sslmode=verify-ca", "needs sslrootcert"),
        ("postgres://a:hunter2@db/c?sslmode=require&sslrootcert=system", "verify-full"),
        ("postgres://a:hunter2@db/c?sslrootcert=missing.pem", "cannot read missing.pem"),
        ("postgres://a:hunter2@db/c?sslcert=client.pem", "together"),
        ("postgres://a:hunter2@db/c?pool_size=0", "from 1 to 1000"),
    ] {
        let message = text.parse::<PostgresUrl>().unwrap_err().to_string();
        assert!(message.contains(expected) && !message.contains("hunter2"), "{text}: {message}");
    }
}
