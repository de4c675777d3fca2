//! Who is let in, and whom we believe.

use std::{fs, path::Path, process::Command};

use hopwell_postgres::Postgres;
use hopwell_postgres::pool::{PostgresUrl, testing::Scratch};
use hopwell_server_url::Address;
use hopwell_testkit::{engines, samples::link};

use crate::{private::Server, support::*};

const IS_ENCRYPTED: &str = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

/// Makes `NAME.crt` and `NAME.key`: an authority, or with an issuer a certificate for `subject`.
fn certify(dir: &Path, name: &str, subject: &str, issuer: Option<&str>) {
    let role = issuer.map_or("-addext basicConstraints=critical,CA:TRUE".into(), |issuer| {
        format!("-CA {issuer}.crt -CAkey {issuer}.key -addext subjectAltName=DNS:{subject}")
    });
    certify_with(dir, name, subject, &role);
}

/// With no extension among the options, it is of version 1.
fn certify_with(dir: &Path, name: &str, subject: &str, options: &str) {
    // OpenSSL makes version 3 by default from 3.2 on, which also brought this option.
    let help = Command::new("openssl").args(["req", "-help"]).output().unwrap();
    let has_option =
        [help.stdout, help.stderr].iter().any(|text| text.windows(7).any(|it| it == b"-x509v1"));
    let arguments = format!(
        "req {} -config /dev/null -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
         -subj /CN={subject} -keyout {name}.key -out {name}.crt {options}",
        if has_option { "-x509v1" } else { "-x509" }
    );
    let made = Command::new("openssl").args(arguments.split_whitespace()).current_dir(dir).output();
    assert!(made.as_ref().unwrap().status.success(), "{made:?}");
}

async fn refusal(url: &str) -> String {
    let connected = Postgres::connect(&url.parse().unwrap(), &[]).await;
    connected.err().expect("it is refused").to_string()
}

#[tokio::test]
async fn links_are_kept_over_tls_with_a_password() {
    let url = with_option(&engines::url("postgres-tls"), "channel_binding=require");
    let scratch = Scratch::schema_on(&url).await.unwrap();
    let store = connect(scratch.text(), &[]).await.links();
    let stored = put(&*store, link("abc")).await;
    assert_eq!(store.get(&stored.key).await, Ok(live(&stored)));
    assert_eq!(value(&pool(scratch.text()), IS_ENCRYPTED).await, "true");
}

#[tokio::test]
async fn a_wrong_password_is_refused_and_not_repeated() {
    let url = engines::url("postgres-tls");
    let message = refusal(&with_option(&url, "password=not-this-one")).await;
    assert!(message.contains("password authentication failed"), "{message}");
    let right = url.parse::<Address>().unwrap().password.unwrap();
    assert!(!message.contains("not-this-one") && !message.contains(&right), "{message}");
}

#[tokio::test]
async fn each_sslmode_checks_what_it_does_in_libpq() {
    let server = Server::new();
    server.control("start");
    let (url, dir) = (server.url(), server.dir());
    assert_eq!(value(&pool(&url), IS_ENCRYPTED).await, "false");
    assert!(refusal(&format!("{url}?sslmode=require")).await.contains("does not support TLS"));

    certify(dir, "ca", "ours", None);
    certify(dir, "other", "theirs", None);
    certify(dir, "data/server", "localhost", Some("ca"));
    certify(dir, "client", "hopwell", Some("ca"));
    let settings = fs::read_to_string(dir.join("data/postgresql.conf")).unwrap();
    server.write("data/postgresql.conf", &format!("{settings}ssl = on\nssl_ca_file = '../ca.crt'"));
    let rules = "hostssl template1 all all cert\nhost postgres all all scram-sha-256";
    server.write("data/pg_hba.conf", rules);
    server.control("restart");

    let (by_name, dir) = (url.replace("127.0.0.1", "localhost"), dir.display());
    let (ours, theirs) =
        (format!("sslrootcert={dir}/ca.crt"), format!("sslrootcert={dir}/other.crt"));
    let client = format!("dbname=template1&sslcert={dir}/client.crt&sslkey={dir}/client.key");
    for (url, is_encrypted) in [
        (format!("{url}?sslmode=disable"), "false"),
        (url.clone(), "true"),
        (format!("{url}?sslmode=require"), "true"),
        (format!("{url}?sslmode=verify-ca&{ours}"), "true"),
        (format!("{by_name}?sslmode=verify-full&{ours}"), "true"),
        (format!("{url}?sslmode=require&{client}"), "true"),
        (format!("{by_name}?sslmode=verify-full&{ours}&{client}"), "true"),
    ] {
        assert_eq!(value(&pool(&url), IS_ENCRYPTED).await, is_encrypted, "{url}");
    }
    for (url, expected) in [
        (format!("{url}?sslmode=require&{theirs}"), "UnknownIssuer"),
        (format!("{url}?sslmode=verify-ca&{theirs}"), "UnknownIssuer"),
        (format!("{url}?sslmode=verify-full&{theirs}"), "UnknownIssuer"),
        (format!("{url}?sslmode=verify-full&{ours}"), "not valid for name"),
        (format!("{url}?sslmode=require&dbname=template1"), "requires a valid client certificate"),
    ] {
        let message = refusal(&url).await;
        assert!(message.contains(expected), "{url}: {message}");
    }
}

