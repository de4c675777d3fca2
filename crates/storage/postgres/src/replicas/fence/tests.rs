use super::*;

fn at(era: i64, lsn: u64) -> Progress {
    Progress { era, lsn: lsn.into() }
}

fn needed(fence: &Fence) -> Option<(i64, u64)> {
    fence.needed().map(|progress| (progress.era, progress.lsn.into()))
}

#[test]
fn a_write_is_settled_only_by_a_question_asked_after_it() {
    let fence = Fence::default();
    assert_eq!(needed(&fence), None);
    let early = fence.ticket();
    drop(fence.track_write());
    fence.raise(at(1, 10), early);
    assert_eq!(needed(&fence), None);
    fence.raise(at(1, 20), fence.ticket());
    fence.raise(at(1, 15), early);
    assert_eq!(needed(&fence), Some((1, 20)));
}

#[test]
fn a_new_era_starts_afresh_and_an_old_one_never_comes_back() {
    let fence = Fence::default();
    fence.raise(at(1, 90), fence.ticket());
    fence.raise(at(2, 40), fence.ticket());
    assert_eq!(needed(&fence), Some((2, 40)));
    assert!(!at(1, 90).reaches(at(2, 40)));
    fence.raise(at(1, 95), fence.ticket());
    assert_eq!(needed(&fence), None);
}
