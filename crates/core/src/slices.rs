//! Cuts a background thread's work into short slices, so that redirects on its core need not wait.
//!
//! Linux lets a thread finish its turn, which is up to 4 ms, before it runs one that has just woken
//! up. A lower priority would avoid that, but would starve the thread on a busy core.

use std::{
    cell::Cell,
    thread,
    time::{Duration, Instant},
};

const SLICE: Duration = Duration::from_micros(100);
/// How far the work may fall behind a fifth of the core before it takes longer slices.
const MAX_SHORTFALL: Duration = Duration::from_millis(50);

thread_local! {
    /// This is `None` outside [`in_slices`].
    static SLICE_ENDS: Cell<Option<Instant>> = const { Cell::new(None) };
    static SHORTFALL: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Runs work that calls [`give_way`] often.
pub fn in_slices<T>(work: impl FnOnce() -> T) -> T {
    let outer = SLICE_ENDS.replace(Some(Instant::now() + SLICE));
    let outcome = work();
    SLICE_ENDS.set(outer);
    outcome
}

/// Lets other threads run if this one has used up its slice. It does nothing outside [`in_slices`].
pub fn give_way() {
    let Some(end) = SLICE_ENDS.get() else { return };
    let now = Instant::now();
    if now >= end {
        thread::yield_now();
        let back = Instant::now();
        SLICE_ENDS.set(Some(back + slice_after(back - now)));
    }
}

/// Slices stay short through a burst of redirects. If the core stays busy, a long wait earns a long
/// slice, so that the work gets a third of it.
fn slice_after(wait: Duration) -> Duration {
    let shortfall = (SHORTFALL.get() + wait / 4).saturating_sub(SLICE).min(2 * MAX_SHORTFALL);
    SHORTFALL.set(shortfall);
    if shortfall > MAX_SHORTFALL { SLICE.max(wait / 2) } else { SLICE }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_is_renewed_only_inside_sliced_work() {
        give_way();
        assert_eq!(SLICE_ENDS.get(), None);
        in_slices(|| {
            let first = SLICE_ENDS.get();
            in_slices(give_way);
            assert_eq!(SLICE_ENDS.get(), first);
            thread::sleep(SLICE);
            give_way();
            assert!(SLICE_ENDS.get() > first);
        });
        assert_eq!(SLICE_ENDS.get(), None);
    }

    #[test]
    fn slices_are_long_only_while_the_core_stays_busy() {
        let turn = Duration::from_millis(4);
        let slices = Vec::from_iter((0..1_000).map(|_| slice_after(turn)));
        assert_eq!(slices[..50], [SLICE; 50]);
        assert_eq!(slices[60..], [turn / 2; 940]);
        assert!((0..1_000).all(|_| slice_after(Duration::ZERO) == SLICE));
        assert_eq!(slice_after(turn), SLICE);
    }
}
