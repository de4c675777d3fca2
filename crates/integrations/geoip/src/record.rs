//! Decodes an MMDB record, in any vendor's layout.

use std::fmt;

use compact_str::CompactString;
use hopwell_core::{Country, Place};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor, value::MapAccessDeserializer},
};

const MAX_NAME_BYTES: usize = 200;

/// MaxMind, DB-IP and IP2Location nest `country`, `subdivisions` and `city`. Other files are flat.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(crate) struct Record<'a> {
    country: Part<'a>,
    country_code: Part<'a>,
    /// The largest subdivision comes first.
    subdivisions: Vec<Part<'a>>,
    region: Part<'a>,
    region_name: Part<'a>,
    state: Part<'a>,
    state1: Part<'a>,
    city: Part<'a>,
    city_name: Part<'a>,
}

impl Record<'_> {
    pub fn place(self) -> Place {
        let mut codes = [self.country_code.code, self.country.code].into_iter();
        let subdivision = self.subdivisions.first().copied().unwrap_or_default();
        Place {
            country: codes.find_map(|code| Country::if_known(code.as_bytes())),
            region: name(&[subdivision, self.region_name, self.region, self.state1, self.state]),
            city: name(&[self.city, self.city_name]),
        }
    }
}

/// Returns the first usable name. Flat files write an unknown name as an empty string or a dash.
fn name(candidates: &[Part<'_>]) -> Option<CompactString> {
    let mut names = candidates.iter().map(|part| part.name.trim());
    names
        .find(|name| !matches!(*name, "" | "-") && name.len() <= MAX_NAME_BYTES)
        .map(CompactString::new)
}

/// Either a map with a code and names, or a plain string that may be a code or a name.
#[derive(Clone, Copy, Default)]
struct Part<'a> {
    code: &'a str,
    name: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Nested<'a> {
    iso_code: &'a str,
    #[serde(borrow)]
    names: Names<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Names<'a> {
    en: &'a str,
}

/// Written by hand, because an untagged enum would first copy the names in every language.
impl<'de: 'a, 'a> Deserialize<'de> for Part<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrMap)
    }
}

struct TextOrMap;

impl<'de> Visitor<'de> for TextOrMap {
    type Value = Part<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a text or a map")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Part<'de>, E> {
        Ok(Part { code: text, name: text })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Part<'de>, A::Error> {
        let nested = Nested::deserialize(MapAccessDeserializer::new(map))?;
        Ok(Part { code: nested.iso_code, name: nested.names.en })
    }
}
