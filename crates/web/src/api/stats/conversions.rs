//! A report's conversions as JSON.

use std::collections::BTreeMap;

use hopwell_core::PublicUrl;
use hopwell_service::stats::{ConversionStats, Outcome, SplitTest};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
#[schema(as = ConversionTotal)]
pub(super) struct EventJson {
    #[schema(example = "sale")]
    event: String,
    count: u64,
    /// The sum, in the currency's smallest unit.
    value: u64,
    /// `null` for conversions without a value.
    #[schema(required)]
    currency: Option<String>,
}

/// Has a list for `link` (the top 50), `tag` (the top 10, in a report on all links), `referrer`,
/// `referrer_site`, `source`, `variant`, `utm_source`, `utm_medium` and `utm_campaign`. Each has the
/// most conversions first, and is empty if there are none.
#[derive(Serialize, ToSchema)]
pub(super) struct ConversionsBy(BTreeMap<String, Vec<ConversionRow>>);

#[derive(Serialize, ToSchema)]
struct ConversionRow {
    /// For a link, its short URL.
    value: String,
    clicks: u64,
    /// The clicks that led to at least one conversion.
    converted_clicks: u64,
    rate: f64,
    conversions: Vec<EventJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = SplitTest)]
pub(super) struct SplitTestJson {
    variants: Vec<VariantResult>,
    /// `too_little_data`, `too_close` or `winner`.
    verdict: &'static str,
    /// The `long_url` that converts best, with 95% confidence.
    #[schema(required)]
    winner: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct VariantResult {
    long_url: String,
    clicks: u64,
    converted_clicks: u64,
    rate: f64,
    /// With `rate_high`, the rate's 95% confidence interval.
    rate_low: f64,
    rate_high: f64,
}

impl EventJson {
    pub fn all_of(outcome: &Outcome) -> Vec<Self> {
        let all = outcome.events.iter().map(|((event, currency), &(count, value))| Self {
            event: event.clone(),
            count,
            value,
            currency: currency.as_ref().map(|currency| currency.as_str().to_owned()),
        });
        all.collect()
    }
}

impl ConversionsBy {
    pub fn new(stats: &ConversionStats, public_url: &PublicUrl) -> Self {
        let row = |value, outcome: &Outcome| ConversionRow {
            value,
            clicks: outcome.clicks,
            converted_clicks: outcome.converted,
            rate: outcome.proportion().rate(),
            conversions: EventJson::all_of(outcome),
        };
        let rows = |all: &[(String, Outcome)]| {
            all.iter().map(|(value, it)| row(value.clone(), it)).collect()
        };
        let links = stats.by_link.iter().map(|(link, it)| row(public_url.short_url(&link.key), it));
        let others = stats.by_dimension.iter().map(|(by, all)| (by.name, rows(all)));
        let lists =
            [("link", links.collect()), ("tag", rows(&stats.by_tag))].into_iter().chain(others);
        Self(lists.map(|(name, rows)| (name.to_owned(), rows)).collect())
    }
}

impl From<&SplitTest> for SplitTestJson {
    fn from(test: &SplitTest) -> Self {
        let variants = test.variants.iter().map(|(url, result)| VariantResult {
            long_url: url.as_str().to_owned(),
            clicks: result.clicks,
            converted_clicks: result.converted,
            rate: result.rate(),
            rate_low: *result.interval().start(),
            rate_high: *result.interval().end(),
        });
        let winner = test.winner().map(|url| url.as_str().to_owned());
        Self { variants: variants.collect(), verdict: test.verdict.name(), winner }
    }
}
