//! Accounts' abuse scores.

use super::*;

async fn with_rate(rate: Option<&str>) -> (TestApp, String, Caller) {
    let app = TestApp::with(|setup| _ = rate.map(|rate| setup.limit_each_key_to(rate))).await;
    app.add_entry("bad.example").await;
    let (id, member) = app.add_user("member@example.com", "member").await;
    (app, format!("users/{id}/score"), member)
}

async fn try_bad(caller: &Caller, pages: impl IntoIterator<Item = u32>) {
    for page in pages {
        caller.try_link_to(&format!("{BAD_URL}{page}")).await.expect(400);
    }
}

async fn standing(app: &TestApp, score: &str) -> (u64, String) {
    let score = app.get(score).await.expect(200);
    (score.json["score"].as_u64().unwrap(), score.string("effect"))
}

#[tokio::test]
async fn refusals_slow_an_account_over_all_of_its_keys() {
    let (app, score, member) = with_rate(Some("30/h")).await;
    app.visit(&member.link_to(URL).await).await.leads_to(URL);
    try_bad(&member, [1, 1, 1, 1]).await;
    assert_eq!(standing(&app, &score).await, (20, "none".into()));
    try_bad(&member, [2]).await;
    assert_eq!(standing(&app, &score).await, (30, "slowed".into()));
    assert_eq!(member.create_many(3).await.len(), 3);
    let key = member.post("keys", json!({ "name": "another" })).await.string("key");
    member.with_key(&key).try_link_to(URL).await.is_problem(429, "rate_limited", "abuse score");
    let subjects = member.get(&score).await.each("strikes", "subject");
    assert_eq!(subjects, ["bad.example/login2", "bad.example/login1"]);
}

#[tokio::test]
async fn more_of_them_hold_its_new_destinations_for_review() {
    let (app, score, member) = with_rate(None).await;
    let (old, edited) = (member.link_to(URL).await, member.link_to(URL).await);
    try_bad(&member, 1..=5).await;
    let held = member.link_to(URL).await;
    member.edit(&edited, json!({ "url": OTHER_URL })).await.expect(200);
    member.edit(&old, json!({ "title": "Old" })).await.expect(200);
    app.visit(&old).await.leads_to(URL);
    app.visit(&edited).await.is_page(451);
    assert!(member.reasons(&held).await[0].contains("review"));

    member.delete(&score).await.expect(403);
    app.delete(&score).await.expect(204);
    app.visit(&member.link_to(URL).await).await.leads_to(URL);
    member.edit(&held, json!({ "url": OTHER_URL })).await.expect(200);
    app.visit(&held).await.is_page(451);
    app.release(&held).await;
    app.visit(&held).await.leads_to(OTHER_URL);
}

#[tokio::test]
async fn age_and_strikes_wear_off() {
    let (app, score, member) = with_rate(None).await;
    try_bad(&member, 1..=5).await;
    app.clock.advance(7 * DAY);
    assert_eq!(standing(&app, &score).await, (50, "slowed".into()));
    app.clock.advance(23 * DAY);
    assert_eq!(standing(&app, &score).await, (0, "none".into()));
}

#[tokio::test]
async fn a_report_counts_only_once_it_is_upheld_and_not_after_a_release() {
    let (app, score, member) = with_rate(None).await;
    let code = member.link_to(URL).await;
    app.stats_from("203.0.113.1", &code).await.expect(202);
    assert_eq!(standing(&app, &score).await.0, 10);
    app.block(&code).await.expect(204);
    assert_eq!(standing(&app, &score).await.0, 40);
    assert!(app.get("reports").await.each("reports", "id").is_empty());
    app.release(&code).await;
    assert_eq!(standing(&app, &score).await.0, 10);
}

#[tokio::test]
async fn bursts_count_by_the_hour_and_not_while_there_is_no_limit() {
    let (app, score, member) = with_rate(Some("1/d")).await;
    member.link_to(URL).await;
    for _ in 0..12 {
        member.try_link_to(URL).await.expect(429);
        app.clock.advance(HOUR / 4);
    }
    assert_eq!(standing(&app, &score).await.0, 10 + 3 * 5);
    assert_eq!(standing(&app.restart(|_| {}).await, &score).await.0, 10);
}

#[tokio::test]
async fn an_administrator_is_not_scored_and_members_see_only_their_own() {
    let (app, _, member) = with_rate(None).await;
    try_bad(&app, 1..=10).await;
    app.visit(&app.link_to(URL).await).await.leads_to(URL);
    let score = format!("users/{}/score", app.get("me").await.string("id"));
    assert_eq!(standing(&app, &score).await, (0, "none".into()));
    member.get(&score).await.expect(403);
}
