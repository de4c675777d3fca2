//! Writes many rows with few statements, with the same result as writing them one by one.

/// Bounds the size of a statement, and how long its locks are held.
pub(super) const MAX_AT_ONCE: usize = 1_000;

/// Groups the indices of `items` into statements. Items with the same key go in separate
/// statements, in their order. Each statement is sorted by key, so that two cannot deadlock.
pub(super) fn rounds<'a, T, K: Ord>(items: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<Vec<usize>> {
    let mut sorted: Vec<_> = items.iter().map(key).zip(0..).collect();
    sorted.sort_unstable();
    let mut rounds: Vec<Vec<usize>> = Vec::new();
    for alike in sorted.chunk_by(|one, other| one.0 == other.0) {
        rounds.resize(rounds.len().max(alike.len()), Vec::new());
        rounds.iter_mut().zip(alike).for_each(|(round, (_, index))| round.push(*index));
    }
    rounds.iter().flat_map(|round| round.chunks(MAX_AT_ONCE)).map(<[_]>::to_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_wait_for_later_rounds() {
        let items = ["b", "a", "b", "c", "a", "b"];
        assert_eq!(rounds(&items, |item| item), [vec![1, 0, 3], vec![4, 2], vec![5]]);
    }
}
