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
fn a_backup_is_due_when_the_newest_past_one_is_old_enough() {
    for (backups, seconds) in
        [(&[][..], 0), (&[100], 10), (&[97, 50], 7), (&[90], 0), (&[5], 0), (&[900, 92], 2)]
    {
        let found = wait(newest(&taken(backups), at(100)), Duration::from_secs(10), at(100));
        assert_eq!(found, Duration::from_secs(seconds), "{backups:?}");
    }
}

#[test]
fn the_oldest_backups_are_removed_and_future_ones_are_ignored() {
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
fn backups_are_removed_for_space_only_if_that_suffices_and_two_remain() {
    let backups = taken(&[100, 90, 80, 70]);
    for (bytes, unwanted) in [(0, &[][..]), (1, &[70]), (10, &[70]), (11, &[80, 70]), (21, &[])] {
        assert_eq!(to_make_room(&backups, bytes), taken(unwanted), "{bytes}");
    }
    assert_eq!(to_make_room(&taken(&[100]), 1), []);
}
