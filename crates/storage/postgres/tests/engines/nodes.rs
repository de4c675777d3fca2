//! Races between two nodes, and text that PostgreSQL is particular about.

use std::sync::Arc;

use futures_util::future::join_all;
use hopwell_core::{
    AbuseReport, AbuseReportId, BlocklistEntry, EntryId, Label, Link, LinkFilter, LinkQuery,
    Offence, Origin, Owners, Pass, PasswordHash, Pattern, Role, Strike, Tags, TokenHash,
    ports::{Acceptance, ConflictRule, ReportLimits, Retirement, StoreResult, Write},
};
use hopwell_postgres::Postgres;
use hopwell_postgres::pool::testing::Scratch;
use hopwell_testkit::samples::{alias, api_key, link, time, user};

use crate::support::*;

const RACERS: usize = 12;

struct Pair(Scratch, [Postgres; 2]);

impl Pair {
    /// Each insert and update lingers, so that checks without a lock would all pass.
    async fn slow_in(table: &str) -> Self {
        let (scratch, one) = empty().await;
        let other = connect(scratch.text(), &[]).await;
        let linger = format!(
            "CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN PERFORM pg_sleep(0.05); RETURN NULL; END';
             CREATE TRIGGER linger AFTER INSERT OR UPDATE ON {table} EXECUTE FUNCTION linger()"
        );
        run(&pool(scratch.text()), &linger).await;
        Self(scratch, [one, other])
    }

