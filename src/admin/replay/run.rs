use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hopwell_clickhouse::ClickHouse;
use hopwell_service::replay::{self, Replayed};
use jiff::civil::Date;

use super::Replay;
use crate::{
    admin::copy::run::open_source, backends, clock::SystemClock, output, settings::Settings,
};

impl Replay {
    pub async fn run(self, settings: &Settings) -> Result<()> {
        let range = self.from.unwrap_or(Date::MIN)..=self.to.unwrap_or(Date::MAX);
        ensure!(!range.is_empty(), "--to is before --from");
        let archive = backends::clicks::open_archive(settings)?;
        let _lock = open_source(settings).await?;
        let replay = replay::Replay {
            archive: archive.context("set archive, as on the workers")?,
            links: backends::open_links(settings).await?,
            analytics: backends::clicks::open_analytics(settings).await?,
            bus: backends::clicks::open_bus(settings),
            click_retention: settings.click_retention,
            clock: Arc::new(SystemClock),
        };
        let days = replay.days(range).await?;
        let location = settings.archive.as_ref().map(ToString::to_string).unwrap_or_default();
        let first = days.first().with_context(|| {
            format!("{location} has no clicks of those days, or they are past click_retention")
        })?;
        if let Some(url) = &settings.analytics {
            ClickHouse::new(url).note_replay(replay::midnight(*first)?).await?;
        }
        let say = |when: &str, Replayed { added, present, of_deleted_links }| {
            output::line(format!(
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
