//! An event as a chat message. Slack reads `text` and Discord `content`, and each ignores the other's
//! fields.

use std::{cmp::Reverse, collections::BTreeMap};

use hopwell_core::{
    conversion::{Currency, Money},
    health::broken_summary,
    webhook::Event,
};
use serde_json::{Value, json};

/// Discord refuses a message of more than 2,000 characters.
const MAX_PART_CHARS: usize = 300;
const MAX_LINKS_NAMED: usize = 5;
const SUPPRESS_EMBEDS: u8 = 4;

enum Part {
    Ours(String),
    Address(String),
    /// What a user wrote, which must not be read as markup or as a mention.
    Quoted(String),
}

pub(super) fn message(event: &Value) -> Value {
    let parts = parts(event["type"].as_str().unwrap_or_default(), &event["data"]);
    let slack = parts.iter().map(|part| {
        let (Part::Ours(text) | Part::Address(text) | Part::Quoted(text)) = part;
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    });
    let discord = parts.iter().map(|part| match part {
        Part::Ours(text) => text.clone(),
        Part::Address(url) => format!("<{url}>"),
        Part::Quoted(text) => format!("`{}`", text.replace('`', "'")),
    });
    json!({
        "text": String::from_iter(slack), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
        "content": String::from_iter(discord), "allowed_mentions": { "parse": [] }, "flags": SUPPRESS_EMBEDS,
    })
}

fn parts(event: &str, data: &Value) -> Vec<Part> {
    let ours = |text: &str| Part::Ours(text.to_owned());
    let link = address(&data["short_url"]);
    let change = |words, link| {
        let to = data.get("long_url").map(|url| [ours(" → "), address(url)]);
        let title = data["title"].as_str().map(|it| [ours(" · "), Part::Quoted(shortened(it))]);
        [ours(words), link].into_iter().chain(to.into_iter().chain(title).flatten()).collect()
    };
    match event.parse() {
        Ok(Event::LinkCreated) => change("Link created: ", link),
        Ok(Event::LinkUpdated) => change("Link changed: ", link),
        Ok(Event::LinkDeleted) => change("Link deleted: ", link),
        Ok(Event::LinkBroken) => broken(link, &data["health"]),
        Ok(Event::AbuseReported) => vec![ours("Link reported for abuse: "), link],
        Ok(Event::LinkClicked) => clicks(data["clicks"].as_array().map_or(&[], Vec::as_slice)),
        Ok(Event::ConversionCreated) => {
            let money =
                data["value"].as_u64().zip(data["currency"].as_str()).map(|(amount, code)| {
                    format!(", {}", Money { amount, currency: Currency::from_stored(code.into()) })
                });
            let name = Part::Quoted(shortened(data["event"].as_str().unwrap_or_default()));
            vec![ours("Conversion on "), link, ours(" · "), name, ours(&money.unwrap_or_default())]
        }
        Err(_) => vec![ours("This is a test from Hopwell. The webhook works.")],
    }
}

fn broken(link: Part, health: &Value) -> Vec<Part> {
    let since = health["broken_since"].as_str().and_then(|time| time.parse().ok());
    let summary = broken_summary(since.unwrap_or_default(), health["clicks_since"].as_u64());
    let cause = Part::Quoted(shortened(health["detail"].as_str().unwrap_or_default()));
    vec![Part::Ours("Link broken: ".into()), link, Part::Ours(format!(" · {summary} ")), cause]
}

fn clicks(clicks: &[Value]) -> Vec<Part> {
    let mut counts = BTreeMap::<_, [u64; 2]>::new();
    for click in clicks {
        counts.entry(click["short_url"].as_str()).or_default()
            [usize::from(click["is_bot"] == true)] += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let mut parts = Vec::new();
    for &(link, [people, bots]) in counts.iter().take(MAX_LINKS_NAMED) {
        let start = if parts.is_empty() { "" } else { "\n" };
        let noun = if people == 1 { "click" } else { "clicks" };
        let bots = if bots > 0 { format!(", and {bots} by bots,") } else { String::new() };
        parts.extend([
            Part::Ours(format!("{start}{people} {noun}{bots} on ")),
            address(&link.into()),
        ]);
    }
    let more = counts.len().saturating_sub(MAX_LINKS_NAMED);
    parts.extend((more > 0).then(|| Part::Ours(format!("\nFurther links clicked: {more}"))));
    parts
}

/// An address that is cut short would lead elsewhere, so it becomes plain text.
fn address(url: &Value) -> Part {
    let url = url.as_str().unwrap_or_default();
    if url.len() > MAX_PART_CHARS {
        Part::Quoted(shortened(url))
    } else {
        Part::Address(url.into())
    }
}

fn shortened(text: &str) -> String {
    let more = if text.chars().count() > MAX_PART_CHARS { "…" } else { "" };
    format!("{text:.MAX_PART_CHARS$}{more}").replace(['\r', '\n'], " ")
}
