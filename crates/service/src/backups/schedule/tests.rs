use hopwell_core::ports::BackupKind;

use super::*;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn taken(seconds: &[i64]) -> Vec<Backup> {
    let kind = BackupKind::Scheduled;
    seconds
        .iter()
        .map(|&s| Backup { name: String::new(), kind, taken_at: at(s), bytes: 10 })
        .collect()
}

#[test]
fn one_is_due_when_the_newest_from_the_past_is_old_enough() {
    for (backups, seconds) in
        [(&[][..], 0), (&[100], 10), (&[97, 50], 7), (&[90], 0), (&[5], 0), (&[900, 92], 2)]
    {
        let found = wait(newest(&taken(backups), at(100)), Duration::from_secs(10), at(100));
        assert_eq!(found, Duration::from_secs(seconds), "{backups:?}");
    }
}

#[test]
fn the_oldest_go_and_those_from_the_future_take_no_place() {
    for (backups, unwanted) in [
        (&[100][..], &[][..]),
        (&[100, 90], &[]),
        (&[100, 90, 80, 70], &[80, 70]),
        (&[902, 901, 900, 100, 90, 80], &[80]),
    ] {
        assert_eq!(surplus(&taken(backups), at(100), 2), taken(unwanted), "{backups:?}");
    }
}

#[test]
fn room_is_made_only_if_it_is_enough_and_two_are_left() {
    let backups = taken(&[100, 90, 80, 70]);
    for (bytes, unwanted) in [(0, &[][..]), (1, &[70]), (10, &[70]), (11, &[80, 70]), (21, &[])] {
        assert_eq!(to_make_room(&backups, bytes), taken(unwanted), "{bytes}");
    }
    assert_eq!(to_make_room(&taken(&[100]), 1), []);
}
