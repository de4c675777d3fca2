//! Keeps an import's codes out of the paths that another workspace's go-link takes.

use std::mem::take;

use hopwell_core::ports::StoreResult;

use super::batch::Draft;
use crate::links::go_links::GoLinksOfOthers;

pub(super) async fn links_outside(
    others: &mut GoLinksOfOthers<'_>,
    drafts: Vec<Draft>,
    problems: &mut Vec<(u64, String)>,
) -> StoreResult<Vec<Draft>> {
    let mut kept = Vec::with_capacity(drafts.len());
    for (mut row, mut link) in drafts {
        if let Some(refusal) = others.refusal(&link.key).await? {
            problems.push((row.number, refusal.to_string()));
            continue;
        }
        for alias in take(&mut link.settings.extra.aliases) {
            match others.refusal(&link.key.with_code(alias.clone())).await? {
                Some(_) => row.warnings.push(format!("Its further alias `{alias}` is taken.")),
                None => link.settings.extra.aliases.push(alias),
            }
        }
        kept.push((row, link));
    }
    Ok(kept)
}
