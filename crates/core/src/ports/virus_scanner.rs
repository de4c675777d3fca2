use async_trait::async_trait;

use super::SourceError;

/// A daemon that looks for malware in a stream of bytes. The caller sets the deadlines, by dropping
/// the futures.
#[async_trait]
pub trait VirusScanner: Send + Sync {
    async fn begin(&self) -> Result<Box<dyn VirusScan>, SourceError>;
}

#[async_trait]
pub trait VirusScan: Send {
    /// Returns `false` once the daemon takes no more. [`Self::finish`] then says why.
    async fn write(&mut self, bytes: &[u8]) -> bool;

    async fn finish(self: Box<Self>) -> Result<ScanResult, SourceError>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ScanResult {
    Clean,
    /// Holds the signature's name.
    Found(String),
    /// The content is over the daemon's limit, and was not scanned.
    TooLarge,
}
