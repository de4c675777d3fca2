//! Webhooks. `tests/clients` checks their signatures with the specification's own library.

mod addresses;
mod crashes;
mod events;
mod failures;

use hopwell_testkit::{Received, Receiver};

use crate::support::*;

const CHANGES: &[&str] = &["link.created", "link.updated", "link.deleted"];

/// Returns a server, a receiver, and the path of a webhook between them.
async fn hooked(events: &[&str]) -> (TestApp, Receiver, String) {
    let (app, receiver) = (TestApp::with(Setup::allow_loopback).await, Receiver::start().await);
    let id = app.add_webhook(&receiver.url, events).await.string("id");
    (app, receiver, format!("webhooks/{id}"))
}

/// Waits for this many requests, and returns all that have come.
async fn arrival(receiver: &Receiver, count: usize) -> Vec<Received> {
    eventually(&format!("{count} events arrive"), async || receiver.received().len() >= count)
        .await;
    receiver.received()
}

/// Returns the type and the code of each event.
fn summary(events: &[Received]) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    events
        .iter()
        .map(|it| text(&it.json["type"]) + " " + &text(&it.json["data"]["short_code"]))
        .collect()
}

async fn field_becomes(app: &Caller, path: &str, field: &str, value: Value) {
    eventually(&format!("{field} is {value}"), async || {
        app.get(path).await.json.pointer(field) == Some(&value)
    })
    .await;
}
