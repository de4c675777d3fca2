//! The result of a link's A/B test.

use hopwell_core::{
    Destination, Link,
    conversion::{Proportion, Verdict},
};

use super::Outcome;
use crate::{Context, visits::variant_name};

#[derive(Debug, Clone)]
pub struct SplitTest {
    pub variants: Vec<(Destination, Proportion)>,
    pub verdict: Verdict,
}

impl SplitTest {
    /// Compares the variants that get visitors now. Returns `None` unless there are several, and the
    /// link tracks conversions.
    pub(super) fn of(
        link: &Link,
        by_variant: &[(String, Outcome)],
        context: &Context,
    ) -> Option<Self> {
        let mut variants = Vec::<(Destination, _)>::new();
        for variant in link.settings.campaign.split.as_slice() {
            if variant.weight > 0 && variants.iter().all(|(url, _)| *url != variant.long_url) {
                let name = variant_name(context, variant.long_url.as_str());
                let found = by_variant.iter().find(|(value, _)| *value == name);
                let rate =
                    found.map_or(Proportion { converted: 0, clicks: 0 }, |row| row.1.proportion());
                variants.push((variant.long_url.clone(), rate));
            }
        }
        let verdict = Verdict::of(&Vec::from_iter(variants.iter().map(|variant| variant.1)));
        (variants.len() > 1 && link.settings.extra.track_conversions)
            .then_some(Self { variants, verdict })
    }

    pub fn winner(&self) -> Option<&Destination> {
        let Verdict::Winner(index) = self.verdict else { return None };
        self.variants.get(index).map(|variant| &variant.0)
    }
}
