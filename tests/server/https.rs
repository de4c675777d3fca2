//! HTTPS with a certificate in files. Certificates by ACME are in the tests on real engines.

mod limits;

use std::{fs, io, net::SocketAddr, sync::Arc};

use hopwell_core::certificate::KeyPair;
use hopwell_testkit::{ports, self_signed};
use reqwest::Version;
use rustls::{
    ClientConfig, HandshakeKind, RootCertStore, SupportedProtocolVersion,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, pem::PemObject},
    version::{TLS12, TLS13},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_rustls::{TlsConnector, client::TlsStream};

use crate::support::*;

const NAMES: &[&str] = &["sho.test", "*.brand.test"];

struct Site {
    plain: Server,
    secure: Caller,
    address: SocketAddr,
    root: String,
    program: Program,
}

impl Site {
    fn start(prefix: &str, flags: &[&str]) -> Self {
        let ([address], pair) = (ports::free(), self_signed(NAMES));
        let program = with_files(&pair)
            .env("HOPWELL_HTTPS_LISTEN", &address.to_string())
            .env("HOPWELL_PUBLIC_URL", &format!("https://sho.test:{}{prefix}", address.port()));
        let plain = program.serve(flags);
        let mut secure = plain.over_https("sho.test", address, &pair.chain);
        secure.base += prefix;
        Self { plain, secure, address, root: pair.chain, program }
    }

    fn connector(
        &self,
        version: &'static SupportedProtocolVersion,
        protocol: &str,
    ) -> TlsConnector {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.root.as_bytes()).unwrap()).unwrap();
        let builder = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let builder = builder.with_protocol_versions(&[version]).unwrap();
        let mut config = builder.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![protocol.into()];
        Arc::new(config).into()
    }

    async fn connect(&self, connector: &TlsConnector) -> io::Result<TlsStream<TcpStream>> {
        connector
            .connect("sho.test".try_into().unwrap(), TcpStream::connect(self.address).await?)
            .await
    }
}

fn with_files(pair: &KeyPair) -> Program {
    let program =
        Program::new().env("HOPWELL_TLS_CERT", "cert.pem").env("HOPWELL_TLS_KEY", "key.pem");
    fs::write(program.path("cert.pem"), &pair.chain).unwrap();
    fs::write(program.path("key.pem"), &pair.key).unwrap();
    program
}

/// Fails unless the server ends the connection with TLS's closing notice.
async fn exchange(stream: &mut TlsStream<TcpStream>, requests: &str) -> String {
    let mut answers = String::new();
    stream.write_all(requests.as_bytes()).await.unwrap();
    stream.read_to_string(&mut answers).await.unwrap();
    answers
}

#[tokio::test]
async fn links_the_api_and_the_dashboard_work_over_http_2() {
    let Site { secure, plain, address, root, .. } = &Site::start("", &["--create-rate=off"]);
    let code = secure.create(json!({})).await;
    secure.visit(&code).await.leads_to(URL);
    plain.metric_reaches("hopwell_clicks_stored_total", 1).await;
    let head = secure.anonymous(Method::HEAD, "unknown").send().await.unwrap();
    assert_eq!((head.version(), head.status().as_u16()), (Version::HTTP_2, 404));
    assert_ne!(head.headers()["content-length"], "0");
    assert_eq!(head.text().await.unwrap(), "");

    // Both bodies are larger than the flow-control window.
    let rows: String = (0..40).map(|row| format!("{URL}{row}/{}\n", "a".repeat(10_000))).collect();
    let import = Answer::to(secure.api(Method::POST, "import").body(format!("url\n{rows}"))).await;
    assert_eq!(import.expect(200).json["created"], 40);
    assert_eq!(secure.get("export?format=csv").await.expect(200).text.lines().count(), 42);

    let (session, link) = (Session::guest(secure), plain.set_up_link());
    let page = link.split_once("/-/").unwrap().1;
    session.get(page).await.expect(200);
    session.post(page, &[("email", ADMIN_EMAIL), ("password", PASSWORD)]).await.expect(303);
    session.get("domains").await.shows(200, "HTTPS is on");

    secure.post("domains", json!({ "host": "go.brand.test" })).await.expect(201);
    secure
        .create(json!({ "domain": "go.brand.test", "custom_alias": "a", "long_url": OTHER_URL }))
        .await;
    plain.over_https("go.brand.test", *address, root).visit("a").await.leads_to(OTHER_URL);
}

