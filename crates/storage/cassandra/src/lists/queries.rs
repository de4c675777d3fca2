//! What the lists answer.

use std::{
    ops::ControlFlow,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use hopwell_core::{
    Entry, Link, LinkQuery, Owners, Page, PageBuilder, TagUse, UserId, ports::StoreResult,
};
use jiff::Timestamp;

use super::{
    keys,
    walk::{Listed, Walk},
};
use crate::store::Store;

/// Each link that is looked at costs a read, so a search gives a short page after this long.
const MAX_SEARCH: Duration = Duration::from_secs(3);
const LINKS_AT_ONCE: usize = 256;
const READS_AT_ONCE: usize = 32;

pub(crate) async fn page(store: &Store, query: &LinkQuery) -> StoreResult<Page> {
    let began = Instant::now();
    let whole = |list| (list, vec![], keys::END.to_vec());
    let (list, start, end) = match (query.owners, query.filter.folded_tag()) {
        (Owners::All, _) => whole(query.filter.mark().map_or(keys::ALL.to_vec(), keys::marked)),
        (Owners::Only(owner), None) => whole(keys::owned_by(owner)),
        (Owners::Only(owner), Some(tag)) => {
            (keys::tags_of(owner), keys::start_of(tag), keys::end_of(tag))
        }
    };
    let after = [start.clone(), query.after.map(keys::newest_first).unwrap_or_default()].concat();
    let mut walk = Walk::between(store, list, after, end).await?;
    let (mut page, mut looked_at) = (PageBuilder::new(query), 0);
    while !walk.is_over() {
        // One page's worth at first, since without a filter that is all it takes.
        let rows = walk.take(query.limit.max(looked_at).min(LINKS_AT_ONCE) + 1).await?;
        looked_at += rows.len();
        if offer(&walk, &rows, &mut page).await?.is_break() {
            break;
        }
        if began.elapsed() > MAX_SEARCH && !walk.is_over() {
            let next = walk.passed().strip_prefix(&*start).and_then(keys::position_at);
            if next.is_some() && next != query.after {
                return Ok(Page { next, ..page.finish() });
            }
        }
    }
    Ok(page.finish())
}

/// Each link is offered as it arrives, so that large ones are not all in memory at once.
async fn offer(
    walk: &Walk<'_>,
    rows: &[Listed],
    page: &mut PageBuilder<'_>,
) -> StoreResult<ControlFlow<()>> {
    let reads: Vec<_> = rows.iter().map(|row| walk.entry(row)).collect();
    let mut entries = stream::iter(reads).buffered(READS_AT_ONCE);
    for row in rows {
        let flow = match entries.try_next().await?.flatten() {
            Some(Entry::Live(link)) => page.offer(link),
            Some(Entry::Damaged(link)) => page.skip_damaged(link.key, keys::position_in(&row.key)),
            _ => continue,
        };
        if flow.is_break() {
            return Ok(flow);
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Only a tag's newest link is checked, so a count can be off until a broken write is healed.
pub(crate) async fn tags(
    store: &Store,
    owner: Option<UserId>,
    after: &str,
    limit: usize,
    max_counted: usize,
) -> StoreResult<Vec<TagUse>> {
    let walk_past = |tag: &str| {
        Walk::between(store, keys::tags_of(owner), keys::end_of(tag), keys::END.to_vec())
    };
    let mut walk = walk_past(after).await?;
    let (mut tags, mut counting) = (Vec::<TagUse>::new(), String::new());
    while !walk.is_over() {
        let rows = walk.take(1).await?;
        let Some(tag) = rows.first().and_then(|row| keys::tag_in(&row.key)) else { continue };
        if let Some(last) = tags.last_mut().filter(|_| tag == counting) {
            if last.links < max_counted {
                last.links += 1;
            } else {
                walk = walk_past(tag).await?;
            }
        } else if tags.len() == limit {
            break;
        } else if let Some(newest) = walk.links(&rows).await?.pop()
            && let Some(name) = newest.settings.tags.spelling_of(tag)
        {
            tags.push(TagUse { name: name.into(), links: max_counted.min(1) });
            counting = tag.into();
        }
    }
    Ok(tags)
}

pub(crate) async fn expired_by(
    store: &Store,
    cutoff: Timestamp,
    limit: usize,
) -> StoreResult<Vec<Link>> {
    let end = keys::oldest_first(cutoff.as_second() + 1).to_vec();
    let mut walk = Walk::between(store, keys::BY_EXPIRY.to_vec(), vec![], end).await?;
    let (began, mut expired) = (Instant::now(), Vec::new());
    while expired.len() < limit && !walk.is_over() {
        let rows = walk.take((limit - expired.len()).min(LINKS_AT_ONCE)).await?;
        let links = walk.links(&rows).await?.into_iter();
        expired.extend(links.filter(|link| link.retained_from().is_some_and(|t| t <= cutoff)));
        if began.elapsed() > MAX_SEARCH {
            break;
        }
    }
    Ok(expired)
}
