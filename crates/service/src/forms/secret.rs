//! The id and the encryption key that are derived from a form's content. Neither reveals the other.

use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey},
    digest::{Context, SHA256},
};
use hopwell_core::ports::FormId;

/// This type has no `Debug`, so that the secret cannot reach a log.
pub struct FormSecret([u8; 32]);

impl FormSecret {
    /// One of the parts must be too random to guess.
    pub fn of(parts: &[&[u8]]) -> Self {
        Self(hash(parts))
    }

    pub(super) fn id(&self) -> FormId {
        FormId(hash(&[b"id", &self.0]))
    }

    pub(super) fn seal(&self, mut content: Vec<u8>) -> Option<Vec<u8>> {
        let nonce = self.key()?.seal_in_place_append_tag(Aad::empty(), &mut content).ok()?;
        content.extend(nonce.as_ref());
        Some(content)
    }

    pub(super) fn open(&self, mut sealed: Vec<u8>) -> Option<Vec<u8>> {
        let (content, nonce) = sealed.split_last_chunk_mut::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        Some(self.key()?.open_in_place(nonce, Aad::empty(), content).ok()?.to_vec())
    }

    fn key(&self) -> Option<RandomizedNonceKey> {
        RandomizedNonceKey::new(&AES_256_GCM, &hash(&[b"key", &self.0])).ok()
    }
}

fn hash(parts: &[&[u8]]) -> [u8; 32] {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(&(part.len() as u64).to_le_bytes());
        context.update(part);
    }
    let mut hash = [0; 32];
    hash.copy_from_slice(context.finish().as_ref());
    hash
}
