//! A visitor's geographic location.

use std::{fmt, str::FromStr};

use compact_str::CompactString;

use crate::InvalidValue;

/// Each part is `None` where it is not known. Names are in English.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub country: Option<Country>,
    pub region: Option<CompactString>,
    pub city: Option<CompactString>,
}

/// Two capital letters, as in ISO 3166-1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Country([u8; 2]);

impl Country {
    /// Parses a code from a proxy or a GeoIP database. The placeholders `XX` and `ZZ` give `None`.
    pub fn if_known(code: &[u8]) -> Option<Self> {
        Self::from_letters(code).filter(|country| !matches!(&country.0, b"XX" | b"ZZ"))
    }

    fn from_letters(code: &[u8]) -> Option<Self> {
        let letters = <[u8; 2]>::try_from(code).ok()?.map(|letter| letter.to_ascii_uppercase());
        letters.iter().all(u8::is_ascii_uppercase).then_some(Self(letters))
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("a country is ASCII")
    }
}

impl FromStr for Country {
    type Err = InvalidValue;

    fn from_str(code: &str) -> Result<Self, InvalidValue> {
        Self::from_letters(code.as_bytes())
            .ok_or_else(|| InvalidValue::new("a country is two letters, such as GB"))
    }
}

impl fmt::Display for Country {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl fmt::Debug for Country {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
