//! A copy's progress on standard error: a bar on a terminal, and otherwise a line now and then.

use std::{
    io::{self, Write},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use hopwell_transfer::{Progress, Stage};
use indicatif::{ProgressBar, ProgressStyle};

const LINE_INTERVAL: Duration = Duration::from_secs(10);
const WITH_TOTAL: &str = "{msg} {wide_bar} {human_pos} of about {human_len}, {eta} left";
const WITHOUT_TOTAL: &str = "{msg} {spinner} {human_pos}";

pub struct ProgressDisplay {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl ProgressDisplay {
    pub fn new() -> Self {
        Self { bar: ProgressBar::no_length(), last_line: Mutex::new(Instant::now()) }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// Prints a line and ignores errors, because a closed terminal must not end a run that has
    /// paused writes.
    fn say(&self, line: &str) {
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{line}"));
    }
}

impl Progress for ProgressDisplay {
    fn begin(&self, stage: Stage, total: Option<u64>) {
        let label = match stage {
            Stage::Links => "Copying the links",
            Stage::IdempotencyRecords => "Copying the idempotency records",
            Stage::Directory => "Copying the directory",
            Stage::Clicks => "Copying the links' clicks",
            Stage::CatchingUp => "Catching up",
            Stage::Verifying => "Verifying the links",
            Stage::VerifyingClicks => "Verifying the clicks",
            Stage::ClicksFrozen => {
                return self.say(
                    "New clicks now wait in the server's spool. If this command is killed, they \
                     do so until it is run again.",
                );
            }
            Stage::Paused => {
                return self.say(
                    "Writes are paused for the last pass. If this command is killed in it, they \
                     resume within 15 seconds.",
                );
            }
        };
        if self.bar.is_hidden() && self.bar.message() != label {
            self.say(label);
        }
        let template = if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
        let style = ProgressStyle::with_template(template).expect("the templates are literals");
        self.bar.set_style(style);
        self.bar.set_message(label);
        self.bar.reset();
        match total {
            Some(total) => self.bar.set_length(total),
            None => self.bar.unset_length(),
        }
    }

    fn set_done(&self, done: u64) {
        let is_first = self.bar.position() == 0;
        self.bar.set_position(done);
        if is_first {
            // A resumed copy starts with a jump, which must not count towards the estimated speed.
            self.bar.reset_eta();
        }
        let mut last_line = self.last_line.lock().unwrap_or_else(PoisonError::into_inner);
        if self.bar.is_hidden() && last_line.elapsed() >= LINE_INTERVAL {
            *last_line = Instant::now();
            let total = self.bar.length().map(|total| format!(" of about {total}"));
            self.say(&format!("{}: {done}{}", self.bar.message(), total.unwrap_or_default()));
        }
    }
}
