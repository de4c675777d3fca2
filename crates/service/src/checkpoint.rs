//! Saves the progress of background work across restarts, as a format byte followed by JSON.

use hopwell_core::ports::{Checkpoints, StoreResult};
use serde::{Serialize, de::DeserializeOwned};

const FORMAT: u8 = 1;

/// Returns the default if the checkpoint is missing or unreadable, so that the work starts again.
pub(crate) async fn load<T: DeserializeOwned + Default>(
    store: &dyn Checkpoints,
    name: &str,
) -> StoreResult<T> {
    let stored = store.checkpoint(name).await?.unwrap_or_default();
    let json = stored.strip_prefix(&[FORMAT]).unwrap_or_default();
    Ok(serde_json::from_slice(json).unwrap_or_default())
}

pub(crate) async fn save(
    store: &dyn Checkpoints,
    name: &str,
    value: &impl Serialize,
) -> StoreResult<()> {
    let bytes = [vec![FORMAT], serde_json::to_vec(value).unwrap_or_default()].concat();
    store.save_checkpoint(name, bytes).await
}
