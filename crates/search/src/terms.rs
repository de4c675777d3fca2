//! The terms that links are indexed under, as numbers of 48 bits. This is a stored format.
//!
//! A trigram is three characters of 16 bits. The end of a text is padded, so each character starts
//! a trigram, and a word of one or two characters is a range of terms.

use std::ops::RangeInclusive;

use hopwell_core::{Facet, Link, LinkQuery, Owners};

pub(crate) const MAX_TERM: u64 = (1 << 48) - 1;
const PADDING: [u64; 2] = [0; 2];
/// A facet's term starts with U+FFFF, which is not a character.
const FACET: u64 = 0xFFFF << 32;
/// Further terms would hardly narrow a search, and each may cost a read.
const MAX_WANTED: usize = 256;

/// Visits each of a link's terms at least once.
pub(crate) fn of_link(link: &Link, mut visit: impl FnMut(u64)) {
    link.facets().for_each(|facet| visit(of_facet(&facet)));
    for text in link.searched_texts() {
        trigrams(text.chars().map(unit).chain(PADDING)).for_each(&mut visit);
    }
}

/// Returns ranges of terms. A link that matches the query has a term in each of them.
pub(crate) fn of_query(query: &LinkQuery) -> Vec<RangeInclusive<u64>> {
    let owner = match query.owners {
        Owners::All => None,
        Owners::Only(owner) => Some(Facet::Owner(owner)),
    };
    let mut ranges = Vec::new();
    for word in query.filter.words() {
        match Vec::from_iter(word.chars().take(MAX_WANTED).map(unit))[..] {
            [first] => ranges.push(first << 32..=first << 32 | 0xFFFF_FFFF),
            [first, second] => {
                let start = first << 32 | second << 16;
                ranges.push(start..=start | 0xFFFF);
            }
            ref units => ranges.extend(trigrams(units.iter().copied()).map(|term| term..=term)),
        }
    }
    ranges.sort_unstable_by_key(|range| (*range.start(), *range.end()));
    ranges.dedup();
    ranges.truncate(MAX_WANTED);
    let facets = query.filter.facets().chain(owner).map(|facet| of_facet(&facet));
    ranges.extend(facets.map(|term| term..=term));
    ranges
}

fn trigrams(units: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    let slide = |window: &mut u64, unit| {
        *window = (*window << 16 | unit) & MAX_TERM;
        Some(*window)
    };
    units.scan(0, slide).skip(2)
}

/// The characters that do not fit into 16 bits, such as emoji, share the range of the surrogates.
fn unit(character: char) -> u64 {
    match u64::from(character) {
        number @ ..=0xFFFF => number,
        number => 0xD800 + number % 0x800,
    }
}

fn of_facet(facet: &Facet) -> u64 {
    let hash = |kind: u8, value: &[u8]| {
        let mut hasher = crc32fast::Hasher::new_with_initial(kind.into());
        hasher.update(value);
        FACET | u64::from(hasher.finalize())
    };
    match facet {
        Facet::Owner(None) => hash(1, &[]),
        Facet::Owner(Some(owner)) => hash(1, &owner.to_bytes()),
        Facet::Domain(domain) => hash(2, domain.as_stored().as_bytes()),
        Facet::Tag(tag) => hash(3, tag.as_bytes()),
        Facet::Mark(mark) => hash(4, mark.as_bytes()),
        Facet::Archived => hash(5, &[]),
    }
}
