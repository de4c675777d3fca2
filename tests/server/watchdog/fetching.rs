//! Sites that misbehave, and what the fetcher owes to those that do not.

use std::{io::Write, time::Duration};

use flate2::{Compression, write::GzEncoder};
use futures_util::future::join_all;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio::net::TcpListener;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn slow_endless_huge_compressed_and_looping_sites_are_given_up_on() {
    let (app, site) = start().await;
    let mut bomb = GzEncoder::new(Vec::new(), Compression::best());
    bomb.write_all(&[&b"<title>Packed</title>"[..], &vec![b' '; 8 << 20]].concat()).unwrap();
    let bomb = bomb.finish().unwrap();
    assert!(bomb.len() < (8 << 20) / 1_000);
    site.put("/bomb", 200, "content-encoding: gzip", bomb);
    site.put("/huge", 200, "content-length: 1099511627776", "<title>Huge</title>".repeat(100_000));
    site.endless("/endless", &"<title>Endless</title>".repeat(1_000), Duration::ZERO);
    site.endless("/dripping", "<title>Dripping</title>", SECOND);
    site.silent("/silent");
    site.redirect("/loop", "/loop");
    site.redirect("/back", "https://sho.rt/code");
    let cases = [
        ("silent", "unsure", "within 10 seconds", None),
        ("dripping", "ok", "200", Some("Dripping")),
        ("bomb", "ok", "200", Some("Packed")),
        ("huge", "ok", "200", Some("Huge")),
        ("endless", "ok", "200", Some("Endless")),
        ("loop", "unsure", "more than 20 times", None),
        ("back", "unsure", "a short link of this server", None),
    ];
    join_all(cases.map(async |(page, state, cause, title)| {
        let (_, author) = app.add_user(&format!("{page}@example.com"), "member").await;
        let url = site.url_on(&format!("site-{page}.example.org"), &format!("/{page}"));
        let link = checked(&author, json!({ "long_url": url })).await;
        assert_health(&link, state, cause);
        assert_eq!(link["title"].as_str(), title);
    }))
    .await;
}

#[tokio::test]
async fn no_redirect_icon_or_robots_file_leads_to_a_refused_address() {
    let ((app, site), inner) = (start().await, Site::at("127.0.0.2").await);
    let secret = inner.html("/", "<title>Secret</title>");
    site.redirect("/robots.txt", &secret);
    for url in [
        secret.clone(),
        site.redirect("/by-address", &secret),
        site.redirect("/by-name", &inner.url_on("refused.example.org", "/")),
        site.html("/by-refresh", &format!("<meta http-equiv=refresh content='0;url={secret}'>")),
    ] {
        assert_health(&checked(&app, json!({ "long_url": url })).await, "unsure", "outbound_allow");
    }
    let page = site.html("/page", &format!("<link rel=icon href={secret}>"));
    assert_health(&checked(&app, json!({ "long_url": page })).await, "ok", "");
    assert_eq!(inner.requests("/"), [""; 0]);
}

#[tokio::test]
async fn robots_txt_and_a_request_to_slow_down_are_honoured() {
    let (app, site) = start().await;
    site.html(
        "/robots.txt",
        "User-agent: *\nDisallow: /\n\nUser-agent: Hopwell\nDisallow: /closed\n",
    );
    for url in [site.html("/closed", ""), site.redirect("/on", "/closed")] {
        assert_health(&checked(&app, json!({ "long_url": url })).await, "unsure", "robots.txt");
    }
    assert_eq!((site.requests("/closed").len(), site.requests("/robots.txt").len()), (0, 1));
    assert_health(&checked(&app, json!({ "long_url": site.html("/open", "") })).await, "ok", "");

    let busy = site.put("/busy", 429, "retry-after: 600", "");
    assert_health(&checked(&app, json!({ "long_url": busy })).await, "unsure", "429");
    let later = checked(&app, json!({ "long_url": site.html("/later", "") })).await;
    assert_health(&later, "unsure", "fewer requests");
    assert_eq!(site.requests("/later").len(), 0);
}

#[tokio::test]
async fn a_missing_name_or_a_bad_certificate_counts_unless_the_fault_may_be_ours() {
    let (app, site) = start().await;
    let third_check = async |url: &str| {
        let link = checked(&app, json!({ "long_url": url })).await;
        check(&app, code(&link)).await;
        check(&app, code(&link)).await
    };
    assert_health(
        &third_check("http://gone.example.org/").await,
        "unsure",
        "own network may be down",
    );
    checked(&app, json!({ "long_url": site.url_on("site.example.org", "/") })).await;
    assert_health(&third_check("http://gone.example.org/").await, "broken", "cannot be found");
    assert_health(&third_check("http://unanswered.example.org/").await, "unsure", "just now");
    assert_health(&third_check("http://intranet/").await, "unsure", "private network");

    let port = serve_self_signed().await;
    for number in 1..5 {
        assert_health(
            &third_check(&format!("https://site{number}.example.org:{port}/")).await,
            "broken",
            "certificate",
        );
    }
    assert_health(
        &third_check(&format!("https://site5.example.org:{port}/")).await,
        "unsure",
        "on this server's side",
    );
}

async fn serve_self_signed() -> u16 {
    let pair = hopwell_testkit::self_signed(&["site.example.org"]);
    let chain = vec![CertificateDer::from_pem_slice(pair.chain.as_bytes()).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(pair.key.as_bytes()).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config =
        rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.unwrap().with_no_client_auth().with_single_cert(chain, key).unwrap();
    let (acceptor, listener) = (
        tokio_rustls::TlsAcceptor::from(Arc::new(config)),
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
    );
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(acceptor.accept(stream));
        }
    });
    port
}
