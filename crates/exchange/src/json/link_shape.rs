//! Judges by the names of its members whether a JSON object can be read as one link.

use super::object;
use crate::{
    columns::{self, Field, Meaning, Rank},
    value::address,
};

#[derive(Debug, Clone, Copy)]
pub(super) struct LinkShape {
    /// Whether the object is certainly a link. A `url` alone is not enough, because a page or a
    /// user may have one too.
    pub is_clear: bool,
    pub has_code: bool,
}

impl LinkShape {
    /// Returns `None` if no member names a destination.
    pub fn of(object: &str) -> Option<Self> {
        let (mut destination, mut has_code, mut wraps) = (None::<Rank>, false, false);
        let (mut has_nested, mut has_path) = (false, false);
        let parsed = object::fields(object, &mut |heading, value| match Meaning::of(heading) {
            _ if value.starts_with(['[', '{']) => wraps |= columns::is_wrapper(heading),
            Some(meaning) if meaning.is_plainly_code() => has_code = true,
            Some(Meaning { rank: Rank::Nested, .. }) => has_nested = true,
            // `to` needs an address as its value, because a paginated response may run `from` 1
            // `to` 50.
            Some(meaning)
                if meaning.may_be_destination()
                    && (meaning.rank == Rank::Clear
                        || address::is_address(&object::text_of(value))) =>
            {
                destination = Some(destination.map_or(meaning.rank, |best| best.min(meaning.rank)));
            }
            Some(Meaning { field: Field::Address | Field::Code, .. }) => has_path = true,
            _ => {}
        });
        parsed.ok()?;
        let is_clear = match destination {
            Some(Rank::Clear) => true,
            Some(_) if has_code => true,
            None if has_nested && (has_code || has_path) => true,
            Some(_) if !wraps => false,
            _ => return None,
        };
        Some(Self { is_clear, has_code })
    }
}
