//! Crashes, stops, and storage that refuses to write.

use std::{cell::RefCell, collections::HashMap};

use futures_util::future::join_all;
use tokio::net::TcpStream;

use crate::support::*;

fn program() -> Program {
    Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY).env("HOPWELL_CREATE_RATE", "off")
}

#[tokio::test]
async fn no_acknowledged_link_is_lost_and_no_code_repeated_over_many_kills() {
    let program = program();
    let acknowledged = RefCell::new(HashMap::new());
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..12 {
        let server = program.serve(&[]);
        let admin = server.with_key(ADMIN_KEY);
        let write_until_killed = async |writer: usize| {
            for n in 0.. {
                let url = format!("{URL}{round}/{writer}/{n}");
                let alias = (writer == 0).then(|| format!("alias-{round}-{n}"));
                let body = json!({ "url": url, "custom_alias": alias });
                let Ok(answer) = Answer::if_any(admin.api(Method::POST, "links").json(&body)).await
                else {
                    return;
                };
                let code = answer.expect(201).string("short_code");
                assert_eq!(
                    acknowledged.borrow_mut().insert(code, url),
                    None,
                    "a code was repeated"
                );
            }
        };
        let enough = acknowledged.borrow().len() + random.usize(1..400);
        tokio::join!(join_all((0..16).map(write_until_killed)), async {
            eventually("links are being written", async || acknowledged.borrow().len() >= enough)
                .await;
            drop(server);
        });
    }
    let server = program.serve(&[]);
    for (code, url) in acknowledged.take() {
        server.visit(&code).await.leads_to(&url);
    }
}

#[tokio::test]
async fn a_clean_stop_finishes_requests_and_loses_no_click() {
    let program = program();
    let server = program.serve(&[]);
    let code = server.with_key(ADMIN_KEY).create(json!({})).await;
    let last = json!({ "url": URL, "custom_alias": "last" });
    let unfinished = server.with_key(ADMIN_KEY).begin_post("links", last).await;
    join_all((0..100).map(|_| server.visit(&code))).await;

    server.ask_to_stop();
    eventually("it stops listening", async || TcpStream::connect(server.address()).await.is_err())
        .await;
    let answer = unfinished.finish().await;
    assert!(answer.starts_with("HTTP/1.1 201"), "{answer}");
    server.stopped();
    assert!(!program.path("hopwell-data/hopwell.db-wal").exists());

    let server = program.serve(&[]);
    server.visit("last").await.leads_to(URL);
    assert_eq!(server.with_key(ADMIN_KEY).get(&format!("links/{code}")).await.json["clicks"], 100);
}

#[tokio::test]
async fn a_stop_tells_a_proxy_in_an_answer_before_it_closes_an_idle_connection() {
    let program = program();
    let server = program.serve(&["--trusted-proxies", "127.0.0.1"]);
    let proxy = server.with_key(ADMIN_KEY);
    let code = proxy.create(json!({})).await;
    assert_eq!(proxy.visit(&code).await.header("connection"), "");

    server.ask_to_stop();
    eventually("it stops listening", async || TcpStream::connect(server.address()).await.is_err())
        .await;
    assert_eq!(proxy.try_create(json!({})).await.expect(201).header("connection"), "close");
    server.stopped();
}

#[tokio::test]
async fn a_locked_database_refuses_writes_while_redirects_carry_on() {
    let program = program();
    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    let [cached, cold] = admin.create_many(2).await.try_into().unwrap();
    server.visit(&cached).await.leads_to(URL);

    let intruder = rusqlite::Connection::open(program.path("hopwell-data/hopwell.db")).unwrap();
    intruder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let (create, edit) =
        tokio::join!(admin.try_create(json!({})), admin.edit(&cached, json!({ "paused": true })));
    create.is_problem(503, "unavailable", "locked");
    edit.is_problem(503, "unavailable", "locked");
    server.visit(&cached).await.leads_to(URL);
    server.visit(&cold).await.leads_to(URL);

    drop(intruder);
    admin.create(json!({})).await;
    assert_eq!(admin.get("links").await.each("links", "status"), ["active"; 3]);
}

/// A limit on file size stands in for the disk, since filling one needs privileges.
#[tokio::test]
async fn a_full_disk_refuses_writes_while_redirects_carry_on() {
    let mut program = program();
    program.preamble = Some("ulimit -f 2000");
    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    let url = format!("{URL}{}", "a".repeat(16_000));
    let mut codes = Vec::new();
    let refusal = loop {
        let answer = admin.try_create(json!({ "long_url": url })).await;
        if answer.status != 201 || codes.len() == 1_000 {
            break answer;
        }
        codes.push(answer.string("short_code"));
        server.visit(&codes[0]).await.leads_to(&url);
    };
    refusal.is_problem(503, "unavailable", "disk");
    server.visit(&codes[0]).await.leads_to(&url);
    drop(server);

    program.preamble = None;
    let server = program.serve(&[]);
    codes.reverse();
    assert_eq!(server.with_key(ADMIN_KEY).get("links").await.each("links", "short_code"), codes);
}
