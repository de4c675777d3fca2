//! Compares two sorted listings, one page of each at a time.

/// The rows of a listing that are read at once.
pub(super) const PAGE: usize = 2_000;
/// A block has up to about 100 kB, and most have a few.
pub(super) const BLOCKS_AT_ONCE: usize = 128;

pub(super) struct Difference<T, K> {
    pub put: Vec<T>,
    pub remove: Vec<K>,
    /// The last key that was compared, unless both listings have ended.
    pub through: Option<K>,
}

impl<T: PartialEq, K: Ord + Copy> Difference<T, K> {
    /// Both pages start after the same key.
    pub fn of(wanted: Vec<T>, held: Vec<T>, key: impl Fn(&T) -> K) -> Self {
        Self::of_some(wanted, held, key, |_| true)
    }

    /// Like [`Self::of`], but treats a wanted row for which `counts` is false as absent.
    pub fn of_some(
        mut wanted: Vec<T>,
        mut held: Vec<T>,
        key: impl Fn(&T) -> K,
        counts: impl Fn(&T) -> bool,
    ) -> Self {
        let full_to = |page: &[T]| page.last().filter(|_| page.len() == PAGE).map(&key);
        let through = full_to(&wanted).into_iter().chain(full_to(&held)).min();
        let is_compared = |row: &T| through.is_none_or(|last| key(row) <= last);
        wanted.retain(|row| is_compared(row) && counts(row));
        held.retain(is_compared);

        let remove = held.iter().map(&key);
        let remove = remove.filter(|k| wanted.binary_search_by_key(k, &key).is_err()).collect();
        wanted.retain(|row| {
            !held.binary_search_by_key(&key(row), &key).is_ok_and(|index| held[index] == *row)
        });
        Self { put: wanted, remove, through }
    }
}
