use futures_util::future::join_all;
use hopwell_core::{
    Campaign, Destination, Domain, Entry, Fate, FurtherAlias, Label, Link, LinkKey, LinkSettings,
    Origin, OwnerId, PasswordHash, Tags, UserId,
    campaign::{Rule, Rules, Split, Variant},
    ports::{LinkStore, Write},
};

use super::{edit, put};
use crate::{
    samples::{alias, key, link, time, with_unknown_fields},
    suites::winners,
};

async fn assert_holds(store: &dyn LinkStore, code: &str, link: &Link) {
    assert_eq!(store.get(&key(code)).await, Ok(Some(Entry::Live(link.clone()))), "{code}");
}

async fn assert_refuses(store: &dyn LinkStore, link: Link) {
    assert_eq!(store.put_if_absent(&link).await, Ok(Write::Conflict), "{link:?}");
}

pub async fn every_field_comes_back(store: &dyn LinkStore) {
    let longest = format!("https://example.com/{}", "a".repeat(16_364));
    let rule = Rule { os: vec!["ios".into()], long_url: longest.clone(), ..Rule::default() };
    let settings = LinkSettings {
        destination: Destination::parse(&longest).unwrap(),
        title: Label::title("'); DROP TABLE links; -- \"🍕\"").unwrap(),
        tags: Tags::parse(&["Zebra", "a,b", "[\"c\"]"]).unwrap(),
        expires_at: Some("9999-12-30T21:59:59.999999Z".parse().unwrap()),
        paused: true,
        redirect_status: 308.try_into().unwrap(),
        campaign: Campaign {
            starts_at: Some(time(5)),
            forward_query: true,
            max_clicks: 3.try_into().ok(),
            password: Some(PasswordHash("$argon2id$".into())),
            rules: Rules::parse(vec![rule]).unwrap(),
            split: Split::parse(vec![Variant { long_url: longest, weight: 7 }]).unwrap(),
            ..Campaign::default()
        },
        extra: Default::default(),
    };
    let owner = Some(OwnerId::generate());
    let full = put(store, Link { settings: settings.clone(), owner, ..alias("菜单/🍕") }).await;
    let plain = put(store, link("0012345")).await;
    assert_holds(store, "菜单/🍕", &full).await;
    assert_holds(store, "0012345", &plain).await;
    assert_eq!(store.get(&key("12345")).await, Ok(None));

    let emptied = edit(store, &full, |link| link.settings = plain.settings.clone()).await;
    let filled = edit(store, &plain, |link| (link.settings, link.owner) = (settings, owner)).await;
    assert_holds(store, "菜单/🍕", &emptied).await;
    assert_holds(store, "0012345", &filled).await;
}

pub async fn unknown_fields_survive_an_edit(store: &dyn LinkStore) {
    let newer = put(store, with_unknown_fields(link("aB3x9Zq"))).await;
    let Ok(Some(Entry::Live(read))) = store.get(&newer.key).await else { panic!("not stored") };
    edit(store, &read, |link| link.settings.paused = true).await;
    let mut expected = Link { version: 2, ..newer };
    (expected.settings.paused, expected.settings.extra.updated_at) = (true, Some(time(1)));
    assert_holds(store, "aB3x9Zq", &expected).await;
}

pub async fn a_put_never_overwrites(store: &dyn LinkStore) {
    let first = put(store, link("aB3x9Zq")).await;
    assert_refuses(store, link("aB3x9Zq")).await;
    assert_refuses(store, alias("aB3x9Zq")).await;
    assert_holds(store, "aB3x9Zq", &first).await;
    assert_eq!(store.get(&key("ab3x9zq")).await, Ok(None), "a refused alias holds nothing");
}

pub async fn generated_codes_are_exact(store: &dyn LinkStore) {
    let (lower, upper) = (put(store, link("abcdefg")).await, put(store, link("ABCDEFG")).await);
    assert_eq!(store.get(&key("Abcdefg")).await, Ok(None));
    let chosen = put(store, alias("Abcdefg")).await;
    assert_holds(store, "abcdefg", &lower).await;
    assert_holds(store, "ABCDEFG", &upper).await;
    assert_holds(store, "abcdefG", &chosen).await;
}

pub async fn an_alias_holds_every_letter_case(store: &dyn LinkStore) {
    let street = put(store, alias("Straße")).await;
    for spelling in ["Straße", "straße", "STRASSE"] {
        assert_holds(store, spelling, &street).await;
        assert_refuses(store, alias(spelling)).await;
        assert_refuses(store, link(spelling)).await;
    }
}

pub async fn domains_have_codes_of_their_own(store: &dyn LinkStore) {
    let elsewhere = LinkKey { domain: Domain::from_stored("go.example"), ..key("menu") };
    let there = put(store, Link { key: elsewhere.clone(), ..alias("menu") }).await;
    assert_eq!(store.get(&key("menu")).await, Ok(None));
    let here = put(store, alias("Menu")).await;
    assert_holds(store, "menu", &here).await;
    assert_eq!(store.get(&elsewhere).await, Ok(Some(Entry::Live(there))));
}

