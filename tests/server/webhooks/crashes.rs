use std::{cell::RefCell, collections::HashSet};

use futures_util::future::join_all;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn no_acknowledged_change_loses_its_event_over_several_kills() {
    let program =
        Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY).env("HOPWELL_CREATE_RATE", "off");
    let (program, receiver) =
        (program.env("HOPWELL_OUTBOUND_ALLOW", "127.0.0.1"), Receiver::start().await);
    program.serve(&[]).with_key(ADMIN_KEY).add_webhook(&receiver.url, CHANGES).await;
    let (acknowledged, mut random) = (RefCell::new(HashSet::new()), fastrand::Rng::with_seed(1));
    for round in 0..4 {
        let server = program.serve(&[]);
        let admin = server.with_key(ADMIN_KEY);
        let write_until_killed = async |writer: usize| {
            for code in (0..).map(|n| format!("a-{round}-{writer}-{n}")) {
                let path = format!("links/{code}");
                for (event, request) in CHANGES.iter().zip([
                    admin
                        .api(Method::POST, "links")
                        .json(&json!({ "url": URL, "custom_alias": code })),
                    admin.api(Method::PATCH, &path).json(&json!({ "paused": true })),
                    admin.api(Method::DELETE, &path),
                ]) {
                    let Ok(answer) = Answer::if_any(request).await else { return };
                    assert!(answer.status < 300, "{}", answer.text);
                    acknowledged.borrow_mut().insert(format!("{event} {code}"));
                }
            }
        };
        let enough = acknowledged.borrow().len() + random.usize(20..100);
        tokio::join!(join_all((0..8).map(write_until_killed)), async {
            eventually("links are being written", async || acknowledged.borrow().len() >= enough)
                .await;
            drop(server);
        });
    }
    let _server = program.serve(&[]);
    let arrived = || HashSet::from_iter(summary(&receiver.received()));
    eventually("every event has arrived", async || acknowledged.borrow().is_subset(&arrived()))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_event_whose_write_is_in_doubt_is_sent_only_if_the_write_happened() {
    let (app, receiver, path) = hooked(CHANGES).await;
    for (alias, count) in [("edited", 1), ("erased", 2), ("spared", 3)] {
        app.create(json!({ "custom_alias": alias })).await;
        arrival(&receiver, count).await;
    }
    app.chaos.acknowledgements_lost.set(true);
    app.try_create(json!({ "custom_alias": "new" })).await.expect(503);
    app.try_create(json!({ "custom_alias": "spared" })).await.expect(503);
    app.edit("edited", json!({ "paused": true })).await.expect(503);
    app.delete("links/erased").await.expect(503);
    app.chaos.acknowledgements_lost.set(false);
    app.chaos.deletions_fail.set(true);
    app.delete("links/spared").await.expect(503);

    field_becomes(&app, &path, "/waiting", json!(5)).await;
    app.clock.advance(HOUR);
    field_becomes(&app, &path, "/waiting", json!(0)).await;
    let mut late = summary(&receiver.received()[3..]);
    late.sort();
    assert_eq!(late, ["link.created new", "link.deleted erased", "link.updated edited"]);
}
