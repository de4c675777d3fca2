//! Lists a user's tags.

use hopwell_core::{TagUse, Tags};

use super::Links;
use crate::{Result, accounts::Caller};

/// A tag's links are counted only up to this number.
pub const MAX_LINKS_COUNTED: usize = 1_000;

impl Links {
    /// Returns the caller's tags that follow `after`, in alphabetical order.
    pub async fn tags(&self, caller: &Caller, after: &str, limit: usize) -> Result<Vec<TagUse>> {
        let (owner, after) = (Some(caller.user), Tags::fold(after));
        Ok(self.store.tags(owner, &after, limit, MAX_LINKS_COUNTED).await?)
    }
}
