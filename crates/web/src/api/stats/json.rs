//! Click statistics as JSON.

use hopwell_core::{Dimension, PublicUrl, site, tally::Row};
use hopwell_service::stats::{self, Stats, TopLink, breakdowns};
use serde::{Serialize, Serializer};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ArrayBuilder, ObjectBuilder, Ref, RefOr, Schema},
};

use super::{
    conversions::{ConversionsBy, EventJson, SplitTestJson},
    csv,
};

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
    /// The links beyond those. With them, `top_links` adds up to `clicks`.
    other_links: OtherLinks,
    /// How much of the link's lifetime total an import brought. Those clicks are in no period. Left
    /// out if there are none, and for several links.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    imported_clicks: Option<u64>,
    /// What came of the period's clicks, for each event and currency. This and the next two are `null`
    /// under a filter on the place, device, browser or system, which conversions do not keep.
    #[schema(required)]
    conversions: Option<Vec<EventJson>>,
    /// The share of the clicks that led to at least one conversion, from 0 to 1.
    #[schema(required)]
    conversion_rate: Option<f64>,
    #[schema(required)]
    conversions_by: Option<ConversionsBy>,
    /// Only for a link that has a `split` and tracks conversions.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    split_test: Option<SplitTestJson>,
    /// Only with `compare=previous`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    previous: Option<PreviousPeriod>,
}

#[derive(Serialize, ToSchema)]
struct PreviousPeriod {
    clicks: u64,
    unique_visitors: u64,
    bot_clicks: u64,
    series: Vec<Bucket>,
    #[schema(required)]
    conversions: Option<Vec<EventJson>>,
}

#[derive(Serialize, ToSchema)]
struct OtherLinks {
    links: u64,
    clicks: u64,
}

#[derive(Serialize, ToSchema)]
struct Bucket {
    /// With the offset of `tz`.
    #[schema(format = DateTime)]
    start: String,
    clicks: u64,
}

/// An object with a field for each dimension.
struct Breakdowns(Vec<(Dimension, Vec<BreakdownRow>)>);

impl Serialize for Breakdowns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(dimension, shares)| (dimension.name, shares)))
    }
}

impl PartialSchema for Breakdowns {
    fn schema() -> RefOr<Schema> {
        let help = "The 250 commonest values of each, most first, and then the rest as `other`.";
        let mut object = ObjectBuilder::new().description(Some(help));
        for Dimension { name, help, .. } in breakdowns() {
            let shares = ArrayBuilder::new().items(Ref::from_schema_name(BreakdownRow::name()));
            let help = Some(help).filter(|help| !help.is_empty());
            object = object.property(name, shares.description(help)).required(name);
        }
        object.into()
    }
}

impl ToSchema for Breakdowns {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push((BreakdownRow::name().into(), BreakdownRow::schema()));
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Share)]
struct BreakdownRow {
    /// `unknown` where it is not known.
    value: String,
    clicks: u64,
    /// The country of a region or a city.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    country: Option<String>,
    /// The region of a city.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    region: Option<String>,
    /// The `referrer_site` of a referrer that belongs to a well-known site.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    site: Option<String>,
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
            let shares = breakdown.with_rest().map(|Row { value, clicks, country, region }| {
                let is_grouped =
                    breakdown.dimension == Dimension::REFERRER && site::of(&value) != value;
                BreakdownRow {
                    site: is_grouped.then(|| site::of(&value).into()),
                    value,
                    clicks,
                    country,
                    region,
                }
            });
            (breakdown.dimension, shares.collect())
        });
        let (conversions, (links, clicks)) = (stats.conversions.as_ref(), stats.other_links);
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
            series: series(&stats.series),
            breakdowns: Breakdowns(breakdowns.collect()),
            top_links: top_links.collect(),
            other_links: OtherLinks { links, clicks },
            imported_clicks: Some(stats.imported_clicks).filter(|&clicks| clicks > 0),
            conversions: conversions.map(|all| EventJson::all_of(&all.total)),
            conversion_rate: conversions.map(|all| all.total.proportion().rate()),
            conversions_by: conversions.map(|all| ConversionsBy::new(all, public_url)),
            split_test: conversions
                .and_then(|all| all.split_test.as_ref())
                .map(SplitTestJson::from),
            previous: stats.previous.as_ref().map(|previous| PreviousPeriod {
                clicks: previous.clicks,
                unique_visitors: previous.unique_visitors,
                bot_clicks: previous.bot_clicks,
                series: series(&previous.series),
                conversions: previous.conversions.as_ref().map(EventJson::all_of),
            }),
        }
    }
}

fn series(buckets: &[stats::Bucket]) -> Vec<Bucket> {
    buckets
        .iter()
        .map(|bucket| Bucket { start: csv::start(bucket), clicks: bucket.clicks })
        .collect()
}
