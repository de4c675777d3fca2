//! Adds a dimension that the product does not have, as a later version will.

use hopwell_core::{
    Dimension, LinkRef, Traits,
    Visitor::{Bot, Person},
    ports::Analytics,
    tally::{Minute, Scope, Tally, TallyQuery},
};

use crate::samples::{batch, click, link_ref};

const KNOWN: usize = Dimension::ALL.len();

pub const NEW: Dimension = Dimension {
    number: KNOWN as u8,
    name: "added_in_a_test",
    singular: "Language",
    plural: "Languages",
    help: "",
};

/// The list of dimensions that the later version has.
pub static WITH_NEW: [Dimension; KNOWN + 1] = {
    let (mut all, mut index) = ([NEW; KNOWN + 1], 0);
    while index < KNOWN {
        all[index] = Dimension::ALL[index];
        index += 1;
    }
    all
};

/// Stores clicks with the new dimension beside those of the most clicked link in a store.
///
/// `older` and `newer` are that store as a node without and a node with the dimension open it.
pub async fn counts_beside_old_clicks(older: &dyn Analytics, newer: &dyn Analytics) {
    let (rank, key) = older.ranking(hopwell_core::Owners::All, None, 1).await.unwrap().remove(0);
    let link = LinkRef { id: rank.id, key, ..link_ref("", None) };
    let old = tally(older, &link, &Dimension::ALL, None).await;
    let (old_people, old_bots) = (old.totals.people, old.totals.bots);
    assert!(old_people > 0);
    let mut same = tally(newer, &link, &WITH_NEW, None).await;
    assert_eq!(rows(&same), [(Traits::UNKNOWN, old_people)]);
    same.breakdowns.pop();
    assert_eq!(same, old);

    // These are enough for a rollup of old and new clicks together, and for one of new ones alone.
    for round in 0..9 {
        let from = |language, visitor| click(&link, round * 60, visitor, &[(NEW, language)]);
        let people = [("de", 3_000), ("Fr", 900), (Traits::UNKNOWN, 99)];
        let people = people.map(|(language, n)| vec![from(language, Person(n as u32)); n]);
        newer.accept(batch([people.concat(), vec![from("de", Bot)]].concat())).await.unwrap();
    }
    // An older node still writes during a rolling upgrade.
    older.accept(batch([click(&link, 600, Person(1), &[])])).await.unwrap();
    let (people, unknown) = (old_people + 35_992, old_people + 892);

    // SQLite answers from its journal at first. The upkeep then moves the clicks into rollups.
    for _ in 0..2 {
        let all = tally(newer, &link, &WITH_NEW, None).await;
        assert_eq!((all.totals.people, all.totals.bots), (people, old_bots + 9));
        let mut expected = [("de", 27_000), ("Fr", 8_100), (Traits::UNKNOWN, unknown)];
        expected.sort_by_key(|row| std::cmp::Reverse(row.1));
        assert_eq!(rows(&all), expected);
        for rows in &all.breakdowns {
            assert_eq!(rows.iter().map(|row| row.clicks).sum::<u64>(), people);
        }
        for (filter, value, people, bots) in [
            ("DE", "de", 27_000, 9),
            ("fr", "Fr", 8_100, 0),
            ("Unknown", "unknown", unknown, old_bots),
        ] {
            let some = tally(newer, &link, &WITH_NEW, Some(filter)).await;
            assert_eq!((rows(&some), some.totals.bots), (vec![(value, people)], bots));
        }
        let without = Tally { breakdowns: all.breakdowns[..KNOWN].to_vec(), ..all };
        assert_eq!(tally(older, &link, &Dimension::ALL, None).await, without);

        // Upkeep by a node that does not know the dimension must keep its values.
        let gone = link_ref("gone", None);
        older.accept(batch([click(&gone, 0, Bot, &[])])).await.unwrap();
        older.forget(&[gone.id]).await.unwrap();
        older.purge(0).await.unwrap();
        older.erase_unused_labels().await.unwrap();
    }
}

async fn tally(
    analytics: &dyn Analytics,
    link: &LinkRef,
    dimensions: &'static [Dimension],
    filter: Option<&str>,
) -> Tally {
    let filters = Vec::from_iter(filter.map(|value| (NEW, vec![value.to_owned()])));
    let (links, edges): (_, Vec<Minute>) = (vec![link.id], vec![0, 40_000_000]);
    analytics
        .tally(TallyQuery { scope: Scope::Links(links), edges, filters, dimensions, max_rows: 999 })
        .await
        .unwrap()
}

fn rows(tally: &Tally) -> Vec<(&str, u64)> {
    tally.breakdowns[NEW.index()].iter().map(|row| (row.value.as_str(), row.clicks)).collect()
}
