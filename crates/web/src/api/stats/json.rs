//! Click statistics as JSON.

use hopwell_core::{Dimension, PublicUrl};
use hopwell_service::stats::{Stats, TopLink};
use serde::{Serialize, Serializer};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ArrayBuilder, ObjectBuilder, Ref, RefOr, Schema},
};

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

/// An object with a field for each dimension.
struct Breakdowns(Vec<(Dimension, Vec<Share>)>);

impl Serialize for Breakdowns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(dimension, shares)| (dimension.name, shares)))
    }
}

impl PartialSchema for Breakdowns {
    fn schema() -> RefOr<Schema> {
        let help = "The 250 commonest values of each, most first, and then the rest as `other`.";
        let mut object = ObjectBuilder::new().description(Some(help));
        for Dimension { name, help, .. } in Dimension::ALL {
            let shares = ArrayBuilder::new().items(Ref::from_schema_name(Share::name()));
            let help = Some(help).filter(|help| !help.is_empty());
            object = object.property(name, shares.description(help)).required(name);
        }
        object.into()
    }
}

impl ToSchema for Breakdowns {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push((Share::name().into(), Share::schema()));
    }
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
    pub fn new(stats: &Stats, public_url: &PublicUrl) -> Self {
        let breakdowns = stats.breakdowns.iter().map(|breakdown| {
            let shares = breakdown
                .with_rest()
                .map(|(value, clicks)| Share { value: value.to_owned(), clicks });
            (breakdown.dimension, shares.collect())
        });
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
            breakdowns: Breakdowns(breakdowns.collect()),
            top_links: top_links.collect(),
        }
    }
}