pub async fn one_racing_put_wins(store: &dyn LinkStore) {
    let links: Vec<_> = ["menu", "Menu", "MENU", "menU"].repeat(8).into_iter().map(alias).collect();
    let outcomes = join_all(links.iter().map(|link| store.put_if_absent(link))).await;
    assert_eq!(winners(&outcomes), 1);
    let winner = outcomes.iter().position(|outcome| *outcome == Ok(Write::Applied)).unwrap();
    assert_holds(store, "mENu", &links[winner]).await;
}

pub async fn one_racing_update_wins(store: &dyn LinkStore) {
    let first = put(store, link("a")).await;
    let expire = |n| {
        first.revised(Some(UserId::generate()), time(n), |l| l.settings.expires_at = Some(time(n)))
    };
    let edits: Vec<_> = (0..16).filter_map(expire).collect();
    let outcomes = join_all(edits.iter().map(|(link, change)| store.update(link, change))).await;
    assert_eq!(winners(&outcomes), 1);
    let winner = outcomes.iter().position(|outcome| *outcome == Ok(Write::Applied)).unwrap();
    let (link, change) = &edits[winner];
    assert_holds(store, "a", link).await;
    assert_eq!(store.history(link, u32::MAX, 10).await, Ok(vec![change.clone()]));
}

pub async fn history_comes_newest_first_in_pages(store: &dyn LinkStore) {
    let (mut edited, untouched) = (put(store, link("a")).await, put(store, link("b")).await);
    for _ in 0..5 {
        edited = edit(store, &edited, |link| link.settings.paused ^= true).await;
    }
    for (below, versions) in [(u32::MAX, &[6, 5, 4][..]), (4, &[3, 2]), (2, &[])] {
        let changes = store.history(&edited, below, 3).await.unwrap();
        assert_eq!(changes.iter().map(|change| change.version).collect::<Vec<_>>(), versions);
    }
    assert_eq!(store.history(&untouched, u32::MAX, 3).await, Ok(vec![]));
}

pub async fn a_tombstone_keeps_the_key_and_nothing_else(store: &dyn LinkStore) {
    for (link, fate, asked) in
        [(alias("Menu"), Fate::Deleted, "MENU"), (link("aB3x9Zq"), Fate::Expired, "aB3x9Zq")]
    {
        let link = edit(store, &put(store, link).await, |link| link.settings.paused = true).await;
        assert_eq!(store.bury(&link, fate).await, Ok(Write::Applied));
        assert_eq!(
            store.get(&key(asked)).await,
            Ok(Some(Entry::Tombstone(link.key.clone(), fate)))
        );
        assert_eq!(store.history(&link, u32::MAX, 10).await, Ok(vec![]));

        assert_refuses(store, alias(asked)).await;
        assert_eq!(store.bury(&link, fate).await, Ok(Write::Conflict));
        let resume = |link: &mut Link| link.settings.paused = false;
        let (revived, change) = link.revised(Some(UserId::generate()), time(2), resume).unwrap();
        assert_eq!(store.update(&revived, &change).await, Ok(Write::Conflict));
    }
}

pub async fn a_stale_deletion_is_refused(store: &dyn LinkStore) {
    let old = put(store, link("a")).await;
    let new = edit(store, &old, |link| link.settings.paused = true).await;
    assert_eq!(store.bury(&old, Fate::Expired).await, Ok(Write::Conflict));
    assert_holds(store, "a", &new).await;
}

pub async fn a_further_alias_holds_its_name_like_any_alias(store: &dyn LinkStore) {
    let link = put(store, alias("Main")).await;
    let further =
        |code| FurtherAlias { key: key(code), origin: Origin::Alias, of: link.key.code.clone() };
    let racing = ["Other", "Other", "OTHER"].map(further);
    let outcomes = join_all(racing.iter().map(|alias| store.put_alias(alias))).await;
    assert_eq!(winners(&outcomes), 1);
    let winner = &racing[outcomes.iter().position(|it| *it == Ok(Write::Applied)).unwrap()];
    assert_eq!(store.get(&key("other")).await, Ok(Some(winner.entry())));
    assert_eq!(store.put_if_absent(&alias("oTHER")).await, Ok(Write::Conflict));
    assert_eq!(store.put_alias(&further("MAIN")).await, Ok(Write::Conflict));
    assert_eq!(store.bury_damaged(&winner.key).await, Ok(Write::Conflict));
    let chosen = store.chosen_keys(None, 10).await.unwrap();
    assert!(chosen.iter().any(|it| it.folded() == key("other")), "{chosen:?}");
}
