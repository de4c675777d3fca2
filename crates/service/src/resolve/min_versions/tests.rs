use hopwell_core::Code;

use super::*;

const SKEW: Duration = Duration::from_secs(60);

fn key(code: impl ToString) -> LinkKey {
    LinkKey { domain: Default::default(), code: Code::from_stored(&code.to_string()) }
}

fn at(minute: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + 60 * minute).unwrap()
}

#[test]
fn an_entry_from_before_an_edit_is_refused_in_whatever_order_the_notices_come() {
    let min_versions = MinVersions::new(at(0), SKEW);
    min_versions.raise(&key("a"), Revision(3), at(5));
    min_versions.raise(&key("a"), Revision(2), at(5));
    assert!(!min_versions.is_up_to_date(&key("a"), Revision(2), at(4)));
    assert!(min_versions.is_up_to_date(&key("a"), Revision(3), at(4)));
    assert!(min_versions.is_up_to_date(&key("b"), Revision::FIRST, at(4)));
}

#[test]
fn an_entry_from_before_the_start_needs_the_replay_and_one_from_before_a_gap_never_passes() {
    let min_versions = MinVersions::new(at(0), SKEW);
    assert!(!min_versions.is_up_to_date(&key("a"), Revision::FIRST, at(0)));
    min_versions.have_replayed_from(at(-60));
    assert!(min_versions.is_up_to_date(&key("a"), Revision::FIRST, at(-30)));
    min_versions.reset(at(10));
    min_versions.have_replayed_from(at(-60));
    assert!(!min_versions.is_up_to_date(&key("a"), Revision::FIRST, at(10)));
    assert!(min_versions.is_up_to_date(&key("a"), Revision::FIRST, at(11)));
}

#[test]
fn evicting_a_minimum_version_makes_older_entries_untrusted() {
    let min_versions = MinVersions::new(at(0), SKEW);
    for n in 0..=2 * MAX_KEYS {
        min_versions.raise(&key(n), Revision(2), at(5));
    }
    let known = min_versions.known.read();
    assert_eq!(known.newer.min_versions.len() + known.older.min_versions.len(), MAX_KEYS + 1);
    assert!(!min_versions.is_up_to_date(&key(0), Revision::FIRST, at(4)));
    assert!(min_versions.is_up_to_date(&key(0), Revision(2), at(6)));
}
