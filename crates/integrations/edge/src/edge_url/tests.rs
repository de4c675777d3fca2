use super::*;

const ZONE: &str = "0123456789abcdef0123456789abcdef";

fn account_of(text: &str) -> Account {
    match text.parse::<EdgeUrl>().unwrap().kind {
        Kind::Cloudflare(account) | Kind::Fastly(account) => account,
        Kind::Nginx { .. } => panic!("{text} is no CDN"),
    }
}

#[test]
fn a_url_is_shown_without_its_token_and_options() {
    for (text, redacted) in [
        ("nginx+http://10.0.0.2:8081/", "nginx+http://10.0.0.2:8081"),
        ("NGINX+HTTPS://[::1]:8443", "nginx+https://[::1]:8443"),
        (&format!("cloudflare://s3cret@{ZONE}?rate=5/s"), &format!("cloudflare://{ZONE}")),
        ("fastly://s3cret@AbC123?endpoint=http://127.0.0.1:1/v", "fastly://AbC123"),
    ] {
        let url: EdgeUrl = text.parse().unwrap();
        assert_eq!([url.to_string(), format!("{url:?}")], [redacted; 2]);
    }
}

#[test]
fn a_cdn_has_its_own_endpoint_and_its_lowest_rate_unless_told_otherwise() {
    let cloudflare = account_of(&format!("cloudflare://a_B-1@{ZONE}"));
    assert_eq!(cloudflare.endpoint.as_str(), "https://api.cloudflare.com/client/v4");
    assert_eq!((&*cloudflare.token, cloudflare.rate), ("a_B-1", Rate::new(5, 60)));

    let fastly = account_of("fastly://token@AbC123");
    assert_eq!(fastly.endpoint.as_str(), "https://api.fastly.com/");
    assert_eq!((&*fastly.id, fastly.rate), ("AbC123", Rate::new(100_000, 3_600)));

    let other = account_of("fastly://token@AbC123?rate=50/s&endpoint=https://gateway.test/f");
    assert_eq!(other.endpoint.as_str(), "https://gateway.test/f");
    assert_eq!(other.rate, Rate::new(50, 1));
}

#[test]
fn a_fault_is_named_without_the_token() {
    for (text, error) in [
        ("s3cret", "give a URL"),
        ("varnish://s3cret@cache:80", "its scheme is"),
        ("nginx+http://cache", "HOST:PORT"),
        ("nginx+http://me:s3cret@cache:8081", "HOST:PORT"),
        ("nginx+http://a:8081,b:8081", "a URL of its own"),
        ("nginx+http://cache:8081/purge", "without a path"),
        ("nginx+http://cache:8081?tls", "nginx+https"),
        ("nginx+https://cache:8081?tls_ca=/no/such/file", "cannot read"),
        ("nginx+https://cache:8081?rate=5/s", "no option \"rate\""),
        ("cloudflare://s3cret", "TOKEN@ZONE_ID"),
        ("cloudflare://s3cret@example.com", "TOKEN@ZONE_ID"),
        (&format!("cloudflare://{ZONE}@s3cret"), "TOKEN@ZONE_ID"),
        (&format!("cloudflare://me:s3cret@{ZONE}"), "TOKEN@ZONE_ID"),
        ("fastly://s3cret%0A@AbC123", "TOKEN@SERVICE_ID"),
        ("fastly://s3cret@AbC123:443", "TOKEN@SERVICE_ID"),
        ("fastly://s3cret@AbC123?rate=fast", "its option rate"),
        ("fastly://s3cret@AbC123?endpoint=ftp://gateway", "its endpoint"),
        ("fastly://token@AbC123?endpoint=https://me:s3cret@gateway", "its endpoint"),
        ("fastly://s3cret@AbC123?soft", "no option \"soft\""),
    ] {
        let message = text.parse::<EdgeUrl>().unwrap_err().to_string();
        assert!(message.contains(error) && !message.contains("s3cret"), "{text}: {message}");
    }
}
