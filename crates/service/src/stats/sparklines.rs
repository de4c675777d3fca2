use hopwell_core::tally::{MINUTES_PER_DAY, RecentDays, minute};

use super::StatsService;
use crate::{
    Result,
    accounts::{Action, Caller},
    links::LinkView,
};

impl StatsService {
    /// Returns each link's daily clicks by people for the last 30 days in UTC, or `None` while
    /// analytics is down, so that links can still be managed.
    pub async fn sparklines(
        &self,
        caller: &Caller,
        links: &[LinkView],
    ) -> Result<Option<Vec<RecentDays>>> {
        links.iter().try_for_each(|view| caller.may(Action::View, view.link.owner))?;
        let ids: Vec<_> = links.iter().map(|view| view.link.id).collect();
        let (cutoff, now) = (self.cutoff(), self.context.now());
        let kept = (minute(now).saturating_sub(cutoff) / MINUTES_PER_DAY + 1) as usize;
        let mut lines = self.analytics.recent_days(&ids, now).await.ok();
        for line in lines.iter_mut().flatten() {
            line.iter_mut().rev().skip(kept).for_each(|people| *people = 0);
        }
        Ok(lines)
    }
}
