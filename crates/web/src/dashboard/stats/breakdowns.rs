//! The cards under the graph. Each row links to the same report with one more filter.

use hopwell_core::{Dimension, Traits, site, tally};
use hopwell_service::stats::{REFERRER_SITE, Stats};

use super::{Report, label::Label, map::Map};
use crate::dashboard::{chart::percent, format};

const VISIBLE_ROWS: usize = 7;
const CAMPAIGNS: [Dimension; 4] =
    [Dimension::UTM_SOURCE, Dimension::UTM_MEDIUM, Dimension::UTM_CAMPAIGN, Dimension::VARIANT];
const PLACES: [Dimension; 3] = [Dimension::COUNTRY, Dimension::REGION, Dimension::CITY];
const AGENTS: [Dimension; 3] = [Dimension::DEVICE, Dimension::BROWSER, Dimension::OS];

pub(super) struct Card {
    pub name: &'static str,
    pub map: Option<Map>,
    pub tabs: Vec<Tab>,
}

pub(super) struct Tab {
    pub heading: &'static str,
    pub rows: Vec<Row>,
    /// The rows that are hidden until the card is expanded.
    pub more: Vec<Row>,
}

pub(super) struct Row {
    pub label: Label,
    pub address: Option<String>,
    pub clicks: String,
    pub share: String,
    pub bar: f64,
}

/// A row's label, address and clicks.
type Entry = (Label, Option<String>, u64);

/// Returns the cards that have something to say.
pub(super) fn cards(report: &Report, stats: &Stats) -> Vec<Card> {
    let tabs =
        |all: &[Dimension]| Vec::from_iter(all.iter().filter_map(|&by| tab(report, stats, by)));
    let card = |name, tabs| Card { name, map: None, tabs };
    let is_in_site =
        report.controls.filters().any(|(by, _)| by.number == Dimension::REFERRER.number);
    let referrers = if is_in_site { Dimension::REFERRER } else { REFERRER_SITE };
    let placed =
        [&CAMPAIGNS[..], &PLACES, &AGENTS, &[Dimension::REFERRER, Dimension::SOURCE]].concat();
    let further = Dimension::ALL.into_iter().filter(|by| !placed.contains(by));
    let cards = [
        card(
            "Links",
            Vec::from_iter(report.selection.link().is_none().then(|| top_links(report, stats))),
        ),
        card("Origins", tabs(&[referrers, Dimension::SOURCE])),
        card("Campaigns", tabs(&Vec::from_iter(CAMPAIGNS.into_iter().chain(further)))),
        card("Technology", tabs(&AGENTS)),
        Card {
            map: Map::new(report.controls, stats.breakdown(Dimension::COUNTRY)),
            ..card("Places", tabs(&PLACES))
        },
    ];
    cards.into_iter().filter(|card| !card.tabs.is_empty()).collect()
}

/// Whether a breakdown with these values tells more than that nothing special happened.
pub(super) fn says_something<'a>(by: Dimension, mut values: impl Iterator<Item = &'a str>) -> bool {
    values.any(|value| value != Traits::UNKNOWN && (by, value) != (Dimension::SOURCE, "link"))
}

pub(super) fn heading(by: Dimension) -> &'static str {
    if by == REFERRER_SITE { Dimension::REFERRER.plural } else { by.plural }
}

/// Returns the filter for a value. A site of one host is filtered as that host, which saves a step.
pub(super) fn filter_for(by: Dimension, value: &str) -> &'static str {
    if by == REFERRER_SITE && !site::is_well_known(value) {
        Dimension::REFERRER.name
    } else {
        by.name
    }
}

fn tab(report: &Report, stats: &Stats, by: Dimension) -> Option<Tab> {
    let breakdown = stats.breakdowns.iter().find(|breakdown| breakdown.dimension == by)?;
    let entry = |row: &tally::Row| {
        let within = [(Dimension::COUNTRY, &row.country), (Dimension::REGION, &row.region)];
        let params = report.controls.params.with(filter_for(by, &row.value), &row.value);
        let params = within.iter().fold(params, |params, (by, value)| match value {
            Some(value) => params.with(by.name, value),
            None => params,
        });
        (Label::of_row(by, row), Some(params.at(&report.controls.page)), row.clicks)
    };
    let rest = (breakdown.rest > 0).then(|| (Label::plain("All others"), None, breakdown.rest));
    says_something(by, breakdown.rows.iter().map(|row| row.value.as_str())).then(|| {
        Tab::new(heading(by), breakdown.rows.iter().map(entry).chain(rest).collect(), stats.clicks)
    })
}

fn top_links(report: &Report, stats: &Stats) -> Tab {
    let listed = stats.top_links.iter().map(|top| {
        let (label, address) = report.link_row(&top.link);
        (label, address, top.clicks)
    });
    let (links, clicks) = stats.other_links;
    let rest = (clicks > 0)
        .then(|| (Label::plain(&format::counted(links.max(1), "other link")), None, clicks));
    Tab::new("Top links", listed.chain(rest).collect(), stats.clicks)
}

impl Tab {
    fn new(heading: &'static str, entries: Vec<Entry>, total: u64) -> Self {
        let most = entries.iter().map(|&(.., clicks)| clicks).max().unwrap_or(0);
        let mut rows = entries.into_iter().map(|(label, address, clicks)| Row {
            label,
            address,
            clicks: format::number(clicks),
            share: match percent(clicks, total) {
                ..1.0 => "<1%".to_owned(),
                share => format!("{share:.0}%"),
            },
            bar: percent(clicks, most),
        });
        Self { heading, rows: rows.by_ref().take(VISIBLE_ROWS).collect(), more: rows.collect() }
    }
}
