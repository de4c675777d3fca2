//! `hopwell admin replay`.

use anyhow::Result;
use clap::Args;
use jiff::civil::Date;

use crate::{backends, settings::Settings};

#[derive(Args)]
pub(super) struct Replay {
    /// The first day, in UTC, such as 2027-01-31; by default the archive's first
    #[arg(long, value_name = "DAY")]
    from: Option<Date>,
    /// The last day; by default the archive's last
    #[arg(long, value_name = "DAY")]
    to: Option<Date>,
}

#[cfg(not(feature = "cluster"))]
impl Replay {
    pub async fn run(self, _: &Settings) -> Result<()> {
        anyhow::bail!(backends::NEEDS_CLUSTER)
    }
}

#[cfg(feature = "cluster")]
impl Replay {
    pub async fn run(self, settings: &Settings) -> Result<()> {
        use anyhow::{Context, ensure};
        use hopwell_service::replay::{self, Replayed};

        let range = self.from.unwrap_or(Date::MIN)..=self.to.unwrap_or(Date::MAX);
        ensure!(!range.is_empty(), "--to is before --from");
        let archive = backends::clicks::open_archive(settings)?;
        let replay = replay::Replay {
            archive: archive.context("set archive, as on the workers")?,
            links: backends::open_links(settings).await?,
            analytics: backends::clicks::open_analytics(settings).await?,
            bus: backends::clicks::open_bus(settings),
            click_retention: settings.click_retention,
            clock: std::sync::Arc::new(crate::clock::SystemClock),
        };
        let days = replay.days(range).await?;
        ensure!(
            !days.is_empty(),
            "the archive has no clicks of those days, within click_retention"
        );
        let say = |when: &str, Replayed { added, present, of_deleted_links }| {
            crate::output::line(format!(
                "{when}: added {added} clicks; {present} were there already, and \
                 {of_deleted_links} are of deleted links."
            ))
        };
        let mut in_all = Replayed::default();
        for day in days {
            let failure = || format!("stopped at {day}; run this again with --from {day}");
            let replayed = replay.day(day).await.with_context(failure)?;
            say(&day.to_string(), replayed)?;
            in_all += replayed;
        }
        Ok(say("In all", in_all)?)
    }
}
