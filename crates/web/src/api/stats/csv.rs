//! Click statistics as CSV: one table, whose first column says what each row counts.

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use hopwell_core::{PublicUrl, Traits, tally::Row};
use hopwell_exchange::as_text;
use hopwell_service::{
    Service,
    stats::{Bucket, Selection, Stats, StatsRequest},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::api::download::BYTE_ORDER_MARK;

/// File systems allow 255 bytes for a name.
const MAX_NAME_CHARS: usize = 50;

pub(crate) fn response(
    service: &Service,
    of: &Selection,
    request: &StatsRequest,
    stats: &Stats,
) -> Response {
    let (name, public_url) = (file_name(service, of, request), service.public_url());
    let plain = name.replace(|c: char| !c.is_ascii(), "_");
    let mut disposition = format!("attachment; filename=\"{plain}\"");
    if plain != name {
        disposition +=
            &format!("; filename*=UTF-8''{}", utf8_percent_encode(&name, NON_ALPHANUMERIC));
    }
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".into()),
        (header::CONTENT_DISPOSITION, disposition),
    ];
    match table(stats, public_url) {
        Ok(table) => (headers, table).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Names the subject, the filters and the days, as in `clicks-menu-country-DE-2031-01-01-to-2031-01-31.csv`.
fn file_name(service: &Service, of: &Selection, request: &StatsRequest) -> String {
    let subject = match (of.link(), of.tag()) {
        (Some(link), _) => link.key.name(),
        (_, Some(tag)) => format!("tag {tag}"),
        _ => "all links".into(),
    };
    let filters = request.filters.iter().map(|(by, value)| format!(" {} {value}", by.name));
    let about: String = [subject].into_iter().chain(filters).collect();
    let words =
        about.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let about: String = Vec::from_iter(words).join("-").chars().take(MAX_NAME_CHARS).collect();
    let days =
        request.period.days(service.now()).map(|(first, last)| format!("-{first}-to-{last}"));
    format!("clicks-{about}{}.csv", days.unwrap_or_default())
}

/// Formats a bucket's start with the offset of the requested time zone.
pub(crate) fn start(Bucket { start, .. }: &Bucket) -> String {
    start.timestamp().display_with_offset(start.offset()).to_string()
}

fn table(stats: &Stats, public_url: &PublicUrl) -> csv::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::from(BYTE_ORDER_MARK));
    table.write_record(["section", "value", "clicks"])?;
    let mut row = |section: &str, value: &str, clicks: u64| {
        table.write_record([section, &as_text(value), &clicks.to_string()])
    };
    row("total", "clicks", stats.clicks)?;
    row("total", "unique_visitors", stats.unique_visitors)?;
    row("total", "bot_clicks", stats.bot_clicks)?;
    for bucket in &stats.series {
        row("series", &start(bucket), bucket.clicks)?;
    }
    for breakdown in &stats.breakdowns {
        let section = breakdown.dimension.name();
        breakdown
            .with_rest()
            .try_for_each(|one| row(section, &told_apart(&one, &breakdown.rows), one.clicks))?;
    }
    for top in &stats.top_links {
        row("link", &public_url.short_url(&top.link.key), top.clicks)?;
    }
    if let (_, clicks @ 1..) = stats.other_links {
        row("link", Traits::OTHER, clicks)?;
    }
    if let Some(previous) = &stats.previous {
        row("previous", "clicks", previous.clicks)?;
        row("previous", "unique_visitors", previous.unique_visitors)?;
        row("previous", "bot_clicks", previous.bot_clicks)?;
    }
    for ((event, currency), &(count, value)) in
        stats.conversions.iter().flat_map(|all| &all.total.events)
    {
        let name =
            currency.as_ref().map_or(event.clone(), |it| format!("{event} ({})", it.as_str()));
        row("conversions", &name, count)?;
        currency.iter().try_for_each(|_| row("revenue", &name, value))?;
    }
    Ok(table.into_inner().map_err(|error| error.into_error())?)
}

/// Adds a place's region and country if another place has its name.
fn told_apart(row: &Row, all: &[Row]) -> String {
    let within =
        Vec::from_iter([&row.region, &row.country].into_iter().flatten().map(String::as_str));
    match all.iter().filter(|other| other.value == row.value).count() {
        2.. if !within.is_empty() => format!("{} ({})", row.value, within.join(", ")),
        _ => row.value.clone(),
    }
}
