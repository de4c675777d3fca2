//! What reports answer beyond the clicks of one period: changes, single clicks, conversions, shared
//! reports and weekly mail.

mod clicks;
mod command_line;
mod conversions;
mod pages;
mod shares;
mod split_tests;
mod summaries;

use crate::support::*;

const STORED: &str = "hopwell_clicks_stored_total";

/// Opens a link as a person who comes from `referrer`, and returns where they are sent.
async fn arrive(app: &Caller, path: &str, referrer: &str) -> String {
    let request = app.anonymous(Method::GET, path).header("user-agent", BROWSER);
    Answer::to(request.header("referer", referrer)).await.expect(302).header("location").into()
}

async fn token(app: &Caller, path: &str, referrer: &str) -> String {
    token_in(&arrive(app, path, referrer).await)
}

fn token_in(address: &str) -> String {
    address.split_once("hw_click=").unwrap().1.split(['&', '#']).next().unwrap().into()
}

async fn sale(app: &Caller, click: &str, id: &str, value: u64, currency: &str) -> Answer {
    let sale =
        json!({ "click": click, "event": "sale", "id": id, "value": value, "currency": currency });
    app.post("conversions", sale).await
}

/// Returns a list's rows as `value field`.
fn rows(list: &Value, field: &str) -> Vec<String> {
    let row = |row: &Value| format!("{} {}", row["value"].as_str().unwrap(), row[field]);
    list.as_array().unwrap().iter().map(row).collect()
}
