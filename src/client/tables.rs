//! Prints the API's responses as tables and text.

use std::io;

use serde_json::Value;

use crate::output;

pub fn links(page: &Value) -> io::Result<()> {
    for link in list(&page["damaged"]) {
        let link = output::printable(&text(&link["short_url"]));
        eprintln!("{link} is damaged, and is left out. Delete it, or restore a backup.");
    }
    let links = list(&page["links"]);
    if links.is_empty() {
        return output::line("No links found. `hopwell shorten URL` makes one.");
    }
    let header = ["CODE", "STATUS", "CLICKS", "CREATED", "DESTINATION", "TITLE"].map(str::to_owned);
    let rows = links.iter().map(|link| {
        [
            link["domain"].as_str().map(|host| format!("{host}/")).unwrap_or_default()
                + &text(&link["short_code"]),
            status(link),
            text(&link["clicks"]),
            text(&link["created_at"]).chars().take("YYYY-MM-DD".len()).collect(),
            shortened(text(&link["long_url"]), 50),
            shortened(text(&link["title"]), 30),
        ]
    });
    output::table([header].into_iter().chain(rows))?;
    if !page["next_cursor"].is_null() {
        eprintln!("There may be more; --all lists them.");
    }
    Ok(())
}

pub fn link(link: &Value) -> io::Result<()> {
    let fields = [
        ("Short link", "short_url"),
        ("Destination", "long_url"),
        ("Title", "title"),
        ("Tags", "tags"),
        ("Status", "status"),
        ("Redirect", "redirect_status"),
        ("Clicks", "clicks"),
        ("Workspace", "owner_id"),
        ("Created by", "created_by"),
        ("Created", "created_at"),
        ("Updated", "updated_at"),
        ("Expires", "expires_at"),
    ];
    print_notices(link);
    let rows = fields.map(|(label, field)| {
        [label.to_owned(), if field == "status" { status(link) } else { text(&link[field]) }]
    });
    let restrictions = restrictions(link).map(|reason| ["Restriction".to_owned(), reason]);
    output::table(
        rows.into_iter().chain(controls(link)).chain(health(&link["health"])).chain(restrictions),
    )
}

fn status(link: &Value) -> String {
    match text(&link["status"]) {
        _ if link["domain_retired"] == true => "domain retired".to_owned(),
        status if link["health"]["state"] == "broken" => status + ", broken",
        status => status,
    }
}

fn health(health: &Value) -> impl Iterator<Item = [String; 2]> {
    let state =
        health["detail"].as_str().map(|detail| format!("{}. {detail}", text(&health["state"])));
    let fields = [
        ("Checked", "checked_at"),
        ("Broken since", "broken_since"),
        ("Clicks since then", "clicks_since"),
    ];
    let given = fields.into_iter().filter(|(_, field)| !health[field].is_null());
    let rest = given.map(|(label, field)| [label.to_owned(), text(&health[field])]);
    state.map(|state| ["Health".to_owned(), state]).into_iter().chain(rest)
}

fn print_notices(link: &Value) {
    for notice in list(&link["notices"]) {
        eprintln!("{}", output::printable(&text(&notice["message"])));
    }
}

/// Returns a row for each campaign control that the link has.
fn controls(link: &Value) -> impl Iterator<Item = [String; 2]> {
    let fields = [
        ("Starts", "starts_at"),
        ("Click limit", "max_clicks"),
        ("Clicks left", "clicks_left"),
        ("Password", "has_password"),
        ("Forwards query", "forward_query"),
        ("Query overrides", "override_query"),
        ("Tracks conversions", "track_conversions"),
        ("Fallback", "fallback_url"),
        ("Fallback while broken", "fallback_when_broken"),
        ("Forwards path", "forward_path"),
        ("Path template", "path_template"),
        ("Late visits", "late_visits"),
        ("Archived", "archived"),
        ("External id", "external_id"),
    ];
    let card =
        [("Card title", "title"), ("Card description", "description"), ("Card image", "image_url")];
    let card = card.map(|(label, part)| (label, &link["card"][part]));
    let single = fields.map(|(label, field)| (label, &link[field])).into_iter().chain(card);
    let each = |label, field| list(&link[field]).iter().map(move |item| (label, item));
    (single
        .chain(each("Rule", "rules"))
        .chain(each("Variant", "split"))
        .chain(each("Alias", "aliases")))
    .filter(|(_, value)| !value.is_null() && **value != false)
    .map(|(label, value)| [label.to_owned(), text(value)])
}

/// Only the short URL goes to standard output, for scripts.
pub fn made(link: &Value) -> io::Result<()> {
    print_notices(link);
    for reason in restrictions(link) {
        let warning = format!("The link is {}. {reason}", text(&link["status"]));
        eprintln!("{}", output::printable(&warning));
    }
    output::line(output::printable(&text(&link["short_url"])))
}

fn restrictions(link: &Value) -> impl Iterator<Item = String> {
    list(&link["restrictions"]).iter().map(|restriction| text(&restriction["reason"]))
}

pub fn history(page: &Value) -> io::Result<()> {
    let changes = list(&page["changes"]);
    if changes.is_empty() {
        return output::line("This link has not been changed.");
    }
    let header = ["WHEN", "USER", "FIELD", "FROM", "TO"].map(str::to_owned);
    let rows = changes.iter().flat_map(|change| {
        let fields = change["fields"].as_object().into_iter().flatten();
        let fields = fields.map(|(name, field)| (name.as_str(), &field["from"], &field["to"]));
        let reason = change.get("reason").map(|reason| ("reason", &Value::Null, reason));
        fields.chain(reason).map(|(name, from, to)| {
            let user = change.get("user_email").unwrap_or(&change["user_id"]);
            [text(&change["at"]), text(user), name.to_owned(), text(from), text(to)]
        })
    });
    output::table([header].into_iter().chain(rows))
}

/// Prints a row for each item. A column is a heading and the name of a field.
pub fn columns<const N: usize>(items: &Value, columns: [(&str, &str); N]) -> io::Result<()> {
    let cell = |value: &Value| match value {
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.to_owned(),
        other => text(other),
    };
    let rows = list(items).iter().map(|item| columns.map(|(_, field)| cell(&item[field])));
    output::table([columns.map(|(heading, _)| heading.to_owned())].into_iter().chain(rows))
}

pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if !items.is_empty() => {
            items.iter().map(text).collect::<Vec<_>>().join(", ")
        }
        Value::Object(parts) => {
            let conditions =
                parts.iter().filter(|(name, value)| *name != "long_url" && !value.is_null());
            let conditions = conditions.map(|(name, value)| format!("{name}={} ", text(value)));
            (conditions.collect::<String>() + value["long_url"].as_str().unwrap_or_default())
                .trim_end()
                .to_owned()
        }
        Value::Null | Value::Array(_) => "-".to_owned(),
        other => other.to_string(),
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn shortened(text: String, width: usize) -> String {
    if text.chars().count() <= width {
        text
    } else {
        text.chars().take(width - 1).chain(['…']).collect()
    }
}
