//! What every [`Records`] must do.

use std::sync::Arc;

use hopwell_core::{
    Domain, Entry, Fate, Import, Link, LinkFilter, LinkId, LinkKey, LinkQuery, Origin, OwnerId,
    Owners, Restriction, Status, Tags, UserId,
    ports::{IdempotencyKey, IdempotencyRecord, LinkStore, Record, Records, Reservation, Write},
};

use super::link_store::{edit, put};
use crate::samples::{alias, key, link, time, with_unknown_fields};

/// A store and its records.
pub type Recorded = (Arc<dyn LinkStore>, Arc<dyn Records>);

#[macro_export]
macro_rules! records_suite {
    ($set_up:ident) => {
        $crate::suite!(
            records,
            $set_up,
            [
                a_scan_gives_every_key_once,
                records_are_found_by_their_exact_keys,
                an_overwritten_link_is_like_any_other,
                an_overwritten_alias_holds_every_letter_case,
                an_overwrite_leaves_no_stale_index_entry,
                a_long_history_is_kept_whole,
                a_record_keeps_unknown_fields,
                a_scan_gives_every_idempotency_record_once,
            ]
        );
    };
}

fn live(link: Link) -> Record {
    let history = link.first_change().into_iter().collect();
    Record { origin: link.origin, entry: Entry::Live(link), history }
}

fn tombstone(code: &str, origin: Origin) -> Record {
    Record { entry: Entry::Tombstone(key(code), Fate::Deleted), origin, history: Vec::new() }
}

fn link_of(record: &Record) -> Link {
    record.entry.clone().into_link().unwrap()
}

fn revised(record: &Record, revise: impl FnOnce(&mut Link)) -> Record {
    let (link, change) =
        link_of(record).revised(Some(UserId::generate()), time(1), revise).unwrap();
    let history = record.history.iter().cloned().chain([change]).collect();
    Record { entry: Entry::Live(link), origin: record.origin, history }
}

/// An alias that has an entry in every index.
fn indexed(code: &str, owner: Option<OwnerId>) -> Record {
    revised(&live(Link { owner, clicks_taken: 2, ..alias(code) }), |link| {
        link.settings.tags = Tags::parse(&["Old"]).unwrap();
        link.settings.expires_at = Some(time(50));
        link.safety.impose(Restriction::Review);
    })
}

async fn scanned(records: &dyn Records) -> Vec<Record> {
    let (mut all, mut from) = (Vec::new(), None);
    loop {
        let page = records.scan(from.as_deref(), 3).await.unwrap();
        assert!(page.items.len() <= 3);
        all.extend(page.items);
        from = page.next;
        if from.is_none() {
            all.sort_by_key(|record| record.entry.key().code.to_string());
            return all;
        }
    }
}

async fn listed(store: &dyn LinkStore, owners: Owners, filter: LinkFilter) -> String {
    let mut query =
        LinkQuery { owners, filter, after: None, limit: 9, scan_limit: 99, now: time(0) };
    let mut codes = String::new();
    loop {
        let page = store.list(&query).await.unwrap();
        codes.extend(page.links.iter().map(|link| link.key.code.as_str()));
        query.after = page.next;
        if query.after.is_none() {
            return codes;
        }
    }
}

/// What the indexes give: by age, owner, the tag `old`, quarantine and expiry, and the tags.
async fn indexes(store: &dyn LinkStore, owner: Option<OwnerId>) -> [String; 6] {
    let any = LinkFilter::default;
    let expired = store.expired_by(time(60), 9).await.unwrap();
    let tags = store.tags(owner, "", 9, 9).await.unwrap();
    [
        listed(store, Owners::All, any()).await,
        listed(store, Owners::Only(owner), any()).await,
        listed(store, Owners::Only(owner), any().tagged(Some("old"))).await,
        listed(store, Owners::All, any().with_status(Some(Status::Quarantined))).await,
        expired.iter().map(|link| link.key.code.as_str()).collect(),
        tags.iter().map(|tag| format!("{}:{}", tag.name, tag.links)).collect(),
    ]
}

