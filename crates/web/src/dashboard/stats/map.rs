//! The world map. The land is one cached picture, and only the countries with clicks are in the page.

use hopwell_artwork::Country;
use hopwell_core::{Dimension, tally::Row};

use super::Controls;
use crate::dashboard::format;

pub(super) struct Map(pub Vec<Shaded>);

pub(super) struct Shaded {
    pub country: &'static Country,
    pub address: String,
    pub clicks: String,
    pub opacity: f64,
}

impl Map {
    pub fn new(controls: &Controls, rows: &[Row]) -> Option<Self> {
        let known = Vec::from_iter(
            rows.iter().filter_map(|row| Some((hopwell_artwork::country(&row.value)?, row.clicks))),
        );
        let most = known.iter().map(|&(_, clicks)| clicks).max()?;
        let mut shaded = Vec::from_iter(known.into_iter().map(|(country, clicks)| Shaded {
            country,
            address: controls.with(Dimension::COUNTRY.name, country.code),
            clicks: format::counted(clicks, "click"),
            // The root keeps the smaller countries apart when one has most of the clicks.
            opacity: (20.0 + 80.0 * (clicks as f64 / most as f64).sqrt()).round() / 100.0,
        }));
        // A dot is drawn last, so that no neighbour covers it.
        shaded.sort_by_key(|one| one.country.dot.is_some());
        Some(Self(shaded))
    }
}
