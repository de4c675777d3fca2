//! Medians, and how they stand against a target.

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

/// Returns the minimum, the median and the maximum.
pub fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[0], values[last / 2].midpoint(values[last.div_ceil(2)]), values[last]]
}

impl Target {
    pub fn verdict(&self, value: f64) -> String {
        let (bound, limit, is_met) = match *self {
            Self::AtMost(limit) => ("at most", limit, value <= limit),
            Self::AtLeast(limit) => ("at least", limit, value >= limit),
            Self::None => return String::new(),
        };
        format!("{bound} {limit}: {}", if is_met { "met" } else { "MISSED" })
    }
}
