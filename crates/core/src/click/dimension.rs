//! The dimensions that clicks are broken down by, and a click's value in each.
//!
//! The first release's nine dimensions are *fixed*: stored formats hold them as an array. Any
//! further one is *extra*, and is stored as a pair of its number and its value, but only for a click
//! that has a value. So old clicks stay valid, and count as `unknown` in a new dimension.

use std::ops::{Index, IndexMut};

use compact_str::CompactString;

/// A way to break clicks down. Storage code takes any, and the product passes it [`Self::ALL`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dimension {
    /// Identifies the dimension in stored clicks. It is also its position in [`Self::ALL`].
    pub number: u8,
    /// Its name in the API, in Kafka's records, and in ClickHouse's and the archive's columns.
    pub name: &'static str,
    /// What the dashboard calls a filter on it, such as "Country".
    pub singular: &'static str,
    /// The heading of its card in the dashboard, such as "Countries".
    pub plural: &'static str,
    /// Describes its values in the API's reference. It may be empty.
    pub help: &'static str,
}

macro_rules! dimensions {
    ($($id:ident = $number:literal, $name:literal, $singular:literal, $plural:literal, $help:literal;)*) => {
        impl Dimension {
            $(pub const $id: Self = Self {
                number: $number, name: $name, singular: $singular, plural: $plural, help: $help,
            };)*
            pub const ALL: [Self; [$($number),*].len()] = [$(Self::$id),*];
        }
        $(const _: () = assert!(Dimension::ALL[$number].number == $number);)*
    };
}

// Numbers and names are a stored format, so only ever append to this table.
dimensions! {
    COUNTRY = 0, "country", "Country", "Countries", "ISO 3166-1 codes, such as `GB`.";
    REGION = 1, "region", "Region", "Regions", "";
    CITY = 2, "city", "City", "Cities", "";
    REFERRER = 3, "referrer", "Referrer", "Referrers", "Hosts without `www.`, or `direct`.";
    DEVICE = 4, "device", "Device", "Devices", "`desktop`, `mobile`, `tablet` or `other`.";
    BROWSER = 5, "browser", "Browser", "Browsers", "";
    OS = 6, "os", "System", "Operating systems", "";
    SOURCE = 7, "source", "Source", "Sources", "`link` or `qr`.";
    VARIANT = 8, "variant", "Variant", "Variants", "";
    UTM_SOURCE = 9, "utm_source", "UTM source", "UTM sources", "From the address that the visitor was sent to.";
    UTM_MEDIUM = 10, "utm_medium", "UTM medium", "UTM mediums", "From the address that the visitor was sent to.";
    UTM_CAMPAIGN = 11, "utm_campaign", "UTM campaign", "UTM campaigns", "From the address that the visitor was sent to.";
}

impl Dimension {
    /// The number of fixed dimensions. It is a stored format, and stays at nine.
    pub const FIXED: usize = 9;

    /// The dimensions in which a visitor can invent values. Stores limit the number of those, and
    /// count the rest as [`Traits::OTHER`].
    pub const OPEN: [Self; 4] =
        [Self::REFERRER, Self::UTM_SOURCE, Self::UTM_MEDIUM, Self::UTM_CAMPAIGN];

    /// Whether the dimension with this number is one of [`Self::OPEN`].
    pub fn is_open(number: u8) -> bool {
        Self::OPEN.iter().any(|open| open.number == number)
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dimension| dimension.name == name)
    }

    pub fn index(self) -> usize {
        self.number.into()
    }

    pub fn is_extra(self) -> bool {
        self.index() >= Self::FIXED
    }
}

/// A click's value in each dimension. Indexing gives `unknown` where the click has none.
#[derive(Debug, Clone, Eq)]
pub struct Traits {
    pub fixed: [CompactString; Dimension::FIXED],
    /// Sorted by the dimension's number. It allocates nothing while it is empty.
    extra: Vec<(u8, CompactString)>,
}

static UNKNOWN: CompactString = CompactString::const_new(Traits::UNKNOWN);

impl Traits {
    pub const UNKNOWN: &'static str = "unknown";
    /// Stands for the values that were too many to count separately.
    pub const OTHER: &'static str = "other";

    /// Returns the extra dimensions in which the click has a value, by their numbers.
    pub fn extra(&self) -> impl Iterator<Item = (u8, &str)> {
        let known = self.extra.iter().filter(|(_, value)| value != Self::UNKNOWN);
        known.map(|(number, value)| (*number, value.as_str()))
    }

    /// Returns the values that are stored: all fixed ones, and then the extra ones.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.fixed.iter().map(CompactString::as_str).chain(self.extra().map(|(_, value)| value))
    }

    /// Returns the same as [`Self::values`], each with its dimension's number.
    pub fn numbered(&self) -> impl Iterator<Item = (u8, &str)> {
        (0..).zip(self.fixed.iter().map(CompactString::as_str)).chain(self.extra())
    }

    /// Returns the stored values in the [open](Dimension::OPEN) dimensions.
    pub fn open_values(&self) -> impl Iterator<Item = &str> {
        let extra = self.extra().filter(|&(number, _)| Dimension::is_open(number));
        std::iter::once(self[Dimension::REFERRER].as_str()).chain(extra.map(|(_, value)| value))
    }

    /// Finds a value by its dimension's number, which may be one that this version does not know.
    #[inline]
    pub fn value_mut(&mut self, number: u8) -> &mut CompactString {
        if let Some(value) = self.fixed.get_mut(usize::from(number)) {
            return value;
        }
        let found = self.extra.binary_search_by_key(&number, |pair| pair.0);
        let at = found.unwrap_or_else(|at| {
            self.extra.insert(at, (number, UNKNOWN.clone()));
            at
        });
        &mut self.extra[at].1
    }
}

impl Default for Traits {
    fn default() -> Self {
        [const { CompactString::const_new(Self::UNKNOWN) }; Dimension::FIXED].into()
    }
}

impl From<[CompactString; Dimension::FIXED]> for Traits {
    fn from(fixed: [CompactString; Dimension::FIXED]) -> Self {
        Self { fixed, extra: Vec::new() }
    }
}

impl PartialEq for Traits {
    fn eq(&self, other: &Self) -> bool {
        self.fixed == other.fixed && self.extra().eq(other.extra())
    }
}

impl Index<Dimension> for Traits {
    type Output = CompactString;

    #[inline]
    fn index(&self, dimension: Dimension) -> &CompactString {
        self.fixed.get(dimension.index()).unwrap_or_else(|| {
            let pair = self.extra.iter().find(|(number, _)| *number == dimension.number);
            pair.map_or(&UNKNOWN, |(_, value)| value)
        })
    }
}

impl IndexMut<Dimension> for Traits {
    #[inline]
    fn index_mut(&mut self, dimension: Dimension) -> &mut CompactString {
        self.value_mut(dimension.number)
    }
}
