//! Progress bars. They go to standard error, and only if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn of_bytes(label: &'static str, total: Option<u64>) -> ProgressBar {
    let bar = match total {
        Some(total) => ProgressBar::new(total).with_style(style("{msg} {wide_bar} {bytes}")),
        None => ProgressBar::no_length().with_style(style("{msg} {spinner} {bytes}")),
    };
    bar.with_message(label).with_finish(ProgressFinish::AndClear)
}

/// Shows the import's progress. `rows` is `None` until the server has scanned the file.
pub fn show_rows(bar: &ProgressBar, done: Option<u64>, rows: Option<u64>) {
    let Some((done, rows)) = done.zip(rows) else {
        bar.set_style(style("Looking through the file {spinner}"));
        return bar.tick();
    };
    if bar.length() != Some(rows) {
        bar.set_style(style("Importing {wide_bar} {human_pos} of {human_len} rows, {eta} left"));
        bar.reset();
        bar.set_length(rows);
    }
    bar.set_position(done);
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are literals")
}
