//! Finding where in a document the links are.
//!
//! A code can be any word, `url` included. So an object is judged by its values first, and the
//! names of its members only settle what those leave open.

use std::str;

use super::{
    cursor::{Container, Cursor, Member},
    likeness::Likeness,
    places::{Layout, Merit, Place, Places, Plan},
    tally::{FEW_ADDRESSES, Reading, Tally, Value},
};
use crate::{Unreadable, columns, window::Window};

/// So many links are enough to judge a list by.
const SAMPLE: usize = 100;

pub(super) fn links(text: &mut Window) -> Result<Plan, Unreadable> {
    let (tally, mut places) = explore(&mut Cursor::new(text), Container::File, "")?;
    if tally.links > 0 {
        places.add("", Place::new((Layout::Links, merit_of_links(&tally, true)), &tally))?;
    }
    places.choose()
}

/// Whether a line among others is a link, and no map.
pub(super) fn is_link(line: &str) -> bool {
    let mut text = Window::over(line.as_bytes());
    let mut cursor = Cursor::new(&mut text);
    let Ok(Some(member)) = cursor.next_member(Container::File) else { return false };
    let seen = look(&mut cursor, &member, Container::File, "");
    matches!(seen, Ok((Value::Link(_, Reading::Link | Reading::Either), _)))
        && matches!(cursor.next_member(Container::File), Ok(None))
}

/// Counts the members of a container, and gathers the places inside of those that are no links.
fn explore(
    cursor: &mut Cursor,
    container: Container,
    path: &str,
) -> Result<(Tally, Places), Unreadable> {
    let (mut tally, mut places, mut first_link) = (Tally::default(), Places::default(), None);
    while let Some(member) = cursor.next_member(container)? {
        let items = cursor.items;
        if tally.rows() >= SAMPLE {
            cursor.item()?;
            continue;
        }
        let (value, inner) = look(cursor, &member, container, path)?;
        tally.add(member.key.as_deref(), value);
        if let (Some(_), Some(key), Value::Other) = (member.opens, &member.key, value) {
            tally.add_column(key, inner.best().is_some());
        }
        match value {
            Value::Link(_, reading) => {
                first_link.get_or_insert((reading, inner));
                cursor.items = items + 1;
            }
            Value::Address => cursor.items += 1,
            Value::Target { .. } | Value::Other => places.extend(inner)?,
        }
    }
    if let Some((reading, inner)) = first_link.filter(|_| tally.links == 1) {
        let is_all_there_is = container == Container::File || tally.has_link_under_wrapper;
        let is_link = match reading {
            Reading::Link => true,
            Reading::Either => !is_all_there_is || tally.addresses > 0,
            _ => !is_all_there_is,
        };
        if !is_link {
            (tally.links, tally.others) = (0, tally.others + 1);
            places.extend(inner)?;
        }
    }
    Ok((tally, places))
}

/// Takes the next value. With a link come the places that it would have if it were none.
fn look(
    cursor: &mut Cursor,
    member: &Member,
    parent: Container,
    parent_path: &str,
) -> Result<(Value, Places), Unreadable> {
    let Some(container) = member.opens else {
        // A bad byte is reported by the pass that knows its row.
        let value = str::from_utf8(cursor.skip()?).map_or(Value::Other, Value::plain);
        return Ok((value, Places::default()));
    };
    if cursor.is_at_deepest() && cursor.peek()?.is_some() {
        cursor.skip()?;
        return Ok((Value::Other, Places::default()));
    }
    if parent == Container::Array {
        // Inside of it the fault would be counted from the wrong link.
        cursor.check()?;
    }
    let likeness = match container {
        Container::Object => cursor.peek()?.and_then(|it| Likeness::of(str::from_utf8(it).ok()?)),
        _ => None,
    };
    let path = member.path_from(parent_path);
    cursor.enter()?;
    let (tally, mut places) = explore(cursor, container, &path)?;
    let is_named = path == "/" || member.key.as_deref().is_some_and(columns::is_wrapper);
    if container == Container::Array {
        if parent == Container::Array && tally.is_pair() {
            let pair = Likeness { is_clear: true, has_code: true };
            return Ok((Value::Link(pair, Reading::Link), places));
        }
        if let Some(list) = list(&tally, is_named) {
            places.add(&path, Place::new(list, &tally))?;
        }
        return Ok((Value::Other, places));
    }
    // A page of an answer may have a `url` and a `code` of its own.
    let reading = match likeness {
        Some(link) if places.has_links_with_codes() && link.is_clear => Reading::MapIfAlone,
        Some(_) if !places.has_links_with_codes() => tally.reading(),
        _ => Reading::Map,
    };
    let place = match reading {
        Reading::Link => None,
        Reading::Either => Some((Layout::Ambiguous, Merit::Named)),
        _ => map(&tally, is_named || (path == "//" && tally.others == 0), &mut places),
    };
    if let Some(place) = place {
        places.add(&path, Place::new(place, &tally))?;
    }
    let link = likeness.filter(|_| reading != Reading::Map);
    Ok((link.map_or(Value::Other, |likeness| Value::Link(likeness, reading)), places))
}

fn list(tally: &Tally, is_named: bool) -> Option<(Layout, Merit)> {
    Some(match (tally.addresses * 2 > tally.members(), is_named) {
        _ if tally.links > 0 => (Layout::Links, merit_of_links(tally, is_named)),
        (true, true) => (Layout::Addresses, Merit::Named),
        (true, false) => (Layout::Addresses, Merit::UnnamedAddresses),
        (false, true) => (Layout::Links, Merit::NamedWithoutLinks),
        (false, false) => return None,
    })
}

fn merit_of_links(tally: &Tally, is_named: bool) -> Merit {
    match (tally.has_clear_link, is_named) {
        (true, _) => Merit::Clear,
        (false, true) => Merit::Named,
        (false, false) => Merit::UnnamedLinks,
    }
}

/// Judges an object that is no link. The members of a map are its rows, so it drops the lesser
/// places inside of it.
fn map(tally: &Tally, is_named: bool, inner: &mut Places) -> Option<(Layout, Merit)> {
    let has_links_inside = inner.best() >= Some(Merit::UnnamedLinks);
    let signs_of_label = [tally.has_link_with_code, tally.has_link_under_wrapper, tally.others > 0];
    let is_labelled = (tally.links, tally.addresses) == (1, 0)
        && signs_of_label.into_iter().filter(|&sign| sign).count() > 1;
    let is_all_there_is =
        is_named && tally.addresses > 1 && tally.details == 0 && inner.best().is_none();
    let place = match () {
        () if tally.is_by_column() => return Some((Layout::ByColumn, Merit::Clear)),
        () if tally.members() == 0 && is_named => (Layout::Links, Merit::NamedWithoutLinks),
        () if tally.rows() == 0 || (has_links_inside && tally.rows() <= FEW_ADDRESSES) => {
            return None;
        }
        () if is_labelled => {
            let merit =
                if tally.has_clear_link { Merit::OneClearLink } else { Merit::OneVagueLink };
            return Some((Layout::Labelled, merit));
        }
        () if tally.links > 0 => (Layout::LinkMap, merit_of_links(tally, is_named)),
        () if tally.addresses + tally.targets < tally.others && !is_all_there_is => return None,
        () if is_named => (Layout::AddressMap, Merit::Named),
        () => (Layout::AddressMap, Merit::UnnamedAddresses),
    };
    inner.keep_from(Merit::Named);
    Some(place)
}
