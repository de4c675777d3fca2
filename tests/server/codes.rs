//! Id blocks, and the codes that are generated from them.

use std::collections::HashSet;

use futures_util::future::join_all;
use hopwell_core::{
    mint::{Codebook, LengthPolicy},
    ports::{Issuance, Write},
};

use crate::support::*;

async fn mark(app: &TestApp) -> u64 {
    app.chaos.real.ids.high_water_mark().await.unwrap()
}

#[tokio::test]
async fn blocks_start_small_are_fetched_ahead_and_at_most_double() {
    let app = TestApp::start().await;
    assert_eq!(mark(&app).await, 0, "a start that makes no link burns no ids");
    app.create_many(799).await;
    assert_eq!(mark(&app).await, 1_000);
    app.create(json!({})).await;
    app.metric_reaches("hopwell_ids_left", 200 + 2_000).await;

    let app = app.restart(|_| {}).await;
    app.create(json!({})).await;
    assert_eq!(mark(&app).await, 3_000 + 1_000);
}

#[tokio::test]
async fn without_a_coordinator_the_blocks_last_and_then_only_aliases_work() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.chaos.coordinator_down.set(true);
    assert!(app.create_many(999).await.iter().all(|code| code.len() == 7));
    app.try_create(json!({})).await.is_problem(503, "unavailable", "");
    app.create(json!({ "custom_alias": "menu" })).await;
    app.visit(&code).await.leads_to(URL);
    app.chaos.coordinator_down.set(false);
    app.create(json!({})).await;
}

#[tokio::test]
async fn a_coordinator_that_lost_its_data_is_moved_past_what_was_issued() {
    let app = TestApp::start().await;
    app.create(json!({})).await;
    let elsewhere = tempfile::tempdir().unwrap();
    let empty = hopwell_sqlite::open(elsewhere.path()).unwrap().ids;
    let app = app.restart(|setup| setup.ports.ids = empty.clone()).await;
    let code = app.create(json!({})).await;
    assert_eq!(code, code_of(&app, 1_000).await);
    assert_eq!(empty.high_water_mark().await, Ok(2_000));
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_that_find_the_coordinator_behind_move_it_once() {
    let app = TestApp::start().await;
    let issued = Issuance { floor: 3_000_000, shortest_length: 7 };
    assert_eq!(app.chaos.real.directory.record_issuance(0, issued).await, Ok(Write::Applied));
    let nodes = [app.second_node().await, app.second_node().await, app.second_node().await];
    join_all(nodes.iter().map(|node| node.create(json!({})))).await;
    assert!((3_003_000..3_100_000).contains(&mark(&app).await));
}

async fn code_of(app: &TestApp, id: u64) -> String {
    let secret = app.chaos.real.directory.secret("codes", [0; 16]).await.unwrap();
    Codebook::new(secret).code(id, LengthPolicy::new(7, 1e-6).unwrap()).to_string()
}

#[tokio::test]
async fn a_minted_code_that_an_alias_holds_is_skipped() {
    let app = TestApp::start().await;
    for alias in
        [code_of(&app, 0).await, code_of(&app, 1).await.to_uppercase(), code_of(&app, 3).await]
    {
        app.create(json!({ "custom_alias": alias, "long_url": OTHER_URL })).await;
    }
    assert_eq!(app.create(json!({})).await, code_of(&app, 2).await);
    let repeatable = app.api(Method::POST, "links").header("idempotency-key", "k");
    let link = Answer::to(repeatable.json(&json!({ "url": URL }))).await;
    assert_eq!(link.string("short_code"), code_of(&app, 4).await);
    app.visit(&code_of(&app, 0).await).await.leads_to(OTHER_URL);
}

#[tokio::test]
async fn a_code_that_was_just_a_404_answers_as_soon_as_it_is_minted() {
    let app = TestApp::start().await;
    let code = code_of(&app, 0).await;
    app.visit(&code).await.is_page(404);
    assert_eq!(app.create(json!({})).await, code);
    app.visit(&code).await.leads_to(URL);
}

#[tokio::test]
async fn codes_widen_and_short_ones_outlive_a_change_of_settings() {
    let app = TestApp::with(|setup| setup.config.code_length = LengthPolicy::new(5, 1e-6).unwrap());
    let app = app.await;
    let codes = app.create_many(1_000).await;
    let of_length = |length| codes.iter().filter(|code| code.len() == length).count();
    assert_eq!((of_length(5), of_length(6)), (917, 83));
    assert_eq!(HashSet::<_>::from_iter(&codes).len(), 1_000);

    // There are more of them than the guard's budget would let through.
    let app = app.restart(|_| {}).await;
    app.guard_is_active().await;
    for code in &codes {
        app.visit(code).await.leads_to(URL);
    }
}
