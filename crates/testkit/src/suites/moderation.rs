use futures_util::future::try_join_all;
use hopwell_core::{
    AbuseReport, AbuseReportId, BlocklistEntry, EntryId, Label, Offence, Role, Strike, UserId,
    ports::{Directory, ReportLimits, Write},
};

use super::directory::add;
use crate::samples::{key, link, time, user};

#[doc(hidden)]
#[macro_export]
macro_rules! moderation_suite {
    ($set_up:ident) => {
        $crate::suite!(
            moderation,
            $set_up,
            [
                a_pattern_has_one_blocklist_entry,
                blocklist_entries_come_newest_first_in_pages,
                abuse_reports_are_listed_and_removed,
                abuse_reports_keep_to_their_limits,
                the_links_with_most_reporters_come_first,
                only_the_newest_strikes_stay,
                only_a_member_is_suspended,
                checkpoints_are_replaced_and_pruned,
            ]
        );
    };
}

const HIGH_LIMITS: ReportLimits = ReportLimits { per_reporter: 9, per_link: 9, in_all: 9 };

pub(super) fn entry(pattern: &str) -> BlocklistEntry {
    BlocklistEntry {
        id: EntryId::generate(),
        pattern: pattern.parse().unwrap(),
        note: Label::reason("a note").unwrap(),
        added_by: UserId::generate(),
        created_at: time(1),
    }
}

fn report(code: &str, reporter: u16) -> AbuseReport {
    AbuseReport {
        id: AbuseReportId::generate(),
        link: key(code),
        destination: link(code).settings.destination,
        author: (reporter > 1).then(UserId::generate),
        reason: Label::reason("spam").unwrap().unwrap(),
        reporter,
        created_at: time(1),
    }
}

async fn add_reports<const N: usize>(
    directory: &dyn Directory,
    reports: [(&str, u16); N],
) -> [AbuseReport; N] {
    let reports = reports.map(|(code, reporter)| report(code, reporter));
    for report in &reports {
        assert_eq!(directory.add_report(report, HIGH_LIMITS, &[]).await, Ok(Write::Applied));
    }
    reports
}

pub async fn a_pattern_has_one_blocklist_entry(directory: &dyn Directory) {
    let duplicates = [(); 8].map(|()| entry("bad.example"));
    let added =
        try_join_all(duplicates.iter().map(|entry| directory.add_entry(entry))).await.unwrap();
    assert!(duplicates.contains(&added[0]) && added.iter().all(|entry| *entry == added[0]));
    assert_eq!(directory.remove_entry(added[0].id).await, Ok(Write::Applied));
    assert_eq!(directory.remove_entry(added[0].id).await, Ok(Write::Conflict));
    assert_eq!(directory.entries(None, 9).await, Ok(vec![]));
}

pub async fn blocklist_entries_come_newest_first_in_pages(directory: &dyn Directory) {
    let [a, b, c] = ["a.example", "b.example/page", "c.example/folder/"].map(entry);
    try_join_all([&b, &a, &c].map(|entry| directory.add_entry(entry))).await.unwrap();
    assert_eq!(directory.entries(Some(b.id), 2).await, Ok(vec![a]));
    assert_eq!(directory.entries(None, 2).await, Ok(vec![c, b]));
}

pub async fn abuse_reports_are_listed_and_removed(directory: &dyn Directory) {
    let [first, other, last] = add_reports(directory, [("a", u16::MAX), ("b", 1), ("a", 1)]).await;
    assert_eq!(directory.reports(None, 2).await, Ok(vec![last.clone(), other.clone()]));
    assert_eq!(directory.reports(Some(other.id), 2).await, Ok(vec![first.clone()]));
    assert_eq!(directory.reports_of(&key("a")).await, Ok(vec![last, first]));
    directory.remove_reports_of(&key("a")).await.unwrap();
    assert_eq!(directory.remove_report(other.id).await, Ok(Some(key("b"))));
    assert_eq!(directory.remove_report(other.id).await, Ok(None));
    assert_eq!(directory.reports(None, 9).await, Ok(vec![]));
}

