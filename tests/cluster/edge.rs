//! Nodes behind a real nginx, with the configuration in `deploy/nginx`.

use std::{
    net::UdpSocket,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use hopwell_testkit::Nginx;
use tokio::task::block_in_place;

use crate::{
    deployment::{Deployment, Node},
    support::*,
};

crate::on_each_step!(a_rolling_restart_fails_no_request);

fn through(nginx: &Nginx) -> Caller {
    Caller::new(format!("http://{}", nginx.http()), ADMIN_KEY)
}

async fn a_rolling_restart_fails_no_request(deployment: Deployment) {
    let deployment = deployment.with("trusted_proxies", "127.0.0.1");
    let nodes = deployment.nodes::<3>();
    let nginx = Nginx::before(&nodes.each_ref().map(Node::address)).rate(100_000, 100_000).start();
    let is_over = Arc::new(AtomicBool::new(false));
    let users = [(); 3].map(|()| {
        let (user, is_over) = (through(&nginx), is_over.clone());
        tokio::spawn(async move {
            let mut rounds = 0;
            while !is_over.load(SeqCst) {
                // nginx retries only the first of these routes.
                let route = ["links", "shorten"][rounds % 2];
                let link = user.post(route, json!({ "url": URL })).await.expect(201);
                let code = link.string("short_code");
                user.visit(&code).await.leads_to(URL);
                user.edit(&code, json!({ "title": "Edited" })).await.expect(200);
                rounds += 1;
            }
            rounds
        })
    });
    let mut restarted = Vec::new();
    for node in nodes {
        let node = block_in_place(|| node.restart());
        let is_back = async || node.metric("hopwell_links_created_total").await > 0;
        eventually("nginx uses it again", is_back).await;
        restarted.push(node);
    }
    is_over.store(true, SeqCst);
    let mut rounds = 0;
    for user in users {
        rounds += user.await.unwrap();
    }
    // A retry made no second link, and a stop lost no click.
    let stats = async || restarted[0].get("stats").await.expect(200).json;
    eventually("every click is counted", async || stats().await["clicks"] == rounds).await;
    let export = restarted[0].get("export?format=csv").await.expect(200).text;
    assert_eq!(export.lines().count(), 1 + rounds);
}

#[tokio::test(flavor = "multi_thread")]
async fn nginx_caches_a_link_until_it_is_changed_and_its_hits_are_counted_once() {
    let (free_udp, free_tcp) =
        (UdpSocket::bind("127.0.0.1:0"), std::net::TcpListener::bind("127.0.0.1:0"));
    let (log, listen) =
        (free_udp.unwrap().local_addr().unwrap(), free_tcp.unwrap().local_addr().unwrap());
    let nginx = Nginx::before(&[listen]).click_log(log).start();
    let deployment = (Deployment::on_postgres().await.with("trusted_proxies", "127.0.0.1"))
        .with("edge_ttl", "1h")
        .with("edge_purge", &nginx.purge_url());
    let _served =
        deployment.node(&["--listen", &listen.to_string(), "--edge-log-listen", &log.to_string()]);
    let (editor, visitor) = (deployment.node(&[]), through(&nginx));
    let visit = async |path: &str| {
        let request = visitor.anonymous(Method::GET, path).header("user-agent", BROWSER);
        Answer::to(request.header("host", "sho.rt")).await
    };
    let cached = async |alias: &str, path: &str| {
        editor.create(json!({ "custom_alias": alias })).await;
        for visits in 1.. {
            let answer = visit(path).await;
            answer.leads_to(URL);
            if answer.header("x-cache-status") == "HIT" {
                return visits;
            }
            assert!(visits < 1_000, "it is never cached");
        }
        unreachable!()
    };

    let visits = cached("café", "caf%C3%A9").await;
    visit("caf%C3%A9?qr").await.leads_to(URL);
    assert_eq!(visit("CAF%C3%89").await.header("x-cache-status"), "MISS");
    let stats = async || editor.get("links/caf%C3%A9/stats").await.expect(200).json;
    eventually("hits are counted", async || stats().await["clicks"] == visits + 2).await;

    cached("blocked", "blocked").await;
    cached("deleted", "deleted").await;
    assert_eq!(stats().await["clicks"], visits + 2);
    editor.edit("caf%C3%A9", json!({ "url": OTHER_URL })).await.expect(200);
    editor.post("links/blocked/block", json!({})).await.expect(204);
    editor.delete("links/deleted").await.expect(204);
    eventually("all three are purged", async || {
        visit("caf%C3%A9").await.header("location") == OTHER_URL
            && visit("blocked").await.status == 451
            && visit("deleted").await.status == 410
    })
    .await;
}
