//! The pages that Google has flagged in existing links.
//!
//! A new link normally works even if Google cannot be asked about it. A link to one of these pages
//! is held instead, or a phisher could replace a quarantined link while the quota is used up.

use std::collections::HashSet;

use hopwell_core::{Canonical, Link, LinkSettings};
use parking_lot::RwLock;

use crate::Context;

/// Hashes of a host and a path. The query is left out, since it is the easiest part to vary.
#[derive(Default)]
pub(crate) struct FlaggedPages(RwLock<HashSet<u64>>);

impl FlaggedPages {
    pub fn replace<'a>(&self, context: &Context, links: impl Iterator<Item = &'a Link>) {
        let pages = links.flat_map(|link| hashes(context, &link.settings)).collect();
        *self.0.write() = pages;
    }

    pub fn covers(&self, context: &Context, settings: &LinkSettings) -> bool {
        let pages = self.0.read();
        !pages.is_empty() && hashes(context, settings).any(|hash| pages.contains(&hash))
    }
}

fn hashes(context: &Context, settings: &LinkSettings) -> impl Iterator<Item = u64> {
    let pages = settings.destinations().filter_map(Canonical::of);
    pages.map(|page| context.hash(&format!("{}{}", page.host.as_str(), page.path)))
}
