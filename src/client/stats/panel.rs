//! Labelled counts, each with its share of the whole.

use console::{Alignment, measure_text_width, pad_str, truncate_str};

use crate::output::printable;

const MIN_WIDTH: usize = 38;
const MAX_WIDTH: usize = 56;
const GUTTER: &str = "    ";
/// The ends of bars, by eighths.
const BAR_ENDS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

pub(super) struct Panel {
    heading: String,
    pub rows: Vec<(String, u64)>,
    whole: u64,
}

/// Lays the panels out in rows, with as many in each row as fit.
pub(super) fn side_by_side(panels: &[Panel], width: usize) -> impl Iterator<Item = Vec<String>> {
    let across = ((width + GUTTER.len()) / (MIN_WIDTH + GUTTER.len())).max(1);
    let each = ((width + GUTTER.len()) / across - GUTTER.len()).min(MAX_WIDTH);
    panels.chunks(across).map(move |panels| {
        let drawn: Vec<_> = panels.iter().map(|panel| panel.with_bars(each)).collect();
        let height = drawn.iter().map(Vec::len).max().unwrap_or(0);
        let line = |row: usize| {
            let cells = drawn.iter().map(|lines| lines.get(row).map_or("", String::as_str));
            cells.map(|cell| fitted(cell, each)).collect::<Vec<_>>().join(GUTTER)
        };
        (0..height).map(line).collect()
    })
}

impl Panel {
    pub fn new(heading: &str, rows: impl Iterator<Item = (String, u64)>, whole: u64) -> Self {
        let rows = rows.map(|(label, count)| (printable(&label), count)).collect();
        Self { heading: heading.to_uppercase(), rows, whole: whole.max(1) }
    }

    pub fn plain(&self) -> Vec<String> {
        let widest = self.rows.iter().map(|(label, _)| measure_text_width(label)).max();
        self.lines(|label, count| {
            format!("{}  {}", fitted(label, widest.unwrap_or(0)), self.figures(count))
        })
    }

    fn with_bars(&self, width: usize) -> Vec<String> {
        let room = width.saturating_sub(self.figures(0).len() + 2);
        let bar_width = room / 4;
        self.lines(|label, count| {
            let eighths = (8.0 * bar_width as f64 * self.share(count)).ceil() as usize;
            let bar = "█".repeat(eighths / 8) + BAR_ENDS[eighths % 8];
            format!("{} {} {bar}", fitted(label, room - bar_width), self.figures(count))
        })
    }

    fn lines(&self, line: impl Fn(&str, u64) -> String) -> Vec<String> {
        let rows = self.rows.iter().map(|(label, count)| line(label, *count));
        [self.heading.clone()].into_iter().chain(rows).collect()
    }

    fn figures(&self, count: u64) -> String {
        let digits = self.whole.to_string().len();
        format!("{count:>digits$} {:>3.0}%", 100.0 * self.share(count))
    }

    fn share(&self, count: u64) -> f64 {
        (count as f64 / self.whole as f64).min(1.0)
    }
}

fn fitted(text: &str, width: usize) -> String {
    pad_str(&truncate_str(text, width, "…"), width, Alignment::Left, None).into_owned()
}
