//! What a page that shows places has to say about them.

use hopwell_core::ports::Credit;

use crate::Config;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PlaceSource {
    /// With the credit that its licence asks for.
    Database(Option<Credit>),
    /// A proxy would be believed about countries, though it may not be sending any.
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
