use std::collections::BTreeMap;

use hopwell_core::{
    conversion::{Currency, Money, Proportion},
    ports::ConversionSum,
};

/// What came of some clicks.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outcome {
    pub clicks: u64,
    /// How many of the clicks led to at least one conversion.
    pub converted: u64,
    /// The number of conversions and the sum of their values, for each event and currency.
    pub events: BTreeMap<(String, Option<Currency>), (u64, u64)>,
}

impl Outcome {
    pub(super) fn of_clicks(clicks: u64) -> Self {
        Self { clicks, ..Self::default() }
    }

    pub(super) fn add(&mut self, sum: &ConversionSum) {
        let Some((event, value)) = sum.event.clone() else { return self.converted += sum.count };
        let (amount, currency) = value.map(|money| (money.amount, money.currency)).unzip();
        self.add_event((event, currency), (sum.count, amount.unwrap_or_default()));
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.clicks += other.clicks;
        self.converted += other.converted;
        other.events.iter().for_each(|(kind, sums)| self.add_event(kind.clone(), *sums));
    }

    fn add_event(&mut self, kind: (String, Option<Currency>), (count, amount): (u64, u64)) {
        let sums = self.events.entry(kind).or_default();
        *sums = (sums.0 + count, sums.1.saturating_add(amount));
    }

    pub fn count(&self) -> u64 {
        self.events.values().map(|(count, _)| count).sum()
    }

    pub fn proportion(&self) -> Proportion {
        Proportion { converted: self.converted, clicks: self.clicks }
    }

    /// Returns one sum for each currency.
    pub fn revenue(&self) -> Vec<Money> {
        let mut sums = BTreeMap::<&Currency, u64>::new();
        for ((_, currency), (_, amount)) in &self.events {
            if let Some(sum) = currency.as_ref().map(|currency| sums.entry(currency).or_default()) {
                *sum = sum.saturating_add(*amount);
            }
        }
        sums.into_iter()
            .map(|(currency, amount)| Money { amount, currency: currency.clone() })
            .collect()
    }
}
