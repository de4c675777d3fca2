//! A/B tests, which divide visitors among destinations by weight.

use serde::{Deserialize, Serialize};

use crate::{Destination, InvalidValue};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split(Vec<Variant>);

/// `Variant<String>` is a variant that has not been validated.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant<Address = Destination> {
    pub long_url: Address,
    pub weight: u32,
}

impl Split {
    pub const MAX_VARIANTS: usize = 20;

    pub fn parse(typed: Vec<Variant<String>>) -> Result<Self, InvalidValue> {
        if typed.len() > Self::MAX_VARIANTS {
            let max = Self::MAX_VARIANTS;
            return Err(InvalidValue(format!("A split can have at most {max} variants.")));
        }
        if !typed.is_empty() && typed.iter().all(|variant| variant.weight == 0) {
            return Err(InvalidValue::new("A split needs a variant with a weight above 0."));
        }
        let checked = |(Variant { long_url, weight }, number): (Variant<String>, usize)| {
            let long_url = Destination::of_link(&long_url)
                .map_err(|cause| InvalidValue(format!("Variant {number}: {cause}")))?;
            Ok(Variant { long_url, weight })
        };
        typed.into_iter().zip(1..).map(checked).collect::<Result<_, _>>().map(Self)
    }

    pub fn as_slice(&self) -> &[Variant] {
        &self.0
    }

    pub fn total_weight(&self) -> u64 {
        self.0.iter().map(|variant| u64::from(variant.weight)).sum()
    }

    /// Scales `lot` to the total weight. Unlike a modulo, this moves only the visitors near a
    /// boundary when the weights change.
    pub(super) fn pick(&self, lot: u64) -> Option<&Destination> {
        let place = ((u128::from(lot) * u128::from(self.total_weight())) >> 64) as u64;
        let mut border = 0;
        let chosen = self.0.iter().find(|variant| {
            border += u64::from(variant.weight);
            place < border
        });
        chosen.map(|variant| &variant.long_url)
    }
}
