//! Reserves the external ids of imported links.

use futures_util::future::try_join_all;
use hopwell_core::ports::{Reservation, StoreResult, Write};

use super::batch::{Draft, ImportRun};
use crate::links::{
    edit::{MAX_ATTEMPTS, too_many_conflicts},
    external::{ExternalId, Holder},
    read::READS_AT_ONCE,
};

impl ImportRun<'_> {
    /// A link whose external id stands for another link arrives without it.
    pub(super) async fn reserve_external_ids(&self, drafts: &mut [Draft]) -> StoreResult<()> {
        let has_one = |draft: &&mut Draft| draft.1.settings.extra.external_id.is_some();
        for some in Vec::from_iter(drafts.iter_mut().filter(has_one)).chunks_mut(READS_AT_ONCE) {
            let reserving = some.iter_mut().map(|draft| self.reserve_external_id(draft));
            try_join_all(Vec::from_iter(reserving)).await?;
        }
        Ok(())
    }

    async fn reserve_external_id(&self, (row, link): &mut Draft) -> StoreResult<()> {
        let Some((id, owner)) = link.settings.extra.external_id.clone().zip(link.owner) else {
            return Ok(());
        };
        let external = ExternalId { store: &*self.importer.store, owner, id: &id, now: self.now() };
        for _ in 0..MAX_ATTEMPTS {
            let held = match external.holder().await? {
                Holder::Link(holder) => Reservation { key: holder.key, id: holder.id },
                Holder::Reserved(reserved, _) => reserved,
                Holder::Nobody(earlier) => {
                    let own = Reservation { key: link.key.clone(), id: link.id };
                    match external.reserve(own, link.origin, earlier).await? {
                        Write::Applied => return Ok(()),
                        Write::Conflict => continue,
                    }
                }
            };
            if held.key == link.key {
                // This completes an import that broke off.
                link.id = held.id;
            } else {
                link.settings.extra.external_id = None;
                let warning = "Its external id stands for another link, so it arrives without one.";
                row.warnings.push(warning.into());
            }
            return Ok(());
        }
        Err(too_many_conflicts())
    }
}
