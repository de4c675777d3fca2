//! Copies only the clicks, to ClickHouse. This never pauses writes, so it has no last pass.

use anyhow::{Context, Result};
use hopwell_clickhouse::{ClickHouse, ClickHouseUrl, Copied};
use hopwell_transfer::{Progress, Stage};

use super::display::ProgressDisplay;
use crate::{backends, output, settings::Settings};

pub async fn copy(to: &ClickHouseUrl, settings: &Settings) -> Result<()> {
    let source = backends::clicks::open_source(settings).await?;
    let (link_store, display) = (backends::open_links(settings).await?, ProgressDisplay::new());
    display.begin(Stage::Clicks, None);
    let target = ClickHouse::new(to);
    let copied =
        target.copy_from(&*source, &*link_store, |so_far| display.set_done(so_far.links)).await;
    display.clear();
    let Copied { links, clicks } = copied.with_context(|| format!("cannot copy to {to}"))?;
    output::line(format!(
        "Compared {links} links, and added and verified {clicks} clicks in {to}."
    ))?;
    if settings.analytics.is_none() {
        output::line(
            "The source goes on counting. Now:\n\
             1. Set analytics (HOPWELL_ANALYTICS) to the URL that you gave, and restart all servers \
             and workers.\n\
             2. Run this again, for the clicks that came in between.",
        )?;
    }
    Ok(())
}
