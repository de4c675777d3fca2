//! `hopwell webhooks`.

use std::io;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    api::Api,
    args::{Connection, InWorkspace},
    names::in_path,
    tables::{self, text},
};
use crate::output;

#[derive(Args)]
pub struct Webhooks {
    #[command(subcommand)]
    task: Option<Task>,
    #[command(flatten)]
    workspace: InWorkspace,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
enum Task {
    /// Add a webhook, and print its secret
    Add {
        url: String,
        /// An event, such as link.created; repeat it for more
        #[arg(long = "event", value_name = "EVENT", required = true, value_delimiter = ',')]
        events: Vec<String>,
        /// json, or text for a chat; by default text for an address of Slack or Discord
        #[arg(long)]
        format: Option<String>,
    },
    /// Change a webhook
    Edit {
        id: String,
        /// A new address
        #[arg(long)]
        url: Option<String>,
        /// An event; repeat it for more. Together they replace the webhook's events
        #[arg(long = "event", value_name = "EVENT", value_delimiter = ',')]
        events: Option<Vec<String>>,
        /// json or text
        #[arg(long)]
        format: Option<String>,
    },
    /// Stop queueing events for a webhook
    Pause { id: String },
    /// Undo a pause, also one by the server
    Resume { id: String },
    /// Send a test event, and show the answer
    Test { id: String },
    /// List a webhook's recent deliveries
    Deliveries { id: String },
    /// Send an event again, and show the answer
    Resend { id: String, delivery: String },
    /// Replace a webhook's secret, and print the new one
    ReplaceSecret { id: String },
    /// Remove a webhook
    Remove { id: String },
}

impl Webhooks {
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let path = |id: &str, rest: &str| format!("webhooks/{}{rest}?", in_path(id));
        let post = async |path: String| api.send(Method::POST, &path, &json!({})).await;
        let edit = async |id: &str, body| api.send(Method::PATCH, &path(id, ""), &body).await;
        match &self.task {
            None => api.get(&self.workspace.at(api, "webhooks").await?, &[]).await,
            Some(Task::Add { url, events, format }) => {
                let body = json!({ "url": url, "events": events, "format": format });
                api.send(Method::POST, &self.workspace.at(api, "webhooks").await?, &body).await
            }
            Some(Task::Edit { id, url, events, format }) => {
                ensure!(
                    url.is_some() || events.is_some() || format.is_some(),
                    "say what to change; `hopwell webhooks edit --help` shows how"
                );
                edit(id, json!({ "url": url, "events": events, "format": format })).await
            }
            Some(Task::Pause { id }) => edit(id, json!({ "paused": true })).await,
            Some(Task::Resume { id }) => edit(id, json!({ "paused": false })).await,
            Some(Task::Test { id }) => post(path(id, "/test")).await,
            Some(Task::Deliveries { id }) => api.get(&path(id, "/deliveries"), &[]).await,
            Some(Task::Resend { id, delivery }) => {
                post(path(id, &format!("/deliveries/{}/resend", in_path(delivery)))).await
            }
            Some(Task::ReplaceSecret { id }) => post(path(id, "/secret")).await,
            Some(Task::Remove { id }) => {
                api.delete(&path(id, "")).await.map(|()| json!({ "removed": id }))
            }
        }
    }

    pub fn print(&self, answer: &Value) -> io::Result<()> {
        match self.task {
            None => print_webhooks(&answer["webhooks"]),
            Some(Task::Add { .. } | Task::ReplaceSecret { .. }) => {
                if let Some(id) = answer["id"].as_str() {
                    eprintln!(
                        "Added the webhook {}. Its secret is shown only now.",
                        output::printable(id)
                    );
                }
                output::line(output::printable(&text(&answer["secret"])))
            }
            Some(Task::Edit { .. } | Task::Pause { .. } | Task::Resume { .. }) => {
                print_webhooks(&json!([answer]))
            }
            Some(Task::Test { .. } | Task::Resend { .. }) => print_deliveries(&json!([answer])),
            Some(Task::Deliveries { .. }) => print_deliveries(&answer["deliveries"]),
            Some(Task::Remove { .. }) => output::line("Removed."),
        }
    }
}

/// Fails if the answer is a delivery that did not get through.
pub fn check(answer: &Value) -> Result<()> {
    ensure!(answer.get("state").is_none_or(|state| state == "delivered"), "it was not delivered");
    Ok(())
}

fn print_webhooks(webhooks: &Value) -> io::Result<()> {
    let columns = [
        ("ID", "id"),
        ("URL", "url"),
        ("EVENTS", "events"),
        ("PAUSED", "paused_reason"),
        ("FAILING SINCE", "failing_since"),
        ("WAITING", "waiting"),
        ("DROPPED", "dropped"),
    ];
    tables::columns(webhooks, columns)
}

fn print_deliveries(deliveries: &Value) -> io::Result<()> {
    let mut deliveries = deliveries.clone();
    for delivery in deliveries.as_array_mut().into_iter().flatten() {
        delivery["answer"] = format!("{:.160}", text(&delivery["answer"])).into();
    }
    let columns = [
        ("ID", "id"),
        ("EVENT", "event"),
        ("WHEN", "attempted_at"),
        ("STATE", "state"),
        ("STATUS", "status"),
        ("ANSWER", "answer"),
    ];
    tables::columns(&deliveries, columns)
}
