//! Finding where in a document the links are.

use std::collections::BTreeMap;

use super::{
    Json,
    cursor::{Container, Cursor},
    object,
};
use crate::{
    Unreadable,
    columns::{self, Field, Meaning, Rank},
    error::Halt,
    value::address,
    window::Window,
};

/// So many links are enough to judge a list by.
const SAMPLE: usize = 100;
const MOST_LISTS: usize = 1_000;

/// How much a list looks like one of links. Only the likeliest are read, since an answer's list of
/// pages or of users may have a `url` too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Empty,
    Unknown,
    /// A document of nothing but `"code": "https://…"`.
    Pairs,
    Vague,
    Clear,
}

impl Likeness {
    pub fn of(item: &str) -> Self {
        if is_address(item) {
            return Self::Vague;
        }
        let (mut destination, mut has_code, mut wraps) = (None::<Rank>, false, false);
        let (mut has_nested, mut has_path) = (false, false);
        let parsed = object::fields(item, &mut |heading, value| match Meaning::of(heading) {
            None if is_array_of_objects(value) => wraps = true,
            _ if value.starts_with(['[', '{']) => wraps |= columns::is_wrapper(heading),
            Some(meaning) if meaning.is_plainly_code() => has_code = true,
            Some(Meaning { rank: Rank::Nested, .. }) => has_nested = true,
            // A page of an answer may say that it goes `from` 1 `to` 50.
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
        match destination.filter(|_| parsed.is_ok()) {
            Some(Rank::Clear) => Self::Clear,
            Some(_) if has_code => Self::Clear,
            None if has_nested && (has_code || has_path) && parsed.is_ok() => Self::Clear,
            Some(_) if !wraps => Self::Vague,
            _ => Self::Unknown,
        }
    }
}

fn is_address(value: &str) -> bool {
    value.starts_with('"') && address::has_scheme(&object::text_of(value))
}

fn is_array_of_objects(value: &str) -> bool {
    value.strip_prefix('[').is_some_and(|items| items.trim_start().starts_with('{'))
}

/// Each list by its path, with its likeness and whether it is plainly a list. An object that has
/// a link among its members may be anything.
type Found = BTreeMap<String, (Likeness, bool)>;

pub(super) fn links(text: &mut Window) -> Result<Json, Unreadable> {
    let mut found = BTreeMap::new();
    Halt::outcome(explore(&mut Cursor::new(text), Container::File, "", &mut found))?;
    let Some(&best) = found.values().max() else {
        // Reading the document as one link leads to a refusal that names its keys.
        return Ok(Json::Document(vec![String::new()]));
    };
    let likeliest = found.into_iter().filter(|&(_, merit)| merit == best).map(|list| list.0);
    Ok(if best.0 == Likeness::Pairs { Json::Pairs } else { Json::Document(likeliest.collect()) })
}

/// Whether an item's key in an object may be its code, and is not just a label for it.
pub(super) fn may_be_code(path: &str, key: &str) -> bool {
    let is_in_array = path.len() > 1 && path.ends_with('/');
    !is_in_array && !columns::is_wrapper(key) && !key.starts_with("link_")
}

fn explore(
    cursor: &mut Cursor,
    container: Container,
    path: &str,
    found: &mut Found,
) -> Result<(), Halt> {
    let is_outermost = path.is_empty() || (path == "/" && container == Container::Array);
    let is_meant_as_list = match container {
        Container::File => false,
        _ => is_outermost || path.rsplit('/').next().is_some_and(columns::is_wrapper),
    };
    let (mut links, mut is_empty) = (0, true);
    let mut is_pairs = path == "/" && container == Container::Object;
    while let Some(member) = cursor.next_member(container)? {
        is_empty = false;
        is_pairs = is_pairs
            && member.opens.is_none()
            && cursor.peek()?.is_some_and(|value| is_address(&String::from_utf8_lossy(value)));
        let likeness = match member.opens {
            _ if links >= SAMPLE && is_outermost => return Err(Halt::Enough),
            Some(Container::Array) => Likeness::Unknown,
            None if container == Container::Object => Likeness::Unknown,
            _ if links >= SAMPLE => Likeness::Vague,
            _ => (cursor.peek()?)
                .map_or(Likeness::Unknown, |item| Likeness::of(&String::from_utf8_lossy(item))),
        };
        let is_link = likeness >= Likeness::Vague;
        if links < SAMPLE && (is_link || (is_meant_as_list && container == Container::Array)) {
            note(found, path, (likeness, is_meant_as_list || container != Container::Object))?;
        }
        match member.opens {
            _ if is_link => {
                links += 1;
                cursor.item()?;
            }
            Some(inner) if links == 0 || container != Container::Array => {
                cursor.enter()?;
                explore(cursor, inner, &member.path_from(path), found)?;
            }
            _ if links > 0 && container == Container::Array => _ = cursor.item()?,
            _ => cursor.skip()?,
        }
    }
    if is_empty && is_meant_as_list {
        note(found, path, (Likeness::Empty, true))?;
    } else if is_pairs {
        note(found, path, (Likeness::Pairs, true))?;
    }
    Ok(())
}

fn note(found: &mut Found, path: &str, merit: (Likeness, bool)) -> Result<(), Unreadable> {
    let best = found.entry(path.to_owned()).or_insert(merit);
    *best = merit.max(*best);
    if found.len() > MOST_LISTS {
        return Err(Unreadable::because(format!(
            "The JSON has links in more than {MOST_LISTS} places. Give them as one array."
        )));
    }
    Ok(())
}
