//! The redirect path: cache, guard, single flight, and what it does in an outage.

use std::time::Instant;

use futures_util::future::join_all;
use hopwell_service::links::Precondition;
use hopwell_testkit::{Gate, samples::key};

use crate::support::*;

const STORE_READS: &str = "hopwell_store_reads_total";

/// Cancels `work` half-way. It bypasses the HTTP server, which lets its handlers finish.
async fn cancel_at(gate: &Gate, work: impl Future) {
    gate.arm();
    tokio::select! {
        _ = work => panic!("it did not come to the gate"),
        () = gate.holding() => {}
    }
    gate.release();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_concurrent_requests_for_a_cold_link_cause_one_read() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.chaos.next_read.arm();
    let (visits, ()) = tokio::join!(join_all((0..1_000).map(|_| app.visit(&code))), async {
        eventually("all have come", async || app.metric("hopwell_http_connections").await > 1_000)
            .await;
        app.chaos.next_read.holding().await;
        app.chaos.next_read.release();
    });
    visits.iter().for_each(|visit| visit.leads_to(URL));
    assert_eq!((app.chaos.reads(), app.metric(STORE_READS).await), (1, 1));
}

#[tokio::test]
async fn a_write_that_lands_during_a_read_wins() {
    let app = TestApp::start().await;
    let create = async || app.try_create(json!({ "custom_alias": "Menu" })).await.expect(201);
    let edit = async || app.edit("Menu", json!({ "long_url": OTHER_URL })).await.expect(200);
    let delete = async || app.delete("links/Menu").await.expect(204);
    during_a_read(&app, "MENU", create(), (302, URL)).await;
    app.edit("Menu", json!({ "title": "makes it cold again" })).await.expect(200);
    during_a_read(&app, "Menu", edit(), (302, OTHER_URL)).await;
    during_a_read(&app, "menu", delete(), (410, "")).await;
}

/// Holds a read that has seen the old state while `write` lands. Whoever waits for that read,
/// arrives while it is held, or comes afterwards must get the new state.
async fn during_a_read(
    app: &TestApp,
    code: &str,
    write: impl Future<Output = Answer>,
    expected: (u16, &str),
) {
    app.chaos.next_read.arm();
    let (waiting, meanwhile) = tokio::join!(app.visit(code), async {
        app.chaos.next_read.holding().await;
        write.await;
        let meanwhile = app.visit(code).await;
        app.chaos.next_read.release();
        meanwhile
    });
    for visit in [waiting, meanwhile, app.visit(code).await] {
        assert_eq!((visit.status, visit.header("location")), expected);
    }
}

#[tokio::test]
async fn a_cancelled_look_up_strands_nobody() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    cancel_at(
        &app.chaos.next_read,
        app.service.resolver.resolve(&key(&code), &code, app.address.ip()),
    )
    .await;
    app.visit(&code).await.leads_to(URL);
    assert_eq!(app.chaos.reads(), 1);
}

#[tokio::test]
async fn a_cancelled_write_still_reaches_the_cache() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.visit(&code).await.leads_to(URL);
    let admin = app.service.accounts.authenticate(&ADMIN_KEY.parse().unwrap()).await.unwrap();
    let (key, links) = (key(&code), &app.service.links);
    cancel_at(&app.chaos.next_write, links.delete(&admin, &key, &Precondition::AnyVersion)).await;
    eventually("the link is gone", async || app.visit(&code).await.status == 410).await;
}

#[tokio::test]
async fn a_write_whose_outcome_is_unknown_is_read_back() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.visit(&code).await.leads_to(URL);
    app.chaos.acknowledgements_lost.set(true);
    app.edit(&code, json!({ "long_url": OTHER_URL })).await.expect(503);
    app.visit(&code).await.leads_to(OTHER_URL);
}

#[tokio::test]
async fn a_miss_is_cached_for_30_seconds_or_until_the_code_is_created() {
    let app = TestApp::start().await;
    for (wait, reads) in [(0, 1), (29, 1), (1, 2)] {
        app.clock.advance(wait * SECOND);
        app.visit("sale").await.is_page(404);
        assert_eq!(app.chaos.reads(), reads);
    }
    app.create(json!({ "custom_alias": "Sale" })).await;
    app.visit("sale").await.leads_to(URL);
}

