//! Click statistics as JSON.

use hopwell_core::{Dimension, PublicUrl};
use hopwell_service::reports::{Report, TopLink};
use serde::Serialize;
use utoipa::ToSchema;

use super::csv;

/// Apart from `bot_clicks`, all of it counts people.
#[derive(Serialize, ToSchema)]
#[schema(as = Report)]
pub(super) struct StatsJson {
    clicks: u64,
    /// Exact up to 4,096, and then within 2%.
    unique_visitors: u64,
    /// Crawlers, link previews and scripts.
    bot_clicks: u64,
    /// Every bucket of the period, empty or not.
    series: Vec<Bucket>,
    breakdowns: Breakdowns,
    /// The 50 most clicked of the period.
    top_links: Vec<LinkClicks>,
}

#[derive(Serialize, ToSchema)]
struct Bucket {
    /// With the offset of `tz`.
    #[schema(format = DateTime)]
    start: String,
    clicks: u64,
}

/// The 250 commonest values of each, most first, and then the rest as `other`.
#[derive(Serialize, ToSchema)]
struct Breakdowns {
    /// ISO 3166-1 codes, such as `GB`.
    country: Vec<Share>,
    region: Vec<Share>,
    city: Vec<Share>,
    /// Hosts without `www.`, or `direct`.
    referrer: Vec<Share>,
    /// `desktop`, `mobile`, `tablet` or `other`.
    device: Vec<Share>,
    browser: Vec<Share>,
    os: Vec<Share>,
    /// `link` or `qr`.
    source: Vec<Share>,
    variant: Vec<Share>,
}

#[derive(Serialize, ToSchema)]
struct Share {
    /// `unknown` where it is not known.
    value: String,
    clicks: u64,
}

#[derive(Serialize, ToSchema)]
struct LinkClicks {
    short_code: String,
    short_url: String,
    long_url: String,
    #[schema(required)]
    title: Option<String>,
    clicks: u64,
}

impl StatsJson {
    pub fn new(stats: &Report, public_url: &PublicUrl) -> Self {
        let shares = |dimension: Dimension| {
            let rows = stats.breakdowns[dimension as usize].with_rest();
            rows.map(|(value, clicks)| Share { value: value.to_owned(), clicks }).collect()
        };
        let [country, region, city, referrer, device, browser, os, source, variant] =
            Dimension::ALL.map(shares);
        let series = stats.series.iter();
        let top_links = stats.top_links.iter().map(|TopLink { link, clicks }| LinkClicks {
            short_code: link.key.code.as_str().to_owned(),
            short_url: public_url.short_url(&link.key),
            long_url: link.settings.destination.as_str().to_owned(),
            title: link.settings.title.as_ref().map(|title| title.as_str().to_owned()),
            clicks: *clicks,
        });
        Self {
            clicks: stats.clicks,
            unique_visitors: stats.unique_visitors,
            bot_clicks: stats.bot_clicks,
            series: series.map(|b| Bucket { start: csv::start(b), clicks: b.clicks }).collect(),
            breakdowns: Breakdowns {
                country,
                region,
                city,
                referrer,
                device,
                browser,
                os,
                source,
                variant,
            },
            top_links: top_links.collect(),
        }
    }
}
