//! The search index, together with the link store that queues writes for it.

mod random;

use std::sync::Arc;

use hopwell_core::{
    Destination, Fate, Label, Link, LinkFilter, LinkQuery, Owners, Position,
    ports::{
        ConflictRule, IndexPage, LinkStore, PageRange, QueuedLink, Revision, SearchIndex, Segment,
        Write,
    },
};
use hopwell_search::{Search, Sizes};
pub use random::*;

use super::link_store::{edit, put};
use crate::samples::{link, time};

pub type Indexed = (Arc<dyn LinkStore>, Arc<dyn SearchIndex>);

#[macro_export]
macro_rules! search_suite {
    ($set_up:ident) => {
        $crate::suite!(
            search,
            $set_up,
            [
                searches_agree_with_a_scan_at_every_stage_of_indexing,
                one_page_finds_any_word_in_any_script,
                a_search_reads_only_the_queue_and_what_the_index_proposes,
                each_write_is_queued_until_its_own_revision_is_removed,
                an_erased_link_leaves_nothing_in_the_index,
                a_damaged_segment_hides_no_link_and_is_built_again,
                a_segment_is_replaced_once,
            ]
        );
    };
}

const SIZES: Sizes = Sizes { segment: 12, batch: 5, first_scan: 2 };

/// Returns a search whose segments hold a dozen links.
pub fn small_search((links, index): &Indexed) -> Search {
    Search::new(links.clone(), index.clone(), SIZES)
}

/// Builds the whole index, and empties the queue.
pub async fn catch_up(search: &Search) {
    while search.build_segment().await.unwrap().is_some() {}
    while search.has_queued(1).await.unwrap() {
        let mut from = Some(Position::MIN);
        while let Some(position) = from {
            from = search.apply_queued(position).await.unwrap().next;
        }
    }
}

/// Stores 30 links that are newer than any other sample, so that no short scan gets past them.
pub async fn bury_under_hay(links: &dyn LinkStore) {
    let hay = (0..30).map(|n| Link { created_at: time(100 + n), ..link(&format!("hay{n}")) });
    links.put_all(hay.collect(), ConflictRule::AnySpelling).await.unwrap();
}

pub fn titled(code: &str, title: &str) -> Link {
    let mut link = link(code);
    link.settings.title = Some(Label::from_stored(title.into()));
    link
}

fn query(text: &str, scan_limit: usize) -> LinkQuery {
    let filter = LinkFilter::default().search(text).unwrap();
    LinkQuery { owners: Owners::All, filter, after: None, limit: 50, scan_limit, now: time(0) }
}

/// Returns the codes on a search's first page, which must be complete.
pub async fn found(search: &Search, text: &str, scan_limit: usize) -> Vec<String> {
    let page = search.list(&query(text, scan_limit)).await.unwrap();
    assert_eq!(page.next, None, "{text}");
    page.links.iter().map(|link| link.key.code.to_string()).collect()
}

async fn pages_of(index: &dyn SearchIndex, segment: &Segment) -> Vec<IndexPage> {
    // The first page of entries has this key, and a dozen links need no second one.
    let range = PageRange { segment: segment.id, keys: 0..=1 << 48 };
    index.pages(vec![range]).await.unwrap().concat()
}

async fn oldest_segment(index: &dyn SearchIndex) -> Segment {
    index.segments(Position::MAX, 99).await.unwrap().pop().unwrap()
}

pub async fn one_page_finds_any_word_in_any_script(ports @ (links, _): &Indexed) {
    let search = small_search(ports);
    catch_up(&search).await;
    for (code, title) in
        [("jp", "東京タワー"), ("de", "Große ÄPFEL"), ("gr", "ΟΔΟΣ 🙂"), ("q", "50%_'")]
    {
        put(&**links, titled(code, title)).await;
    }
    let mut books = link("idn");
    books.settings.destination = Destination::parse("https://bücher.example/日本").unwrap();
    put(&**links, books).await;
    bury_under_hay(&**links).await;
    for _queued_and_then_indexed in 0..2 {
        for (text, expected) in [
            ("東京", &["jp"][..]),
            ("ー", &["jp"]),
            ("京タワ", &["jp"]),
            ("GROSSE äpf", &["de"]),
            ("οδοσ", &["gr"]),
            ("🙂", &["gr"]),
            ("q", &["q"]),
            ("%_'", &["q"]),
            ("BÜCHER.example/日本", &["idn"]),
            ("xn--bcher", &["idn"]),
            ("große 東京", &[]),
            ("\0", &[]),
            ("absent", &[]),
        ] {
            assert_eq!(found(&search, text, 1).await, expected, "{text}");
        }
        catch_up(&search).await;
    }
}

