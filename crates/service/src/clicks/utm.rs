//! Takes a click's UTM values from the address that the visitor was sent to.

use compact_str::CompactString;
use hopwell_core::{Dimension, Traits};
use url::form_urlencoded;

const DIMENSIONS: [Dimension; 3] =
    [Dimension::UTM_SOURCE, Dimension::UTM_MEDIUM, Dimension::UTM_CAMPAIGN];
/// A visitor can invent a value if the link forwards its query.
const MAX_BYTES: usize = 200;

/// If a parameter is repeated, the first counts, as it does in the dashboard's UTM builder.
pub(super) fn set(traits: &mut Traits, location: &str) {
    // Most addresses have no UTM parameter, and this search is much quicker than parsing.
    if !location.contains("utm_") {
        return;
    }
    let before_fragment = location.split('#').next().unwrap_or_default();
    let query = before_fragment.split_once('?').map_or("", |(_, query)| query);
    let mut unseen = DIMENSIONS.map(Some);
    for pair in query.split('&') {
        let name = pair.split('=').next();
        let is_named = |it: &&mut Option<Dimension>| it.map(Dimension::name) == name;
        if let Some(dimension) = unseen.iter_mut().find(is_named).and_then(Option::take)
            && let Some((_, value)) = form_urlencoded::parse(pair.as_bytes()).next()
            && let Some(value) = cleaned(&value)
        {
            traits[dimension] = value;
        }
    }
}

/// Removes control characters, which Kafka's readers and terminals must not get, and shortens the rest.
fn cleaned(value: &str) -> Option<CompactString> {
    let value = &value[..value.floor_char_boundary(MAX_BYTES)];
    let value = match value.contains(char::is_control) {
        true => value.replace(char::is_control, "").trim().into(),
        false => CompactString::from(value.trim()),
    };
    Some(value).filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests;
