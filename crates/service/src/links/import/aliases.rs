//! Imports the further aliases that a Hopwell export lists for a link.

use std::mem::take;

use super::batch::{Draft, ImportRun};
use crate::{Result, links::aliases::Claims};

impl ImportRun<'_> {
    /// Takes the names of the links that are about to be created, and drops those that are another's.
    /// Returns how many it took.
    pub(super) async fn claim_aliases(&self, drafts: &mut [Draft]) -> Result<u64> {
        let (store, writer) = (&*self.importer.store, &self.importer.writer);
        let writer = Some(writer).filter(|_| !self.is_dry_run);
        let claims = Claims { store, resolver: &self.importer.resolver, writer };
        let mut claimed = 0;
        for (row, link) in drafts {
            let wanted = take(&mut link.settings.extra.aliases);
            if wanted.is_empty() {
                continue;
            }
            if row.keys.is_some() {
                row.warnings.push("A row without a code cannot have further aliases.".into());
            } else if store.get(&link.key).await?.is_none_or(|old| *old.key() != link.key) {
                for alias in wanted {
                    match claims.claim(&link.key, &alias).await? {
                        Some(code) if link.settings.extra.aliases.contains(&code) => {}
                        Some(code) => link.settings.extra.aliases.push(code),
                        None => row.warnings.push(format!("Its further alias `{alias}` is taken.")),
                    }
                }
                claimed += link.settings.extra.aliases.len() as u64;
            }
        }
        Ok(claimed)
    }
}