pub async fn a_search_reads_only_the_queue_and_what_the_index_proposes(
    ports @ (links, index): &Indexed,
) {
    let (search, old) = (small_search(ports), put(&**links, titled("a", "before")).await);
    bury_under_hay(&**links).await;
    catch_up(&search).await;
    let new = edit(&**links, &old, |link| link.settings = titled("a", "after").settings).await;
    assert_eq!(found(&search, "after", 1).await, ["a"]);
    assert_eq!(found(&search, "before", 1).await, [""; 0]);
    index.dequeue(vec![QueuedLink::of(&new)]).await.unwrap();
    assert_eq!(found(&search, "after", 1).await, [""; 0]);
}

pub async fn each_write_is_queued_until_its_own_revision_is_removed((links, index): &Indexed) {
    let first = put(&**links, link("a")).await;
    let second = edit(&**links, &first, |link| link.settings.paused = true).await;
    assert_eq!(links.bury(&second, Fate::Deleted).await, Ok(Write::Applied));
    let erasure = QueuedLink { revision: Revision::TOMBSTONE, ..QueuedLink::of(&second) };
    index.dequeue(vec![QueuedLink::of(&second)]).await.unwrap();
    index.enqueue(vec![erasure.clone()]).await.unwrap();

    let mut queued = index.oldest_queued(Position::of(&first), 9).await.unwrap();
    queued.sort_by_key(|link| link.revision);
    assert_eq!(queued, [QueuedLink::of(&first), erasure]);
    assert_eq!(index.newest_queued(Owners::All, Position::of(&first), 9).await, Ok(vec![]));
}

pub async fn an_erased_link_leaves_nothing_in_the_index(ports @ (links, index): &Indexed) {
    let search = small_search(ports);
    put(&**links, titled("kept", "public")).await;
    catch_up(&search).await;
    let before = pages_of(&**index, &oldest_segment(&**index).await).await;

    let secret = put(&**links, titled("erased", "s3cret")).await;
    catch_up(&search).await;
    let with_secret = oldest_segment(&**index).await;
    assert_ne!(pages_of(&**index, &with_secret).await, before);

    assert_eq!(links.bury(&secret, Fate::Deleted).await, Ok(Write::Applied));
    catch_up(&search).await;
    assert_eq!(pages_of(&**index, &oldest_segment(&**index).await).await, before);
    assert_eq!(pages_of(&**index, &with_secret).await, []);
}

pub async fn a_damaged_segment_hides_no_link_and_is_built_again(ports @ (links, index): &Indexed) {
    let search = small_search(ports);
    put(&**links, titled("a", "needle")).await;
    bury_under_hay(&**links).await;
    let damages: [fn(&mut Segment, &mut Vec<IndexPage>); 4] = [
        |_, pages| pages[0].bytes[20] ^= 1,
        |_, pages| drop(pages.remove(0)),
        |_, pages| drop(pages.pop()),
        |segment, _| segment.links = Some(1 << 30),
    ];
    catch_up(&search).await;
    for damage in damages {
        let mut segment = oldest_segment(&**index).await;
        let mut pages = pages_of(&**index, &segment).await;
        damage(&mut segment, &mut pages);
        assert_eq!(index.replace(segment.id, vec![(segment, pages)]).await, Ok(Write::Applied));

        assert_eq!(found(&search, "needle", 99).await, ["a"]);
        assert_eq!(oldest_segment(&**index).await.links, None);
        catch_up(&search).await;
        assert_eq!(found(&search, "needle", 1).await, ["a"]);
    }

    let lost = oldest_segment(&**index).await;
    assert_eq!(index.replace(lost.id, Vec::new()).await, Ok(Write::Applied));
    assert_eq!(found(&search, "needle", 99).await, ["a"]);
    catch_up(&search).await;
    assert_eq!(found(&search, "needle", 1).await, ["a"]);
}

pub async fn a_segment_is_replaced_once((_, index): &Indexed) {
    let segment = |id| Segment { id, range: Position::MIN..Position::MAX, links: Some(0) };
    index.reset(segment(1)).await.unwrap();
    let replace = |id| index.replace(1, vec![(segment(id), Vec::new())]);
    let (second, third) = tokio::join!(replace(2), replace(3));
    let winner = if second == Ok(Write::Applied) { 2 } else { 3 };
    assert_eq!(super::winners(&[second, third]), 1);
    assert_eq!(index.segments(Position::MAX, 9).await, Ok(vec![segment(winner)]));
}
