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
    let floors = MinVersions::new(at(0), SKEW);
    floors.raise(&key("a"), Revision(3), at(5));
    floors.raise(&key("a"), Revision(2), at(5));
    assert!(!floors.vouch_for(&key("a"), Revision(2), at(4)));
    assert!(floors.vouch_for(&key("a"), Revision(3), at(4)));
    assert!(floors.vouch_for(&key("b"), Revision::FIRST, at(4)));
}

#[test]
fn an_entry_from_before_the_start_needs_the_replay_and_one_from_before_a_gap_never_passes() {
    let floors = MinVersions::new(at(0), SKEW);
    assert!(!floors.vouch_for(&key("a"), Revision::FIRST, at(0)));
    floors.have_replayed_from(at(-60));
    assert!(floors.vouch_for(&key("a"), Revision::FIRST, at(-30)));
    floors.begin_again(at(10));
    floors.have_replayed_from(at(-60));
    assert!(!floors.vouch_for(&key("a"), Revision::FIRST, at(10)));
    assert!(floors.vouch_for(&key("a"), Revision::FIRST, at(11)));
}

#[test]
fn a_floor_that_is_dropped_for_room_takes_the_trust_in_older_entries_with_it() {
    let floors = MinVersions::new(at(0), SKEW);
    for n in 0..=2 * MAX_KEYS {
        floors.raise(&key(n), Revision(2), at(5));
    }
    let known = floors.known.read();
    assert_eq!(known.newer.floors.len() + known.older.floors.len(), MAX_KEYS + 1);
    assert!(!floors.vouch_for(&key(0), Revision::FIRST, at(4)));
    assert!(floors.vouch_for(&key(0), Revision(2), at(6)));
}
