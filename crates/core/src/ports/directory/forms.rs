use async_trait::async_trait;
use jiff::Timestamp;

use crate::ports::{StoreResult, Write};

/// Remembers the dashboard's forms, so that a form which is sent twice is carried out once,
/// whichever nodes get it.
#[async_trait]
pub trait SentForms: Send + Sync {
    /// Adds a form with no content, and keeps the sender's `max - 1` other forms that were sent last.
    /// Conflicts if the id is known.
    async fn claim_form(
        &self,
        id: FormId,
        sender: [u8; 16],
        now: Timestamp,
        max: usize,
    ) -> StoreResult<Write>;

    async fn sent_form(&self, id: FormId) -> StoreResult<Option<SentForm>>;

    /// Does nothing if the form is missing.
    async fn set_form_content(&self, id: FormId, content: FormContent) -> StoreResult<()>;

    async fn remove_form(&self, id: FormId) -> StoreResult<()>;

    /// Empties the contents that expire at or before `now`, and removes the forms that were sent at
    /// or before `cutoff`.
    async fn sweep_forms(&self, now: Timestamp, cutoff: Timestamp) -> StoreResult<()>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FormId(pub [u8; 32]);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SentForm {
    /// In whole microseconds.
    pub sent_at: Timestamp,
    /// `None` while the form is being carried out.
    pub content: Option<FormContent>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FormContent {
    /// Encrypted with a key that is not stored.
    pub bytes: Vec<u8>,
    /// In whole microseconds.
    pub expires_at: Timestamp,
}
