//! Editing or deleting many links, each in its own way and with a result of its own.

use std::collections::HashSet;

use futures_util::future::join_all;
use hopwell_core::{InvalidValue, LinkKey, Patch};

use super::{LinkView, Links, Precondition};
use crate::{Error, Result, accounts::Caller};

/// Each change holds several copies of its link in memory, and a link can be large.
const CHANGED_AT_ONCE: usize = 16;
/// A small edit can return a large link.
const MAX_BYTES_RETURNED: usize = 16 << 20;

impl Links {
    /// Returns each item's result, in order. An item that is already an error is passed through.
    pub async fn edit_batch(
        &self,
        caller: &Caller,
        items: &[Result<(LinkKey, Patch)>],
    ) -> Result<Vec<Result<LinkView>>> {
        let edit = async |(key, patch): (LinkKey, Patch)| {
            self.edit(caller, &key, &patch, &Precondition::AnyVersion).await
        };
        let items = items.to_vec();
        self.in_turns(caller, items, edit, |view| view.link.settings.bytes()).await
    }

    pub async fn delete_batch(
        &self,
        caller: &Caller,
        items: Vec<Result<LinkKey>>,
        to_bin: bool,
    ) -> Result<Vec<Result<LinkKey>>> {
        let delete = async |(key, ()): (LinkKey, ())| {
            match to_bin {
                true => self.move_to_bin(caller, &key, &Precondition::AnyVersion).await?,
                false => self.delete(caller, &key, &Precondition::AnyVersion).await?,
            }
            Ok(key)
        };
        let items = items.into_iter().map(|key| Ok((key?, ()))).collect();
        self.in_turns(caller, items, delete, |_| 0).await
    }

    async fn in_turns<T, U, F: Future<Output = Result<U>>>(
        &self,
        caller: &Caller,
        items: Vec<Result<(LinkKey, T)>>,
        change: impl Fn((LinkKey, T)) -> F,
        bytes_of: fn(&U) -> usize,
    ) -> Result<Vec<Result<U>>> {
        drop(self.accounts.begin_write(caller).await?);
        let (mut items, mut results, mut bytes) = (items.into_iter().peekable(), Vec::new(), 0);
        while items.peek().is_some() && bytes < MAX_BYTES_RETURNED {
            // Two changes of one link go in separate turns, so that they apply in order.
            let (mut turn, mut keys) = (Vec::new(), HashSet::new());
            while turn.len() < CHANGED_AT_ONCE
                && let Some(item) = items
                    .next_if(|item| item.as_ref().map_or(true, |it| keys.insert(it.0.folded())))
            {
                let changed = item.map(&change);
                turn.push(async { changed?.await });
            }
            let done = join_all(turn).await;
            bytes += done.iter().flatten().map(bytes_of).sum::<usize>();
            results.extend(done);
        }
        let too_large = "This item was not tried, because the answer is full. Send it again.";
        results.extend(items.map(|_| Err(Error::Value(InvalidValue::new(too_large)))));
        Ok(results)
    }
}
