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
        let Some((events, rate)) = self.conversions.as_ref().zip(self.conversion_rate) else {
            return Some("hidden by a filter on the place, device, browser or system".into());
        };
        let events = events.chunk_by(|a, b| a.event == b.event).map(|currencies| {
            let count: u64 = currencies.iter().map(|one| one.count).sum();
            let sums = currencies.iter().filter_map(|one| {
                Some(format!(
                    ", {}",
                    Money {
                        amount: one.value,
                        currency: Currency::from_stored(one.currency.clone()?)
                    }
                ))
            });
            format!("{count} × {}{}", currencies[0].event, String::from_iter(sums))
        });
        let events = Vec::from_iter(events).join("; ");
        (!events.is_empty()).then(|| printable(&format!("{} of clicks: {events}", percent(rate))))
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