    /// How many of the racers had this outcome.
    async fn race<T: PartialEq>(
        &self,
        counted: T,
        racer: impl AsyncFn(&Postgres, usize) -> StoreResult<T>,
    ) -> usize {
        let outcomes = join_all((0..RACERS).map(|n| racer(&self.1[n % 2], n))).await;
        outcomes.into_iter().map(Result::unwrap).filter(|outcome| *outcome == counted).count()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn one_spelling_of_an_alias_wins_and_one_visitor_takes_its_last_click() {
    let pair = Pair::slow_in("links").await;
    let spelling = |n: usize| alias(["Menü", "menü", "MENÜ"][n % 3]);
    let put = async |node: &Postgres, n| node.links().put_if_absent(&spelling(n)).await;
    assert_eq!(pair.race(Write::Applied, put).await, 1);
    let winner = pair.1[0].links().get(&spelling(0).key).await.unwrap().unwrap();
    let visit = async |node: &Postgres, _| node.links().take_click(winner.key(), 1, None).await;
    assert_eq!(pair.race(Some(1), visit).await, 1);
    assert_eq!(value(&pool(pair.0.text()), "SELECT count(*) FROM notices").await, "2");
}

#[tokio::test(flavor = "multi_thread")]
async fn imports_of_the_same_codes_in_opposite_orders_do_not_deadlock() {
    let pair = Pair::slow_in("links").await;
    let imported = |n: usize| Link { origin: Origin::Imported, ..link(&format!("i{n}")) };
    let up: Arc<[_]> = (0..1_500).map(imported).collect();
    let down: Arc<[_]> = (0..1_500).rev().map(imported).collect();
    let [one, other] = pair.1.each_ref().map(Postgres::links);
    let (up, down) = tokio::join!(
        one.put_all(up, ConflictRule::AnySpelling),
        other.put_all(down, ConflictRule::AnySpelling)
    );
    let (up, down) = (up.unwrap(), down.unwrap());
    assert!(up.iter().zip(down.iter().rev()).all(|(up, down)| up.is_some() != down.is_some()));
}

#[tokio::test(flavor = "multi_thread")]
async fn there_is_one_first_administrator_and_one_last() {
    let pair = Pair::slow_in("users").await;
    let admin = |n| user(&format!("{n}@example.com"), Role::Admin);
    let begin = async |node: &Postgres, n| {
        let user = admin(n);
        node.directory().add_first_user(&user, &api_key(&user, n as u8)).await
    };
    assert_eq!(pair.race(Write::Applied, begin).await, 1);
    let join = async |node: &Postgres, n| node.directory().add_user(&admin(n)).await;
    assert_eq!(pair.race(Write::Applied, join).await, RACERS - 1);
    let admins = pair.1[0].directory().users().await.unwrap();
    let retire = async |node: &Postgres, n: usize| node.directory().retire_user(admins[n].id).await;
    assert_eq!(pair.race(Retirement::LastAdministrator, retire).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invitation_is_accepted_once() {
    let pair = Pair::slow_in("users").await;
    let (directory, invited) = (pair.1[0].directory(), user("a@example.com", Role::Member));
    let pass = Pass { hash: TokenHash([1; 32]), user: invited.id, expires_at: time(9) };
    assert_eq!(directory.add_user(&invited).await, Ok(Write::Applied));
    assert_eq!(directory.put_invitation(pass, None).await, Ok(Write::Applied));
    let accept = async |node: &Postgres, n| {
        let email = format!("{n}@example.com").parse().unwrap();
        node.directory().accept_invitation(pass.hash, &email, &PasswordHash("hash".into())).await
    };
    assert_eq!(pair.race(Acceptance::Accepted, accept).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_reports_stay_within_their_limit() {
    let (pair, reported) = (Pair::slow_in("reports").await, link("a"));
    let report = async |node: &Postgres, n| {
        let report = AbuseReport {
            id: AbuseReportId::generate(),
            link: reported.key.clone(),
            destination: reported.settings.destination.clone(),
            author: None,
            reason: Label::from_stored("spam".into()),
            reporter: n as u16,
            created_at: time(0),
        };
        let limits = ReportLimits { per_reporter: 1, per_link: 3, in_all: 9 };
        node.directory().add_report(&report, limits, &[]).await
    };
    assert_eq!(pair.race(Write::Applied, report).await, 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_nul_is_only_text() {
    let (_scratch, node) = empty().await;
    let (store, directory) = (node.links(), node.directory());
    let mut odd = link("a");
    odd.settings.title = Some(Label::from_stored("a\0b".into()));
    odd.settings.tags = Tags::from_stored(vec!["a\0b".into(), "a".into()]);
    let odd = put(&*store, odd).await;
    let (owners, filter) = (Owners::Only(None), LinkFilter::default().tagged(Some("a\0b")));
    let query = LinkQuery { owners, filter, after: None, limit: 9, scan_limit: 9, now: time(0) };
    assert_eq!(store.list(&query).await.unwrap().links, [odd]);
    assert_eq!(store.tags(None, "a\0", 9, 9).await.unwrap()[0].name, "a\0b");

    let member = user("a@example.com", Role::Member);
    assert_eq!(directory.add_user(&member).await, Ok(Write::Applied));
    let strike = Strike { offence: Offence::Burst, subject: "\0".into(), at: time(1) };
    directory.add_strike(member.id, &strike, 9).await.unwrap();
    assert_eq!(directory.strikes(None, time(0)).await.unwrap().len(), 1);
    directory.remove_strikes(member.id, Some("\0")).await.unwrap();
    assert_eq!(directory.strikes(None, time(0)).await, Ok(Vec::new()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pattern_can_be_longer_than_an_index_entry() {
    let (_scratch, node) = empty().await;
    // Random, so that it cannot be compressed to fit.
    let path: String = (0..1_000).map(|_| hopwell_testkit::engines::unique("p")).collect();
    let entry = || BlocklistEntry {
        id: EntryId::generate(),
        pattern: Pattern::from_stored(format!("example.com/{path}")),
        note: None,
        added_by: user("a@example.com", Role::Admin).id,
        created_at: time(0),
    };
    let first = entry();
    for offered in [&first, &entry()] {
        assert_eq!(node.directory().add_entry(offered).await.as_ref(), Ok(&first));
    }
}
