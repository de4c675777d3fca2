//! The cards on conversions and on an A/B test.

use hopwell_core::{
    Traits,
    conversion::{Money, Proportion, Verdict},
};
use hopwell_service::stats::{ConversionStats, Outcome, SplitTest};

use super::{
    Report,
    breakdowns::{filter_for, heading, says_something},
    figure::Figure,
    label::Label,
};
use crate::dashboard::format;

const MAX_ROWS: usize = 50;
/// A rate is a whole number of these, so that its change is worked out like a count's.
const PARTS: f64 = 1e6;

pub(super) struct Conversions {
    pub figures: Vec<Figure>,
    /// Each table with its heading. There are none before the first conversion.
    pub tables: Vec<(&'static str, Vec<Row>)>,
}

pub(in crate::dashboard) struct Row {
    pub label: Label,
    pub address: Option<String>,
    /// The clicks and the rate, which a row for an event lacks.
    pub clicks_and_rate: Option<(String, String)>,
    pub count: String,
    pub revenue: Vec<Money>,
}

impl Conversions {
    /// Returns `None` if there are none, and none are expected.
    pub fn new(
        report: &Report,
        stats: &ConversionStats,
        previous: Option<&Outcome>,
    ) -> Option<Self> {
        let (total, controls) = (&stats.total, report.controls);
        let is_tracked =
            report.selection.link().is_some_and(|link| link.settings.extra.track_conversions);
        if !is_tracked && total.count() + previous.map_or(0, Outcome::count) == 0 {
            return None;
        }
        let parts = |outcome: &Outcome| (outcome.proportion().rate() * PARTS).round() as u64;
        let mut figures = vec![
            Figure::count("Conversions", total.count(), previous.map(Outcome::count)),
            Figure::new("Conversion rate", parts(total), previous.map(parts), |parts| {
                format::rate(parts as f64 / PARTS)
            }),
        ];
        figures.extend(total.revenue().into_iter().map(|Money { amount, currency }| {
            let in_currency = |outcome: &Outcome| {
                outcome
                    .revenue()
                    .iter()
                    .find(|it| it.currency == currency)
                    .map_or(0, |it| it.amount)
            };
            Figure::new("Revenue", amount, previous.map(in_currency), |amount| {
                Money { amount, currency: currency.clone() }.to_string()
            })
        }));

        let links = stats.by_link.iter().filter(|_| report.selection.link().is_none()).map(
            |(link, outcome)| {
                let (label, address) = report.link_row(link);
                Row::new(label, address, outcome)
            },
        );
        let tags = stats
            .by_tag
            .iter()
            .map(|(tag, it)| Row::new(Label::plain(tag), Some(controls.with("tag", tag)), it));
        let mut tables = vec![
            ("Events", events(report, total)),
            ("Links", links.collect()),
            ("Tags", tags.collect()),
        ];
        for (by, rows) in
            stats.by_dimension.iter().filter(|(by, _)| *by != hopwell_core::Dimension::REFERRER)
        {
            let row = |(value, outcome): &(String, Outcome)| match value.as_str() {
                Traits::OTHER => Row::new(Label::plain("All others"), None, outcome),
                _ => Row::new(
                    Label::new(*by, value),
                    Some(controls.with(filter_for(*by, value), value)),
                    outcome,
                ),
            };
            if says_something(*by, rows.iter().map(|(value, _)| value.as_str())) {
                tables.push((heading(*by), rows.iter().take(MAX_ROWS).map(row).collect()));
            }
        }
        tables.retain(|(_, rows)| !rows.is_empty());
        Some(Self { figures, tables })
    }
}

fn events(report: &Report, total: &Outcome) -> Vec<Row> {
    let all = Vec::from_iter(total.events.clone());
    let events = all.chunk_by(|a, b| a.0.0 == b.0.0).map(|currencies| {
        let (event, outcome) = (
            &currencies[0].0.0,
            Outcome { events: currencies.iter().cloned().collect(), ..Outcome::default() },
        );
        Row {
            clicks_and_rate: None,
            ..Row::new(Label::plain(event), Some(report.controls.with("event", event)), &outcome)
        }
    });
    events.collect()
}

impl Row {
    pub fn new(label: Label, address: Option<String>, outcome: &Outcome) -> Self {
        let clicks_and_rate =
            Some((format::number(outcome.clicks), format::rate(outcome.proportion().rate())));
        Self {
            label,
            address,
            clicks_and_rate,
            count: format::number(outcome.count()),
            revenue: outcome.revenue(),
        }
    }
}

pub(super) struct SplitResult {
    pub variants: Vec<VariantRow>,
    pub verdict: (&'static str, String),
    pub winner: Option<String>,
}

pub(super) struct VariantRow {
    pub address: String,
    pub result: Proportion,
    pub interval: String,
    /// The interval's start, the rate and the interval's end, as percentages of the drawing's width.
    pub marks: [f64; 3],
    pub is_winner: bool,
}

impl From<&SplitTest> for SplitResult {
    fn from(test: &SplitTest) -> Self {
        let widest = test
            .variants
            .iter()
            .map(|(_, result)| *result.interval().end())
            .fold(f64::EPSILON, f64::max);
        let variants = test.variants.iter().map(|(url, result)| {
            let (low, high) = result.interval().into_inner();
            VariantRow {
                address: format::without_scheme(url.as_str()).to_owned(),
                result: *result,
                interval: format!("{} to {}", format::rate(low), format::rate(high)),
                marks: [low, result.rate(), high].map(|rate| (rate / widest * 1e3).round() / 10.0),
                is_winner: test.winner() == Some(url),
            }
        });
        let winner = test.winner().map(|url| url.as_str().to_owned());
        let verdict = match (test.verdict, &winner) {
            (_, Some(url)) => (
                "There is a winner.",
                format!("{} converts best, with 95% confidence.", format::without_scheme(url)),
            ),
            (Verdict::TooLittleData, _) => (
                "Too little data so far.",
                format!(
                    "A result needs {} clicks on each variant, and {} that converted in all.",
                    Verdict::MIN_CLICKS,
                    Verdict::MIN_CONVERTED
                ),
            ),
            _ => (
                "Too little data to name a winner.",
                "A difference of this size could be chance.".into(),
            ),
        };
        Self { variants: variants.collect(), verdict, winner }
    }
}
