//! A row's rules and split: in our own shape, or as Dub, Sink and Shlink have them.

use std::collections::BTreeMap;

use hopwell_core::{
    Destination, InvalidValue,
    campaign::{Rule, Rules, Split, Variant},
};
use serde::Deserialize;

use super::{Fields, settings::json};
use crate::{columns::Field, value::date::Role};

#[derive(Deserialize)]
struct TestVariant {
    url: String,
    percentage: f64,
}

impl Fields<'_> {
    /// The other products all look at the system before the country.
    pub(super) fn rules(&self, warnings: &mut Vec<String>) -> Result<Rules, InvalidValue> {
        let mut rules = Vec::new();
        for (field, system) in [(Field::Ios, "ios"), (Field::Android, "android")] {
            rules.extend(
                self.value(field)
                    .map(|cell| (cell, Rule { os: vec![system.into()], ..leading_to(cell.text) })),
            );
        }
        if let Some(cell) = self.value(Field::Geo) {
            // Countries share a rule, since there are more of them than a link can have rules.
            let mut by_address = BTreeMap::<String, Vec<String>>::new();
            for (country, address) in cell.read(json::<BTreeMap<String, String>>)? {
                by_address.entry(address).or_default().push(country);
            }
            let rule = |(address, country): (String, _)| Rule { country, ..leading_to(&address) };
            rules.extend(by_address.into_iter().map(|entry| (cell, rule(entry))));
        }
        if rules.is_empty() {
            return self.in_our_shape(Field::Rules, warnings, |text| Rules::parse(json(text)?));
        }
        // An address of an app, such as myapp://home, should not cost the link.
        rules.retain(|(cell, rule)| {
            let fault = Destination::parse(&rule.long_url).err();
            let warning = |fault| {
                cell.described(format!("{fault} Those visitors get the main destination instead."))
            };
            warnings.extend(fault.as_ref().map(warning));
            fault.is_none()
        });
        Rules::parse(rules.into_iter().map(|(_, rule)| rule).collect())
    }

    pub(super) fn split(&self, warnings: &mut Vec<String>) -> Result<Split, InvalidValue> {
        // Dub keeps the variants of a test that has ended, and makes the winner the destination.
        let end = self.time(Field::TestEnd, Role::Start)?.filter(|&end| end > self.hints.now);
        let Some((cell, end)) = self.value(Field::TestVariants).zip(end) else {
            return self.in_our_shape(Field::Split, warnings, |text| Split::parse(json(text)?));
        };
        warnings.push(format!(
            "Its A/B test was to end at {end}. It is kept as a split, which runs until you remove it."
        ));
        let variant = |TestVariant { url, percentage }| Variant {
            long_url: url,
            weight: percentage.round() as u32,
        };
        cell.read(|text| Split::parse(json::<Vec<_>>(text)?.into_iter().map(variant).collect()))
    }
}

fn leading_to(address: &str) -> Rule<String> {
    Rule { long_url: address.to_owned(), ..Rule::default() }
}