#[tokio::test]
async fn http_1_works_with_both_versions_of_tls_and_a_session_is_resumed() {
    let site = Site::start("", &[]);
    let visit =
        format!("GET /{} HTTP/1.1\r\nhost: sho.test\r\n\r\n", site.plain.create(json!({})).await);
    for connector in [&TLS13, &TLS12].map(|version| site.connector(version, "http/1.1")) {
        for kind in [HandshakeKind::Full, HandshakeKind::Resumed] {
            let mut stream = site.connect(&connector).await.unwrap();
            let requests =
                format!("{visit}GET /-/sign-in HTTP/1.1\r\nhost: a\r\n\r\nnot HTTP\r\n\r\n");
            let answers = exchange(&mut stream, &requests).await;
            let statuses = Vec::from_iter(
                answers.split("\r\n").flat_map(|it| it.split("HTTP/1.1 ").nth(1)?.get(..3)),
            );
            assert_eq!(statuses, ["302", "200", "400"]);
            assert_eq!(stream.get_ref().1.handshake_kind(), Some(kind));
        }
    }
    assert!(site.connect(&site.connector(&TLS13, "acme-tls/1")).await.is_err());
}

#[tokio::test]
async fn over_plain_http_a_link_leads_straight_on_and_pages_move_to_https() {
    let Site { secure, plain, address, .. } = &Site::start("/s", &[]);
    let moves = async |request, to: &str| {
        let answer = Answer::to(request).await;
        assert_eq!((answer.status, answer.header("location")), (308, to), "{}", answer.text);
    };
    let (get, base) = (|path| plain.anonymous(Method::GET, path), &secure.base);
    plain.visit(&plain.create(json!({})).await).await.leads_to(URL);
    moves(get("-/links?q=a%20b"), &format!("{base}/-/links?q=a%20b")).await;
    moves(get("").header("host", "evil.test"), &format!("{base}/")).await;
    moves(plain.anonymous(Method::POST, "-/sign-in"), &format!("{base}/-/sign-in")).await;
    for header in ["x-forwarded-for", "forwarded"] {
        moves(get("api/v1/links").header(header, "192.0.2.1"), &format!("{base}/api/v1/links"))
            .await;
    }
    for path in ["-/healthy", "robots.txt"] {
        Answer::to(get(path).header("x-forwarded-for", "192.0.2.1")).await.expect(200);
    }
    Answer::to(get("-/sign-in").header("x-forwarded-proto", "https")).await.expect(200);

    plain.post("domains", json!({ "host": "go.brand.test" })).await.expect(201);
    plain
        .create(json!({ "domain": "go.brand.test", "custom_alias": "a", "password": PASSWORD }))
        .await;
    let root = Caller::new(plain.base.replace("/s", ""), "");
    let gate = root.anonymous(Method::GET, "a?b").header("host", "go.brand.test");
    moves(gate, &format!("https://go.brand.test:{}/a?b", address.port())).await;
}

#[tokio::test]
async fn an_untrusted_peer_cannot_claim_to_have_used_https() {
    let site = Site::start("", &["--trusted-proxies=none"]);
    let request =
        site.plain.anonymous(Method::GET, "-/sign-in").header("x-forwarded-proto", "https");
    Answer::to(request).await.expect(308);
}

