//! The tags that somebody uses.

use hopwell_core::{TagUse, Tags};

use super::Links;
use crate::{Result, accounts::Caller};

/// A tag with this many links may have more.
pub const MAX_LINKS_COUNTED: usize = 1_000;

impl Links {
    /// The caller's, in alphabetical order, from after a name.
    pub async fn tags(&self, caller: &Caller, after: &str, limit: usize) -> Result<Vec<TagUse>> {
        let (owner, after) = (Some(caller.user), Tags::fold(after));
        Ok(self.store.tags(owner, &after, limit, MAX_LINKS_COUNTED).await?)
    }
}
