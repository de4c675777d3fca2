//! The text of a weekly summary.

use hopwell_core::{Domain, Email, PublicUrl, ports::Mail, with_commas};
use jiff::civil::Date;
use url::form_urlencoded;

use super::Subscription;
use crate::stats::{Change, REFERRER_SITE, Stats};

const ROWS: usize = 5;
const MAX_LINE_CHARS: usize = 100;

pub(super) fn summary(
    to: Email,
    server: &PublicUrl,
    of: &Subscription,
    name: &str,
    [first, last]: [Date; 2],
    stats: &Stats,
) -> Mail {
    let week = format!("{} to {}", first.strftime("%-d %B"), last.strftime("%-d %B %Y"));
    let figure = |label: &str, now: u64, before: Option<u64>| {
        let change = before.and_then(|before| Change::between(before, now));
        let change = change.map(|change| format!(" ({change} on the week before)"));
        format!("{label}: {}{}", with_commas(now), change.unwrap_or_default())
    };
    let previous = stats.previous.as_ref().filter(|previous| previous.is_whole);
    let mut lines = vec![
        format!("{}: {week}, in {} time", one_line(name), of.zone),
        String::new(),
        figure("Clicks by people", stats.clicks, previous.map(|it| it.clicks)),
        figure("Unique visitors", stats.unique_visitors, previous.map(|it| it.unique_visitors)),
    ];
    if let Some(total) =
        stats.conversions.as_ref().map(|it| &it.total).filter(|total| total.count() > 0)
    {
        let before = previous.and_then(|it| it.conversions.as_ref());
        lines.push(figure("Conversions", total.count(), before.map(|it| it.count())));
        lines.extend(total.revenue().iter().map(|money| format!("Revenue: {money}")));
    }
    // The code stands alone, because a mail scanner would open a short link.
    let links = stats.top_links.iter().map(|top| {
        let title = top.link.settings.title.as_ref().map_or("", |title| title.as_str());
        (top.clicks, format!("/{} {title}", top.link.key.code.as_str()))
    });
    lines.extend(list("Top links", links));
    let sites = stats.breakdown(REFERRER_SITE).iter();
    lines.extend(list("Top referrers", sites.map(|row| (row.clicks, row.value.clone()))));
    let query = form_urlencoded::Serializer::new(String::new())
        .append_pair("owner", &of.workspace.to_string())
        .extend_pairs([
            ("from", first.to_string()),
            ("to", last.to_string()),
            ("tz", of.zone.clone()),
        ])
        .finish();
    lines.push(format!("\nThe whole report:\n\n{server}/-/analytics?{query}\n"));
    lines.push(
        "You asked for this mail. To stop it, press “Stop the weekly mail” on that page.\n".into(),
    );
    let host = server.host_of(&Domain::DEFAULT);
    Mail { to, subject: format!("{} on {host}, {week}", one_line(name)), text: lines.join("\n") }
}

fn list(heading: &str, rows: impl Iterator<Item = (u64, String)>) -> Option<String> {
    let line =
        |(clicks, text): (u64, String)| format!("{:>9}  {}", with_commas(clicks), one_line(&text));
    let rows = Vec::from_iter(rows.take(ROWS).map(line));
    (!rows.is_empty()).then(|| format!("\n{heading}\n{}", rows.join("\n")))
}

/// Keeps a title from passing for lines of our own.
fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ").chars().take(MAX_LINE_CHARS).collect()
}