async fn chosen(store: &dyn LinkStore) -> Vec<String> {
    let mut keys: Vec<LinkKey> = Vec::new();
    loop {
        let page = store.chosen_keys(keys.last(), 2).await.unwrap();
        if page.is_empty() {
            let mut codes: Vec<_> = keys.iter().map(|key| key.code.to_string()).collect();
            codes.sort();
            return codes;
        }
        keys.extend(page);
    }
}

pub async fn a_scan_gives_every_key_once((store, records): &Recorded) {
    assert_eq!(scanned(&**records).await, []);
    let buried = put(&**store, alias("A-buried")).await;
    let buried = edit(&**store, &buried, |link| link.settings.paused = true).await;
    assert_eq!(store.bury(&buried, Fate::Deleted).await, Ok(Write::Applied));

    let first = live(put(&**store, alias("B-edited")).await);
    let mut edited = revised(&first, |link| link.settings.paused = true);
    assert_eq!(store.update(&link_of(&edited), &edited.history[0]).await, Ok(Write::Applied));
    assert_eq!(store.take_click(&key("B-edited"), 5, None).await, Ok(Some(1)));
    edited.entry = Entry::Live(Link { clicks_taken: 1, ..link_of(&edited) });

    let mut held = link("C-held");
    held.key.domain = Domain::from_stored("go.example");
    held.safety.impose(Restriction::Review);
    let mut expected =
        vec![tombstone("A-buried", Origin::Alias), edited, live(put(&**store, held).await)];
    for n in 0..8 {
        expected.push(live(put(&**store, link(&format!("d{n}"))).await));
    }
    assert_eq!(scanned(&**records).await, expected);
}

pub async fn records_are_found_by_their_exact_keys((store, records): &Recorded) {
    let menu = live(put(&**store, alias("Menu")).await);
    let plain = live(put(&**store, link("abc")).await);
    let found = records.records(["abc", "menu", "none", "Menu"].map(key).into()).await;
    assert_eq!(found, Ok(vec![Some(plain), None, None, Some(menu)]));
    assert_eq!(records.records(Vec::new()).await, Ok(Vec::new()));
}

pub async fn an_overwritten_link_is_like_any_other((store, records): &Recorded) {
    let owner = Some(OwnerId::generate());
    let import = Some(Import { at: time(9), clicks: 7 });
    let mut imported = Link { origin: Origin::Imported, import, created_at: time(9), ..link("b") };
    imported.key.domain = Domain::from_stored("go.example");
    let all = vec![
        indexed("a", owner),
        live(imported.clone()),
        tombstone("c", Origin::Imported),
        tombstone("d", Origin::Generated),
    ];
    for batch in [all.clone(), Vec::new(), all.clone()] {
        records.overwrite(batch).await.unwrap();
    }
    assert_eq!(scanned(&**records).await, all);
    for record in &all {
        assert_eq!(store.get(record.entry.key()).await, Ok(Some(record.entry.clone())));
    }
    assert_eq!(indexes(&**store, owner).await, ["ba", "a", "a", "a", "a", "Old:1"]);
    assert_eq!(chosen(&**store).await, ["a", "b", "c"]);
    assert_eq!(store.has_entries(&imported.key.domain).await, Ok(true));

    let a = link_of(&all[0]);
    assert_eq!(store.history(&a, u32::MAX, 9).await, Ok(all[0].history.clone()));
    assert_eq!(store.put_if_absent(&link("d")).await, Ok(Write::Conflict));
    assert_eq!(store.take_click(&a.key, 3, None).await, Ok(Some(3)));
    assert_eq!(store.take_click(&a.key, 3, None).await, Ok(None));
    let edited = edit(&**store, &a, |link| link.settings.paused = true).await;
    assert_eq!(store.history(&edited, u32::MAX, 9).await.unwrap().len(), 2);
    assert_eq!(store.bury(&edited, Fate::Deleted).await, Ok(Write::Applied));
    assert_eq!(indexes(&**store, owner).await, ["b", "", "", "", "", ""]);
}

