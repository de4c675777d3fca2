//! One action on many links.

use futures_util::{StreamExt, stream};
use hopwell_core::{InvalidValue, Link, LinkKey};

use super::{Links, Precondition};
use crate::{Result, accounts::Caller};

const MOST_LINKS: usize = 100;
/// A change holds several copies of its link, which can be large.
const CHANGED_AT_ONCE: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BulkAction {
    Pause,
    Resume,
    AddTags(Vec<String>),
    RemoveTags(Vec<String>),
    Delete,
}

impl Links {
    /// Gives each link's outcome, in order. One that is refused does not stop the others.
    pub async fn apply_to_all(
        &self,
        caller: &Caller,
        keys: &[LinkKey],
        action: &BulkAction,
    ) -> Result<Vec<Result<()>>> {
        if keys.len() > MOST_LINKS {
            return Err(InvalidValue(format!("Choose at most {MOST_LINKS} links at once.")).into());
        }
        let changes: Vec<_> = keys.iter().map(|key| self.apply(caller, key, action)).collect();
        Ok(stream::iter(changes).buffered(CHANGED_AT_ONCE).collect().await)
    }

    async fn apply(&self, caller: &Caller, key: &LinkKey, action: &BulkAction) -> Result<()> {
        if *action == BulkAction::Delete {
            return self.delete(caller, key, &Precondition::AnyVersion).await;
        }
        let revise = async |old: Link| {
            let mut settings = old.settings.clone();
            match action {
                BulkAction::AddTags(tags) => settings.tags = settings.tags.with(tags)?,
                BulkAction::RemoveTags(tags) => settings.tags = settings.tags.without(tags),
                _ => settings.paused = *action == BulkAction::Pause,
            }
            self.take_edit_tokens(caller, &old.settings, &settings).await?;
            Ok(self.revise(caller, old, |link| link.settings = settings).await?)
        };
        self.change(caller, key, &Precondition::AnyVersion, revise).await.map(drop)
    }
}
