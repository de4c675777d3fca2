//! Random writes and searches, checked against a plain scan of the links in memory.

use std::cmp::Reverse;

use fastrand::Rng;
use futures_util::future::{join, join_all};
use hopwell_core::{
    Destination, Fate, Label, Link, LinkFilter, LinkKey, LinkQuery, OwnerId, Owners, Position,
    Status, Tags,
    ports::{ConflictRule, LinkStore, Write},
};
use hopwell_search::{Search, Sizes};

use super::{Indexed, catch_up};
use crate::samples::{link, time};

/// A segment has several pages of entries, and several words in each bitmap.
const SIZES: Sizes = Sizes { segment: 130, batch: 50, first_scan: 7 };
const ROUNDS: usize = 8;
const LINKS_PER_ROUND: usize = 45;
const LETTERS: [char; 9] = ['a', 'b', 'c', 'B', 'ß', 's', '東', '京', '🙂'];
const TAGS: [&str; 3] = ["Red", "green", "blue"];
const OWNERS: [Option<OwnerId>; 3] =
    [None, Some(OwnerId::from_bytes([1; 16])), Some(OwnerId::from_bytes([2; 16]))];

pub async fn searches_agree_with_a_scan_at_every_stage_of_indexing((links, index): &Indexed) {
    let search = Search::new(links.clone(), index.clone(), SIZES);
    let (mut rng, mut model) = (Rng::with_seed(7), Vec::new());
    for round in 0..ROUNDS {
        create(&mut rng, &**links, &mut model, round).await;
        change(&mut rng, &**links, &mut model).await;
        model.sort_by_key(|link| Reverse(Position::of(link)));
        match round {
            ..3 => {}
            3 => assert_eq!(search.build_segment().await, Ok(Some(SIZES.segment))),
            4 | 6 => {
                assert!(search.apply_queued(Position::of(&model[60])).await.unwrap().writes > 0)
            }
            5 => catch_up(&search).await,
            _ => {
                let queries = [(); 6].map(|()| random_query(&mut rng));
                let searches =
                    join_all(queries.map(|query| compare(&search, query, &model, false)));
                join(catch_up(&search), searches).await;
            }
        }
        for _ in 0..if round < 3 { 2 } else { 12 } {
            compare(&search, random_query(&mut rng), &model, round >= 5).await;
        }
    }
    assert!(index.segments(Position::MAX, 9).await.unwrap().len() > 2);
}

async fn compare(search: &Search, mut query: LinkQuery, model: &[Link], is_indexed: bool) {
    let is_wanted =
        |link: &&Link| query.owners.include(link.owner) && query.filter.matches(link, query.now);
    let expected = Vec::from_iter(model.iter().filter(is_wanted).cloned());
    let mut listed = Vec::new();
    loop {
        let page = search.list(&query).await.unwrap();
        let is_short = page.links.len() < query.limit;
        assert!(!(is_indexed && is_short && page.next.is_some()), "{query:?}");
        listed.extend(page.links);
        query.after = page.next;
        if query.after.is_none() {
            break;
        }
    }
    let codes = |links: &[Link]| Vec::from_iter(links.iter().map(|link| link.key.code.to_string()));
    assert_eq!(codes(&listed), codes(&expected), "{query:?}");
}

/// Some links are new, and the others are imported with old dates, many of them equal.
async fn create(rng: &mut Rng, links: &dyn LinkStore, model: &mut Vec<Link>, round: usize) {
    let mut new = Vec::new();
    for n in 0..LINKS_PER_ROUND {
        let code = format!("{round}-{n}");
        let key = LinkKey::from_stored(["", "", "go.example"][rng.usize(..3)], &code);
        let second = if rng.bool() { 100 + round as i64 } else { rng.i64(-5..5) };
        let mut link = Link { key, created_at: time(second), ..link(&code) };
        randomize(rng, &mut link);
        new.push(link);
    }
    links.put_all(new.clone().into(), ConflictRule::AnySpelling).await.unwrap();
    model.extend(new);
}

async fn change(rng: &mut Rng, links: &dyn LinkStore, model: &mut Vec<Link>) {
    for _ in 0..8 {
        let old = model.swap_remove(rng.usize(..model.len()));
        if rng.u8(..3) == 0 {
            assert_eq!(links.bury(&old, Fate::Deleted).await, Ok(Write::Applied));
            continue;
        }
        let mut new = old.clone();
        randomize(rng, &mut new);
        let (new, change) = old.followed_by(new, None, time(200));
        assert_eq!(links.update(&new, &change).await, Ok(Write::Applied));
        model.push(new);
    }
}

fn randomize(rng: &mut Rng, link: &mut Link) {
    let address = format!("https://{}.example/{}", ["x", "東京"][rng.usize(..2)], word(rng, 5));
    link.owner = OWNERS[rng.usize(..OWNERS.len())];
    link.settings.destination = Destination::parse(&address).unwrap();
    link.settings.title = Some(Label::from_stored(format!("{} {}", word(rng, 8), word(rng, 3))));
    link.settings.tags = Tags::parse(&TAGS[..rng.usize(..=TAGS.len())]).unwrap();
    link.settings.paused = rng.bool();
    link.settings.extra.archived = rng.u8(..4) == 0;
    link.settings.extra.binned_at = (rng.u8(..6) == 0).then(|| time(0));
}

fn random_query(rng: &mut Rng) -> LinkQuery {
    let text = match rng.u8(..6) {
        0 => "example".to_owned(),
        1 => format!("{} {}", word(rng, 2), word(rng, 3)),
        _ => word(rng, 4),
    };
    let mut filter = LinkFilter::default().outside_bin().search(&text).unwrap();
    filter = match rng.u8(..10) {
        0 => filter.tagged(rng.choice(TAGS)),
        1 => filter.with_status(rng.choice([Status::Paused, Status::InBin])),
        2 => filter.archived(Some(rng.bool())),
        3 => filter.on_domain(Some(LinkKey::from_stored("go.example", "").domain)),
        _ => filter,
    };
    let owners = OWNERS.get(rng.usize(..6)).map_or(Owners::All, |owner| Owners::Only(*owner));
    LinkQuery {
        owners,
        filter,
        after: None,
        limit: rng.usize(20..90),
        scan_limit: 60,
        now: time(0),
    }
}

fn word(rng: &mut Rng, max_letters: usize) -> String {
    (0..rng.usize(1..=max_letters)).map(|_| LETTERS[rng.usize(..LETTERS.len())]).collect()
}