pub async fn an_overwritten_alias_holds_every_letter_case((store, records): &Recorded) {
    let (menu, gone) = (live(alias("Menü")), tombstone("Gone", Origin::Alias));
    // Codes that are not aliases may share an alias's letters, and may come before or after it.
    let (lower, upper) = (live(link("menü")), live(link("MENÜ")));
    let further = Record { entry: Entry::Alias(key("Further"), key("Menü").code), ..gone.clone() };
    for record in [&lower, &menu, &upper, &gone, &further] {
        records.overwrite(vec![record.clone()]).await.unwrap();
    }
    for (code, record) in [("menü", &lower), ("MENÜ", &upper), ("mEnü", &menu), ("gone", &gone)]
    {
        assert_eq!(store.get(&key(code)).await, Ok(Some(record.entry.clone())), "{code}");
    }
    assert_eq!(store.get(&key("further")).await, Ok(Some(further.entry.clone())));
    for code in ["MEnü", "GONE", "FURTHER"] {
        assert_eq!(store.put_if_absent(&alias(code)).await, Ok(Write::Conflict), "{code}");
    }
    assert_eq!(scanned(&**records).await, [further, gone, upper, menu, lower]);
}

pub async fn an_overwrite_leaves_no_stale_index_entry((store, records): &Recorded) {
    let (owner, heir) = (Some(OwnerId::generate()), Some(OwnerId::generate()));
    let first = indexed("a", owner);
    records.overwrite(vec![first.clone(), indexed("b", owner)]).await.unwrap();
    let second = revised(&first, |link| {
        *link =
            Link { id: link.id, version: link.version, owner: heir, clicks_taken: 4, ..alias("a") };
        link.settings.tags = Tags::parse(&["new"]).unwrap();
    });
    let all = vec![second, tombstone("b", Origin::Alias)];
    records.overwrite(all.clone()).await.unwrap();
    assert_eq!(scanned(&**records).await, all);
    assert_eq!(indexes(&**store, owner).await, ["a", "", "", "", "", ""]);
    assert_eq!(indexes(&**store, heir).await, ["a", "a", "", "", "", "new:1"]);
    assert_eq!(chosen(&**store).await, ["a", "b"]);

    // A repair may also go backwards, or to another link altogether.
    for replacement in [first, live(Link { owner, ..alias("a") })] {
        records.overwrite(vec![replacement.clone()]).await.unwrap();
        assert_eq!(records.records(vec![key("a")]).await, Ok(vec![Some(replacement)]));
        assert_eq!(indexes(&**store, heir).await[..3], ["a", "", ""]);
    }
    assert_eq!(indexes(&**store, owner).await, ["a", "a", "", "", "", ""]);
}

pub async fn a_long_history_is_kept_whole((_, records): &Recorded) {
    let toggled = |record, _| revised(&record, |link| link.settings.paused ^= true);
    let busy = (0..300).fold(live(link("busy")), toggled);
    records.overwrite(vec![busy.clone()]).await.unwrap();
    assert_eq!(records.records(vec![key("busy")]).await, Ok(vec![Some(busy.clone())]));
    assert_eq!(scanned(&**records).await, [busy]);
}

pub async fn a_scan_gives_every_idempotency_record_once((store, records): &Recorded) {
    let callers = [UserId::generate(), UserId::generate()];
    let mut expected = Vec::new();
    for n in 0..7 {
        let name = IdempotencyKey { caller: callers[n % 2], key: format!("order\n{n}") };
        let reservation = (n > 0).then(|| Reservation { key: key("abc"), id: LinkId::generate() });
        let record = IdempotencyRecord { body_hash: [7; 32], reservation, lapses_at: time(3_600) };
        store.put_idempotency_record(&name, &record, None, time(0)).await.unwrap();
        expected.push((name, record));
    }
    let (mut all, mut from) = (Vec::new(), None);
    loop {
        let page = records.scan_idempotency_records(from.as_deref(), 2).await.unwrap();
        assert!(page.items.len() <= 2);
        all.extend(page.items);
        from = page.next;
        if from.is_none() {
            break;
        }
    }
    all.sort_by(|one, other| one.0.key.cmp(&other.0.key));
    assert_eq!(all, expected);
}

pub async fn a_record_keeps_unknown_fields((_, records): &Recorded) {
    let record = live(with_unknown_fields(alias("Newer")));
    records.overwrite(vec![record.clone()]).await.unwrap();
    assert_eq!(scanned(&**records).await, [record]);
}
