//! `hopwell admin replay`.

#[cfg(feature = "cluster")]
mod run;

use clap::Args;
use jiff::civil::Date;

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
    pub async fn run(self, _: &crate::settings::Settings) -> anyhow::Result<()> {
        anyhow::bail!(crate::backends::NEEDS_CLUSTER)
    }
}