pub async fn abuse_reports_keep_to_their_limits(directory: &dyn Directory) {
    let limits = ReportLimits { per_reporter: 1, per_link: 2, in_all: 3 };
    for (code, reporter, fits) in [
        ("a", 1, true),
        ("a", 1, false),
        ("a", 2, true),
        ("a", 3, false),
        ("b", 1, true),
        ("c", 1, false),
    ] {
        let added = directory.add_report(&report(code, reporter), limits, &[]).await;
        assert_eq!(added, Ok(Write::applied_if(fits)), "{code} {reporter}");
    }
}

pub async fn the_links_with_most_reporters_come_first(directory: &dyn Directory) {
    add_reports(directory, [("c", 1), ("a", 1), ("a", 1), ("a", 1), ("b", 1), ("b", 2)]).await;
    assert_eq!(directory.reported_links(2).await, Ok(vec![key("b"), key("c")]));
}

pub async fn only_the_newest_strikes_stay(directory: &dyn Directory) {
    let id = add(directory, user("a@example.com", Role::Member)).await.id;
    let strike =
        |offence, subject: &str, at| Strike { offence, subject: subject.into(), at: time(at) };
    let [upheld, a, b, a_again, c] = [
        strike(Offence::UpheldReport, "link", 1),
        strike(Offence::Burst, "a", 2),
        strike(Offence::Burst, "b", 3),
        strike(Offence::Burst, "a", 4),
        strike(Offence::Burst, "c", 5),
    ];
    for strike in [&upheld, &a, &b, &a_again, &c] {
        directory.add_strike(id, strike, 2).await.unwrap();
    }
    directory.add_strike(UserId::generate(), &a, 2).await.unwrap();
    let kept = [c, a_again, upheld].map(|strike| (id, strike));
    assert_eq!(directory.strikes(None, time(0)).await.unwrap(), kept);
    assert_eq!(directory.strikes(Some(id), time(1)).await.unwrap(), kept[..2]);
    directory.remove_strikes(id, Some("c")).await.unwrap();
    assert_eq!(directory.strikes(Some(id), time(0)).await.unwrap(), kept[1..]);
    directory.remove_strikes(id, None).await.unwrap();
    assert_eq!(directory.strikes(Some(id), time(0)).await, Ok(vec![]));

    directory.add_strike(id, &a, 2).await.unwrap();
    directory.retire_user(id).await.unwrap();
    directory.remove_user(id, time(0)).await.unwrap();
    assert_eq!(directory.strikes(None, time(0)).await, Ok(vec![]));
}

pub async fn only_a_member_is_suspended(directory: &dyn Directory) {
    let admin = add(directory, user("a@example.com", Role::Admin)).await.id;
    let member = add(directory, user("m@example.com", Role::Member)).await.id;
    let since = async || directory.user(member).await.unwrap().unwrap().suspended_at;
    for other in [admin, UserId::generate()] {
        assert_eq!(directory.set_suspension(other, Some(time(1))).await, Ok(Write::Conflict));
    }
    for at in [1, 2] {
        assert_eq!(directory.set_suspension(member, Some(time(at))).await, Ok(Write::Applied));
    }
    assert_eq!(since().await, Some(time(1)));
    assert_eq!(directory.set_role(member, Role::Admin).await, Ok(Write::Conflict));
    assert_eq!(directory.set_suspension(member, None).await, Ok(Write::Applied));
    assert_eq!(since().await, None);
}

pub async fn checkpoints_are_replaced_and_pruned(directory: &dyn Directory) {
    let large = vec![7; 8_000_001];
    for (name, bytes) in [("f a", vec![1]), ("f a", large.clone()), ("f b", vec![]), ("g", vec![2])]
    {
        directory.save_checkpoint(name, bytes).await.unwrap();
    }
    directory.prune_checkpoints("f ", &["f a".into()]).await.unwrap();
    let left = try_join_all(["f a", "f b", "g"].map(|name| directory.checkpoint(name))).await;
    assert!(left == Ok(vec![Some(large), None, Some(vec![2])]));
}
