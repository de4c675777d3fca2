//! Where visitors' locations come from, for pages that show them.

use hopwell_core::ports::Credit;

use crate::Config;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PlaceSource {
    /// A GeoIP database, with the attribution that its licence requires.
    Database(Option<Credit>),
    /// A trusted proxy may report countries, though it might not actually send any.
    Proxy,
    Nothing,
}

impl PlaceSource {
    pub(crate) fn of(config: &Config) -> Self {
        match &config.places {
            Some(places) => Self::Database(places.credit()),
            None if config.countries_from_proxy => Self::Proxy,
            None => Self::Nothing,
        }
    }
}
