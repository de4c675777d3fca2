//! `hopwell doctor`, beside a running server.

use std::{fs, net::SocketAddr};

use hopwell_testkit::{ports, self_signed};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use crate::support::*;

/// Starts a proxy that sends this request in place of each one, and returns a flag with its address.
async fn proxy_to(server: &Server, request: &'static str) -> String {
    let (listener, server): (_, SocketAddr) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), server.address().parse().unwrap());
    let flag = format!("--public-url=http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            assert!(client.read(&mut [0; 4_096]).await.unwrap() > 0);
            let mut upstream = TcpStream::connect(server).await.unwrap();
            let request = format!("{request}\r\nconnection: close\r\n\r\n");
            upstream.write_all(request.as_bytes()).await.unwrap();
            tokio::io::copy(&mut upstream, &mut client).await.unwrap();
        }
    });
    flag
}

#[test]
fn it_passes_a_sound_deployment_and_names_each_fault_of_another() {
    let ([https], pair) = (ports::free(), self_signed(&["127.0.0.1"]));
    let base = format!("https://{https}");
    let program = (Program::new().env("HOPWELL_PUBLIC_URL", &base))
        .env("HOPWELL_HTTPS_LISTEN", &https.to_string())
        .env("HOPWELL_TLS_CERT", "both.pem")
        .env("HOPWELL_TLS_KEY", "both.pem")
        .env("HOPWELL_BACKUP_EVERY", "off")
        .env("SSL_CERT_FILE", "root.pem");
    fs::write(program.path("root.pem"), &pair.chain).unwrap();
    fs::write(program.path("both.pem"), pair.chain + &pair.key).unwrap();
    program.doctor(&[], &["FAIL SQLite", "FAIL Public URL", "does not answer", "FAIL Disk"]);
    assert!(!program.path("hopwell-data").exists());

    let _server = program.serve(&[]);
    let reached = format!("ok Public URL {base} reaches Hopwell");
    program.doctor(
        &[],
        &["ok SQLite", "ok DNS", "ok Certificate", &reached, "ok Proxy", "has none yet"],
    );
    let backup = program.run(&["admin", "backup"]);
    program.doctor(&[], &["on the same disk"]);

    let (start, end) = backup.split_at(backup.rfind("hopwell-").unwrap() + "hopwell-".len());
    fs::rename(program.path(&backup), program.path(&format!("{start}2020{}", &end[4..]))).unwrap();
    fs::write(program.path("root.pem"), self_signed(&["127.0.0.1"]).chain).unwrap();
    fs::write(program.path("both.pem"), "junk").unwrap();
    program.env("HOPWELL_PUBLIK_URL", "x").doctor(
        &["--backup-every=24h"],
        &[
            "warn Settings HOPWELL_PUBLIK_URL",
            "FAIL Certificate Browsers will refuse",
            "FAIL Certificate The server would not start",
            "FAIL Backups",
        ],
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn it_finds_the_faults_of_a_proxy() {
    let program = Program::new();
    let server = program.serve(&["--trusted-proxies=none"]);
    program.doctor(&[], &["FAIL Public URL Set public_url"]);
    let careless = "GET /-/connection HTTP/1.1\r\nhost: upstream\r\nx-forwarded-for: 192.0.2.1";
    let faults = [
        "FAIL Proxy At 127.0.0.1, a proxy is missing from trusted_proxies",
        "FAIL Proxy At 127.0.0.1, a proxy changes the Host header",
    ];
    program.doctor(&[&proxy_to(&server, careless).await], &faults);
    let other = Program::new();
    let elsewhere = other.serve(&[]);
    program.doctor(
        &["--public-url", &elsewhere.base],
        &["FAIL Public URL", "a Hopwell with other data"],
    );
    let lost = proxy_to(&server, "GET /elsewhere HTTP/1.1\r\nhost: a").await;
    program.doctor(&[&lost], &["FAIL Public URL", "answers 404, and not as Hopwell"]);
}