#[tokio::test(flavor = "multi_thread")]
async fn twenty_thousand_guesses_stay_within_the_budget_and_hide_no_link() {
    let app = TestApp::start().await;
    let generated = app.create_many(16).await;
    app.create(json!({ "custom_alias": "Before" })).await;
    app.create(json!({ "custom_alias": "deleted" })).await;
    app.delete("links/deleted").await.expect(204);
    let started = Instant::now();
    let app = app.restart(|_| {}).await;
    app.guard_is_active().await;

    let guess = async |seed: usize| {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        for n in 0..1_250 {
            let code: String = (0..5 + n % 4).map(|_| random.alphanumeric()).collect();
            app.visit(&code).await.expect(404);
            if n == 1_000 {
                app.create(json!({ "custom_alias": format!("During-{seed}") })).await;
                for real in [&generated[seed], "before", &format!("during-{seed}")] {
                    app.visit(real).await.leads_to(URL);
                }
                app.visit("deleted").await.expect(410);
            }
        }
    };
    join_all((0..16).map(guess)).await;

    // The budget is a rate, so what it allows depends on how long the guessing took.
    let (budget, real_links, decodable_guesses) = (100.0, 34.0, 5.0);
    let allowed = budget * (1.0 + started.elapsed().as_secs_f64()) + real_links + decodable_guesses;
    let reads = app.metric(STORE_READS).await;
    assert!(reads as f64 <= allowed, "{reads} reads, {allowed} allowed");
    assert!(app.metric("hopwell_cache_lookups_total{outcome=\"guarded\"}").await > 0);
}

#[tokio::test]
async fn an_outage_is_never_a_404_and_cached_links_outlast_it() {
    let app = TestApp::start().await;
    let [cached, cold] = app.create_many(2).await.try_into().unwrap();
    app.visit(&cached).await.leads_to(URL);
    app.guard_is_active().await;

    app.chaos.link_store_down.set(true);
    app.clock.advance(DAY);
    for _ in 0..20 {
        app.visit(&cached).await.leads_to(URL);
        app.visit(&cold).await.is_page(503);
    }
    app.visit(&format!("{cached}.")).await.leads_to(URL);
    app.visit("unknown").await.is_page(503);
    app.visit("-/ready").await.expect(200);
    app.try_create(json!({})).await.is_problem(503, "unavailable", "Storage");
    assert_eq!(app.metric("hopwell_cache_lookups_total{outcome=\"stale\"}").await, 1);

    app.chaos.link_store_down.set(false);
    eventually("the breaker closes", async || app.visit(&cold).await.status != 503).await;
    app.visit(&cold).await.leads_to(URL);
}

#[tokio::test]
async fn an_outage_never_brings_back_an_old_destination() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.visit(&code).await.leads_to(URL);
    app.edit(&code, json!({ "long_url": OTHER_URL })).await.expect(200);
    app.chaos.link_store_down.set(true);
    app.visit(&code).await.is_page(503);
}

#[tokio::test]
async fn a_read_that_hangs_is_a_503() {
    let app = TestApp::with(|setup| setup.config.store_timeout = SECOND / 10).await;
    app.chaos.next_read.arm();
    app.visit("unknown").await.is_page(503);
}

#[tokio::test]
async fn a_link_in_use_is_refreshed_without_anybody_waiting() {
    let app = TestApp::start().await;
    let code = app.create(json!({})).await;
    app.visit(&code).await.leads_to(URL);
    // A visitor who waited for the refresh would hang here, and this test with them.
    app.chaos.next_read.arm();
    for _ in 0..5 * 60 {
        app.clock.advance(60 * SECOND);
        app.visit(&code).await.leads_to(URL);
        if app.chaos.reads() > 1 {
            return;
        }
    }
    panic!("it was not refreshed in five hours");
}

#[tokio::test]
async fn the_cache_keeps_to_its_size() {
    let app = TestApp::with(|setup| setup.config.cache_bytes = 100_000).await;
    for code in app.create_many(500).await {
        app.visit(&code).await.leads_to(URL);
    }
    assert!((50_000..=101_000).contains(&app.metric("hopwell_cache_bytes").await));
}

#[tokio::test]
async fn clicked_links_are_loaded_at_the_start() {
    let app = TestApp::start().await;
    let [clicked, unclicked] = app.create_many(2).await.try_into().unwrap();
    app.visit(&clicked).await.leads_to(URL);
    let app = app.restart(|_| {}).await;
    app.metric_reaches("hopwell_links_prewarmed_total", 1).await;
    app.visit(&clicked).await.leads_to(URL);
    assert_eq!(app.metric(STORE_READS).await, 0);
    app.visit(&unclicked).await.leads_to(URL);
    assert_eq!(app.metric(STORE_READS).await, 1);
}
