use std::{ops::Range, time::Duration};

use async_trait::async_trait;
use jiff::Timestamp;

use super::StoreResult;
use crate::certificate::{Certificate, OrderFailure, Proof, Validation};

/// An ACME server, such as Let's Encrypt's. Every call ends within a few minutes.
#[async_trait]
pub trait CertificateAuthority: Send + Sync {
    /// The address of its directory.
    fn name(&self) -> &str;

    /// The email address that an account is made with.
    fn contact(&self) -> Option<&str>;

    /// Makes an account, and returns its credentials.
    async fn register(&self) -> Result<Vec<u8>, OrderFailure>;

    async fn order(&self, account: &[u8], order: Order<'_>) -> Result<Certificate, OrderFailure>;

    /// Returns `None` if the authority publishes no renewal information (RFC 9773).
    async fn renewal_advice(
        &self,
        account: &[u8],
        certificate: &Certificate,
    ) -> Result<Option<RenewalAdvice>, OrderFailure>;
}

#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub host: &'a str,
    pub validation: Validation,
    pub replaces: Option<&'a Certificate>,
    pub proofs: &'a dyn ProofPublisher,
}

#[async_trait]
pub trait ProofPublisher: Send + Sync {
    /// Returns once every node can show the proof.
    async fn publish(&self, proof: Proof) -> StoreResult<()>;
}

pub struct RenewalAdvice {
    pub window: Range<Timestamp>,
    pub ask_again_after: Duration,
}

/// The operator's own certificate and key.
pub trait CertificateFiles: Send + Sync {
    /// Blocks while it reads. The error names the file and its fault.
    fn read(&self) -> Result<Certificate, String>;
}
