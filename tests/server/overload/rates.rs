//! Allowances that a few callers must not use up.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use futures_util::future::join_all;

use super::*;

async fn with_default_rates() -> TestApp {
    TestApp::with(|setup| setup.limit_each_key_to("600/min")).await
}

#[tokio::test]
async fn edits_are_charged_by_size_to_the_account() {
    let app = with_default_rates().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let (large, small) = (member.create(large_link(0)).await, member.create(json!({})).await);
    // Each writes 0.46 MiB.
    for variant in 1..=138 {
        member.edit(&large, large_link(variant)).await.expect(200);
    }
    member.edit(&large, large_link(0)).await.is_problem(429, "rate_limited", "edits");
    assert_eq!(app.metric(&shed("edit_rate")).await, 1);
    let session = app.session_of("member@example.com").await;
    session.post("selection", &[("action", "pause"), ("code", &small)]).await;
    app.visit(&small).await.leads_to(URL);
    assert_eq!(app.metric(&shed("edit_rate")).await, 2);

    member.edit(&large, large_link(138)).await.expect(200);
    member.delete(&format!("links/{large}")).await.expect(204);
    app.edit(&small, json!({ "title": "By another" })).await.expect(200);
    app.clock.advance(HOUR / 60);
    for title in 0..100 {
        member.edit(&small, json!({ "title": title.to_string() })).await.expect(200);
    }
}

#[tokio::test]
async fn members_who_create_all_they_can_leave_others_their_turn() {
    let app = TestApp::with(|setup| setup.limit_each_key_to("60/min")).await;
    let batch = json!({ "links": vec![json!({ "url": URL }); 1_000] });
    let mut made = 0;
    for name in ["a", "b", "c"] {
        let (_, member) = app.add_user(&format!("{name}@example.com"), "member").await;
        for _ in 0..4 {
            let key = member.post("keys", json!({ "name": "another" })).await.string("key");
            made +=
                usize::from(member.with_key(&key).post("batch", batch.clone()).await.status == 200);
        }
    }
    assert_eq!(made, 5);
    let (_, other) = app.add_user("other@example.com", "member").await;
    other.create_many(50).await;
    app.create(json!({})).await;
}

#[tokio::test]
async fn a_flood_of_sign_ins_leaves_a_known_browser_its_turn() {
    let app = TestApp::with(behind_a_proxy).await;
    let (owner, next) = (app.admin_session().await, AtomicU32::new(0));
    let guess_for_ever = async |_| {
        loop {
            let (mut guest, n) = (Session::guest(&app), next.fetch_add(1, Relaxed));
            guest.headers.push(("x-forwarded-for", format!("2001:{:x}:{:x}::", n >> 16, n as u16)));
            guest.sign_in(&format!("{n}@example.com"), "a guess").await;
        }
    };
    let sign_in = async {
        let is_full = async || app.metric(&shed("password_queue")).await > 0;
        eventually("the strangers' queue is full", is_full).await;
        for _ in 0..3 {
            owner.post("sign-out", &[]).await.expect(303);
            owner.sign_in(ADMIN_EMAIL, PASSWORD).await.expect(303);
            assert!(owner.is_signed_in().await);
        }
    };
    tokio::select! {
        _ = join_all((0..150).map(guess_for_ever)) => unreachable!(),
        () = sign_in => {}
    }
}
