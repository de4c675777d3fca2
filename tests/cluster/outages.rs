//! Nodes that lose an engine for a while.

use hopwell_testkit::{
    Relay,
    engines::{url, url_with_own_path},
};

use crate::{
    deployment::{Deployment, Node, arrives_within_a_second},
    support::*,
};

crate::on_each_step!(
    an_edit_while_valkey_is_cut_off_arrives_and_the_old_value_there_is_never_believed,
    a_node_that_is_cut_off_serves_its_cache_exports_its_lag_and_catches_up,
);

async fn shared_lookups(node: &Node, outcome: &str) -> u64 {
    node.metric(&format!("hopwell_shared_cache_lookups_total{{outcome=\"{outcome}\"}}")).await
}

/// Waits until a link that one node makes reaches the other through the shared cache.
pub async fn share(maker: &Node, other: &Node) {
    eventually("the shared cache is in use", async || {
        let hits = shared_lookups(other, "hit").await;
        other.visit(&maker.create(json!({})).await).await.leads_to(URL);
        shared_lookups(other, "hit").await > hits
    })
    .await;
}

async fn an_edit_while_valkey_is_cut_off_arrives_and_the_old_value_there_is_never_believed(
    deployment: Deployment,
) {
    let (valkey, by_relay) = Relay::for_url(&url("valkey")).await;
    let deployment = deployment.with("shared_cache", &by_relay);
    let [here, there, idle] = &deployment.nodes();
    share(here, there).await;
    let mut codes = Vec::new();
    for _ in 0..8 {
        codes.push(here.create(json!({})).await);
    }
    // Visit only some, because a starting node loads the clicked links into its own cache.
    for code in &codes[..3] {
        there.visit(code).await.leads_to(URL);
    }

    valkey.stall();
    let edit = async |n: usize| here.edit(&codes[n], json!({ "url": OTHER_URL })).await.expect(200);
    let is_edited = async |link: &Answer| {
        there.visit(&link.string("short_code")).await.header("location") == OTHER_URL
    };
    arrives_within_a_second("the edit arrives", edit, is_edited).await;
    valkey.cut();
    for code in &codes {
        here.edit(code, json!({ "url": OTHER_URL })).await.expect(200);
    }
    tokio::time::sleep(SECOND).await;

    valkey.mend();
    let started_since = &deployment.node(&[]);
    // Each node gets its own codes, because its read repairs the shared value.
    for (node, codes) in [idle, started_since].into_iter().zip(codes.chunks(4)) {
        share(here, node).await;
        let refused = shared_lookups(node, "outdated").await;
        for code in codes {
            node.visit(code).await.leads_to(OTHER_URL);
        }
        assert!(shared_lookups(node, "outdated").await > refused, "the old values were not met");
    }
}

async fn a_node_that_is_cut_off_serves_its_cache_exports_its_lag_and_catches_up(
    deployment: Deployment,
) {
    let deployment = deployment.with("database_replicas", "").with("shared_cache", "");
    let store = if deployment.setting("link_store").is_some() { "link_store" } else { "database" };
    let (relay, by_relay) = Relay::for_url(deployment.setting(store).unwrap()).await;
    let (here, there) = (deployment.node(&[]), deployment.with(store, &by_relay));
    let (_deployment, there) = (&there, there.node(&[]));
    let (cached, uncached) = (here.create(json!({})).await, here.create(json!({})).await);
    there.visit(&cached).await.leads_to(URL);
    eventually("it is current", async || there.is_current().await).await;

    relay.cut();
    here.edit(&cached, json!({ "url": OTHER_URL })).await.expect(200);
    tokio::time::sleep(2 * SECOND).await;
    there.visit(&cached).await.leads_to(URL);
    there.visit(&uncached).await.is_page(503);
    there.visit("never-made").await.is_page(503);
    assert!(!there.is_current().await);

    relay.mend();
    eventually("it has caught up", async || there.is_current().await).await;
    eventually("it reads again", async || there.visit(&uncached).await.status == 302).await;
    there.visit(&cached).await.leads_to(OTHER_URL);
}

#[tokio::test(flavor = "multi_thread")]
async fn limits_are_shared_through_valkey_and_each_nodes_own_without_it() {
    let (valkey, by_relay) = Relay::for_url(&url("valkey")).await;
    let deployment =
        Deployment::on_postgres().await.with("shared_cache", &by_relay).with("create_rate", "4/d");
    let [here, there] = &deployment.nodes();
    let with_new_key = async || {
        let key = here.post("keys", json!({ "name": "limited" })).await.string("key");
        [here.with_key(&key), there.with_key(&key)]
    };
    let made_by_turns = async |callers: &[Caller; 2]| {
        let mut made = 0;
        for caller in callers.iter().cycle().take(10) {
            made += usize::from(caller.try_create(json!({})).await.status == 201);
        }
        made
    };
    eventually("one limit holds", async || made_by_turns(&with_new_key().await).await == 4).await;
    valkey.cut();
    assert_eq!(made_by_turns(&with_new_key().await).await, 8);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_coordinator_that_is_down_stops_only_generated_codes_and_a_new_one_reissues_none() {
    let mut deployment = Deployment::on_postgres().await;
    let mut codes = deployment.node(&[]).create_many(5).await;
    for engine in ["etcd", "zookeeper", "etcd"] {
        let (coordinator, by_relay) = Relay::for_url(&url_with_own_path(engine)).await;
        deployment = deployment.with("coordinator", &by_relay);
        coordinator.cut();
        let node = deployment.node(&[]);
        node.try_create(json!({})).await.is_problem(503, "unavailable", "");
        node.create(json!({ "custom_alias": format!("alias{}", codes.len()) })).await;
        node.visit(&codes[0]).await.leads_to(URL);

        coordinator.mend();
        eventually("ids are issued", async || node.try_create(json!({})).await.status == 201).await;
        codes.extend(node.create_many(5).await);
        // If the mark had restarted at 0, the node would have spent ids on codes that are taken.
        assert_eq!(node.metric("hopwell_ids_left").await, 994);
    }
}