#[tokio::test]
async fn new_files_are_taken_up_once_they_belong_together() {
    let (site, new) = (Site::start("", &[]), self_signed(&["sho.test"]));
    let certificate =
        async || site.plain.get("domains").await.json["default"]["certificate"].take();
    fs::write(site.program.path("cert.pem"), &new.chain).unwrap();
    let is_explained =
        async || certificate().await["problem"].to_string().contains("does not belong");
    eventually("the fault is shown", is_explained).await;
    assert!(site.secure.is_reachable().await);

    let foreign = self_signed(&["other.test"]);
    fs::write(site.program.path("cert.pem"), foreign.chain).unwrap();
    fs::write(site.program.path("key.pem"), foreign.key).unwrap();
    eventually("it is refused", async || site.plain.log().contains("it is for other.test")).await;
    assert!(site.secure.is_reachable().await);

    fs::write(site.program.path("cert.pem"), &new.chain).unwrap();
    // Windows tools write a byte order mark and their own line ends.
    fs::write(site.program.path("key.pem"), format!("\u{feff}{}", new.key.replace('\n', "\r\n")))
        .unwrap();
    let renewed = site.plain.over_https("sho.test", site.address, &new.chain);
    eventually("the new one is served", async || renewed.is_reachable().await).await;
    assert_eq!(certificate().await["problem"], Value::Null);

    let added = site.plain.post("domains", json!({ "host": "go.brand.test" })).await.expect(201);
    assert_eq!(added.json["certificate"]["state"], "failed");
    let listed =
        site.program.run(&["domains", "--server", &site.plain.base, "--key", &site.plain.key]);
    assert!(listed.contains("it is for sho.test, and not go.brand.test"), "{listed}");
    let expiry = |host| format!("hopwell_certificate_expiry_timestamp_seconds{{host=\"{host}\"}}");
    assert_eq!(site.plain.metric(&expiry("go.brand.test")).await, 0);
    assert!(site.plain.metric(&expiry("sho.test")).await > 0);
    let (_, member) = site.plain.add_user("member@example.com", "member").await;
    assert!(!member.get("domains").await.expect(200).text.contains("certificate"));
}

#[test]
fn settings_that_cannot_work_are_refused_with_their_cause() {
    let (https, url) = ("--https-listen=127.0.0.1:0", "--public-url=https://sho.test");
    // No case gets as far as an order, and this directory would keep one on loopback.
    let bare = Program::new().env("HOPWELL_ACME_DIRECTORY", "https://127.0.0.1:9/dir");
    for (flags, cause) in [
        (&[https][..], "needs a public_url with https"),
        (&[https, "--public-url=http://sho.test"], "needs a public_url with https"),
        (&[https, "--public-url=https://localhost"], "needs a domain name"),
        (&[https, "--public-url=https://192.0.2.1"], "needs a domain name"),
        (&[https, url, "--tls-cert=a"], "together"),
        (&[url, "--tls-cert=a", "--tls-key=b"], "needs https_listen"),
        (&[https, url, "--tls-cert=a", "--tls-key=b"], "cannot read a (tls_cert)"),
        (&[https, url, "--acme-ca=a"], "cannot read a"),
        (&[https, url, "--acme-directory=http://127.0.0.1:9/"], "https address"),
    ] {
        bare.fails(&[&["serve"], flags].concat(), cause);
    }
    let (KeyPair { chain, key }, other) = (self_signed(NAMES), self_signed(NAMES));
    for (chain, key, cause) in [
        (key.clone(), key, "no certificate in PEM form"),
        (chain.clone(), chain.clone(), "no private key"),
        (chain, other.key, "does not belong"),
    ] {
        with_files(&KeyPair { chain, key }).fails(&["serve", https, url], cause);
    }
    assert!(!bare.path("hopwell-data").exists());
}

#[test]
fn curl_is_told_why_an_upload_was_refused() {
    let site = Site::start("", &[]);
    fs::write(site.program.path("links.csv"), format!("{URL}\n").repeat(50_000)).unwrap();
    let mut curl = std::process::Command::new("curl");
    curl.args("-sS --noproxy * --cacert cert.pem --data-binary @links.csv --connect-to".split(' '));
    curl.args([
        &format!("::{}", site.address),
        "https://sho.test/api/v1/import",
        "-H",
        "Authorization: Bearer wrong",
    ]);
    let output = curl.current_dir(site.program.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["status"], 401);
}
