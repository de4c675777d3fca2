//! Cuts a period into whole days, whole quarter hours, and the minutes that are left at its ends.

use std::ops::Range;

use hopwell_core::tally::{MINUTES_PER_DAY, Minute};

/// Every time zone's hours and days begin on a multiple of this.
pub(crate) const QUARTER: Minute = 15;

/// Each range lies within the one before, or is empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Spans {
    pub whole: Range<Minute>,
    pub quarters: Range<Minute>,
    pub days: Range<Minute>,
}

impl Spans {
    /// Chooses the spans so that no day or quarter hour contains an edge.
    pub fn between(edges: &[Minute]) -> Self {
        let whole = edges[0]..edges[edges.len() - 1];
        let inner = || edges.iter().filter(|&&edge| whole.start < edge && edge < whole.end);
        let of_length = |span: Minute| {
            let (start, end) = (whole.start.div_ceil(span), whole.end / span);
            let fits = start < end && inner().all(|edge| edge % span == 0);
            if fits { start * span..end * span } else { 0..0 }
        };
        Self { quarters: of_length(QUARTER), days: of_length(MINUTES_PER_DAY), whole }
    }

    pub fn by_the_minute(whole: Range<Minute>) -> Self {
        Self { whole, quarters: 0..0, days: 0..0 }
    }
}

#[cfg(test)]
mod tests;
