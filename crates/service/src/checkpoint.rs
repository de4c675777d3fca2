//! What background work keeps across a restart: a format's number, and then JSON.

use hopwell_core::ports::{Directory, StoreResult};
use serde::{Serialize, de::DeserializeOwned};

const FORMAT: u8 = 1;

/// Without a readable one, the work starts afresh.
pub(crate) async fn load<T: DeserializeOwned + Default>(
    store: &dyn Directory,
    name: &str,
) -> StoreResult<T> {
    let stored = store.checkpoint(name).await?.unwrap_or_default();
    let json = stored.strip_prefix(&[FORMAT]).unwrap_or_default();
    Ok(serde_json::from_slice(json).unwrap_or_default())
}

pub(crate) async fn save(
    store: &dyn Directory,
    name: &str,
    value: &impl Serialize,
) -> StoreResult<()> {
    let bytes = [vec![FORMAT], serde_json::to_vec(value).unwrap_or_default()].concat();
    store.save_checkpoint(name, bytes).await
}
