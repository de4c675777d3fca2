//! Draws a time series as a column chart.

const HEIGHT: u64 = 8;
const MAX_COLUMN_WIDTH: usize = 6;
/// The tops of columns, by eighths.
const TOPS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

/// Draws the chart. If there are more buckets than fit, each column sums several.
pub(super) fn lines(series: &[(String, u64)], interval: &str, width: usize) -> Vec<String> {
    let (Some((first, _)), Some((last, _))) = (series.first(), series.last()) else {
        return Vec::new();
    };
    let sum = |buckets: &[(String, u64)]| buckets.iter().map(|(_, clicks)| clicks).sum::<u64>();
    let room = width.saturating_sub(sum(series).to_string().len() + " |".len()).max(1);
    let merged = series.len().div_ceil(room);
    let columns: Vec<_> = series.chunks(merged).map(sum).collect();
    let step = (room / columns.len()).min(MAX_COLUMN_WIDTH);
    let peak = columns.iter().copied().max().unwrap_or(0).max(1);
    let digits = peak.to_string().len();

    let unit = if merged == 1 { interval.to_owned() } else { format!("{merged} {interval}s") };
    let mut lines = vec![format!("CLICKS PER {}", unit.to_uppercase())];
    for row in (0..HEIGHT).rev() {
        let cell = |clicks: &u64| {
            // Rounding up keeps a single click visible.
            let eighths = (clicks * HEIGHT * 8).div_ceil(peak).saturating_sub(row * 8).min(8);
            format!("{:step$}", TOPS[eighths as usize].repeat((step - 1).max(1)))
        };
        let axis =
            if row == HEIGHT - 1 { format!("{peak} ┤") } else { format!("{:digits$} │", "") };
        lines.push(axis + &columns.iter().map(cell).collect::<String>());
    }
    let span = step * columns.len();
    lines.push(format!("{:>digits$} └{}", 0, "─".repeat(span)));
    let rest = span.saturating_sub(first.len());
    let last = if rest > last.len() { last } else { "" };
    lines.push(format!("{:digits$}  {first}{last:>rest$}", ""));
    lines
}
