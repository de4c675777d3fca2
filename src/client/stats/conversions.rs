//! A report's conversions and its A/B test, as lines of text.

use hopwell_core::conversion::{Currency, Money};
use serde::Deserialize;

use crate::output::printable;

#[derive(Deserialize)]
pub(super) struct Conversions {
    conversions: Option<Vec<Event>>,
    conversion_rate: Option<f64>,
    split_test: Option<SplitTest>,
}

#[derive(Deserialize)]
struct Event {
    event: String,
    count: u64,
    value: u64,
    currency: Option<String>,
}

#[derive(Deserialize)]
struct SplitTest {
    variants: Vec<Variant>,
    winner: Option<String>,
}

#[derive(Deserialize)]
struct Variant {
    long_url: String,
    clicks: u64,
    converted_clicks: u64,
    rate: f64,
    rate_low: f64,
    rate_high: f64,
}

impl Conversions {
    /// Returns the events and the rate in one line, or `None` if there are no conversions.
    pub fn summary(&self) -> Option<String> {
        let events =
            self.conversions.iter().flatten().map(|Event { event, count, value, currency }| {
                let money = currency
                    .clone()
                    .map(|code| Money { amount: *value, currency: Currency::from_stored(code) });
                format!(
                    "{count} {event}{}",
                    money.map(|money| format!(" ({money})")).unwrap_or_default()
                )
            });
        let (events, rate) = (Vec::from_iter(events).join(", "), percent(self.conversion_rate?));
        (!events.is_empty()).then(|| printable(&format!("{events}; {rate} of clicks")))
    }

    pub fn split_test(&self) -> Option<Vec<String>> {
        let SplitTest { variants, winner } = self.split_test.as_ref()?;
        let rows = variants.iter().map(
            |Variant { long_url, clicks, converted_clicks, rate, rate_low, rate_high }| {
                let [rate, low, high] = [*rate, *rate_low, *rate_high].map(percent);
                printable(&format!(
                    "{rate:>7} ({low} to {high})  {converted_clicks} of {clicks}  {long_url}"
                ))
            },
        );
        let verdict = winner.as_ref().map_or("Too little data to name a winner.".into(), |url| {
            printable(&format!("Winner: {url}"))
        });
        Some(["A/B TEST".to_owned()].into_iter().chain(rows).chain([verdict]).collect())
    }
}

fn percent(rate: f64) -> String {
    format!("{:.2}%", 100.0 * rate)
}