#[tokio::test]
async fn a_certificate_that_libpq_takes_is_taken_or_refused_with_the_remedy() {
    let server = Server::new();
    let (dir, by_address) = (server.dir(), server.url());
    certify(dir, "ca", "ours", None);
    certify_with(dir, "client", "hopwell", "-CA ca.crt -CAkey ca.key");
    let settings = fs::read_to_string(dir.join("data/postgresql.conf")).unwrap();
    server.write(
        "data/pg_hba.conf",
        "hostssl template1 all all cert\nhostssl postgres all all scram-sha-256",
    );

    let by_name = by_address.replace("127.0.0.1", "localhost");
    let file = |name: &str| dir.join(name).display().to_string();
    let (itself, issuer) = (file("data/server.crt"), file("ca.crt"));
    let client =
        format!("dbname=template1&sslcert={}&sslkey={}", file("client.crt"), file("client.key"));
    let (by_ca, authority) = ("-CA ca.crt -CAkey ca.key", "-addext basicConstraints=CA:TRUE");
    let without_name = format!("{by_ca} -addext basicConstraints=CA:FALSE");
    for (options, protocol, fault) in [
        ("", "TLSv1.2", "is of X.509 version 1"),
        (by_ca, "TLSv1.3", "is of X.509 version 1"),
        (authority, "TLSv1.3", "is an authority's"),
        (&without_name, "TLSv1.2", "has no subjectAltName"),
    ] {
        certify_with(dir, "data/server", "localhost", options);
        let tls =
            format!("ssl = on\nssl_ca_file = '../ca.crt'\nssl_max_protocol_version = '{protocol}'");
        server.write("data/postgresql.conf", &format!("{settings}{tls}"));
        server.control("start");
        for url in [
            by_address.clone(),
            format!("{by_address}?sslmode=require&channel_binding=require"),
            format!("{by_address}?sslmode=require&{client}"),
            format!("{by_address}?sslmode=verify-ca&sslrootcert={itself}"),
            format!("{by_name}?sslmode=verify-full&sslrootcert={itself}"),
        ] {
            assert_eq!(value(&pool(&url), IS_ENCRYPTED).await, "true", "{options}: {url}");
        }
        let message =
            refusal(&format!("{by_address}?sslmode=verify-full&sslrootcert={itself}")).await;
        assert!(
            message.contains("NotValidForName") && message.contains("names this host"),
            "{message}"
        );
        let message = refusal(&format!("{by_name}?sslmode=verify-full&sslrootcert={issuer}")).await;
        assert!(message.contains(fault) && message.contains("issue it again"), "{message}");
        server.control("stop -m fast");
    }
    let mismatched = format!("{by_name}?sslcert={}&sslkey={}", file("client.crt"), file("ca.key"));
    assert!(mismatched.parse::<PostgresUrl>().unwrap_err().to_string().contains("does not belong"));
}
