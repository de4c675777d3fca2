//! Rules and variants as rows of text fields, named like `rule-0-country`. Blank rows are ignored,
//! so a form can add and remove rows without a script.

use std::collections::BTreeMap;

use hopwell_core::{
    InvalidValue, Utm,
    campaign::{Rule, Rules, Split, Variant},
};
use serde::{Deserialize, Serialize};

const RULE: [&str; 5] = ["country", "os", "device", "language", "long_url"];
const VARIANT: [&str; 2] = ["long_url", "weight"];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Fields", into = "Fields")]
pub(in crate::dashboard) struct Rows {
    pub rules: Vec<[String; 5]>,
    pub split: Vec<[String; 2]>,
}

type Fields = BTreeMap<String, String>;

impl Rows {
    pub fn of(rules: &Rules, split: &Split) -> Self {
        let rule = |rule: &Rule| {
            let [country, os, device, language] = rule.conditions().map(|values| values.join(", "));
            [country, os, device, language, rule.long_url.as_str().to_owned()]
        };
        let variant = |one: &Variant| [one.long_url.as_str().to_owned(), one.weight.to_string()];
        Self {
            rules: rules.as_slice().iter().map(rule).collect(),
            split: split.as_slice().iter().map(variant).collect(),
        }
    }

    /// Returns the rows with the link's UTM values in their destinations, which visitors get in place
    /// of the link's own.
    pub fn with_utm(&self, utm: &Utm, drawn: &Self, drawn_utm: &Utm) -> Self {
        let (mut rows, mut drawn) = (self.clone(), drawn.clone());
        let known = Vec::from_iter(drawn.destinations().map(|url| Utm::page_of(url)));
        for url in rows.destinations().filter(|url| !url.is_empty()) {
            *url = utm.followed_by(drawn_utm, url, !known.contains(&Utm::page_of(url)));
        }
        rows
    }

    fn destinations(&mut self) -> impl Iterator<Item = &mut String> {
        let of_rules = self.rules.iter_mut().map(|[.., long_url]| long_url);
        of_rules.chain(self.split.iter_mut().map(|[long_url, _]| long_url))
    }

    pub fn rules_and_a_blank(&self) -> Vec<[String; 5]> {
        with_blanks(&self.rules, 1)
    }

    pub fn split_and_a_blank(&self) -> Vec<[String; 2]> {
        with_blanks(&self.split, 2)
    }
}

pub(super) fn rules(rows: &[[String; 5]]) -> Result<Rules, InvalidValue> {
    let rule = |[country, os, device, language, long_url]: &[String; 5]| {
        let [country, os, device, language] = [country, os, device, language].map(|list| {
            let values = list.split([',', ';']).map(str::trim).filter(|value| !value.is_empty());
            values.map(str::to_owned).collect()
        });
        Rule { country, os, device, language, long_url: long_url.clone() }
    };
    Rules::parse(rows.iter().map(rule).collect())
}

/// Parses the variants. If no row has a weight, the shares are equal.
pub(super) fn split(rows: &[[String; 2]]) -> Result<Split, InvalidValue> {
    let is_even = rows.iter().all(|[_, weight]| weight.is_empty());
    let variant = |([long_url, weight], number): (&[String; 2], usize)| {
        let weight = if is_even { Ok(1) } else { weight.trim_end_matches(['%', ' ']).parse() };
        let unreadable = |_| InvalidValue(format!("Variant {number}: A weight is a whole number."));
        Ok(Variant { long_url: long_url.clone(), weight: weight.map_err(unreadable)? })
    };
    Split::parse(rows.iter().zip(1..).map(variant).collect::<Result<_, InvalidValue>>()?)
}

fn with_blanks<const N: usize>(rows: &[[String; N]], fewest: usize) -> Vec<[String; N]> {
    let mut rows = rows.to_vec();
    rows.resize(fewest.max(rows.len() + 1), [const { String::new() }; N]);
    rows
}

impl From<Fields> for Rows {
    fn from(mut fields: Fields) -> Self {
        Self { rules: read(&mut fields, "rule", RULE), split: read(&mut fields, "split", VARIANT) }
    }
}

impl From<Rows> for Fields {
    fn from(Rows { rules, split }: Rows) -> Self {
        named(rules, "rule", RULE).chain(named(split, "split", VARIANT)).collect()
    }
}

fn read<const N: usize>(fields: &mut Fields, kind: &str, names: [&str; N]) -> Vec<[String; N]> {
    let rows =
        (0..).map(|index| names.map(|name| fields.remove(&format!("{kind}-{index}-{name}"))));
    (rows.take_while(|row| row.iter().any(Option::is_some)))
        .map(|row| row.map(|cell| cell.unwrap_or_default().trim().to_owned()))
        .filter(|row| row.iter().any(|cell| !cell.is_empty()))
        .collect()
}

fn named<const N: usize>(
    rows: Vec<[String; N]>,
    kind: &str,
    names: [&str; N],
) -> impl Iterator<Item = (String, String)> {
    rows.into_iter().enumerate().flat_map(move |(index, row)| {
        names.map(|name| format!("{kind}-{index}-{name}")).into_iter().zip(row)
    })
}
