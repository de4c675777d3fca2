//! Where TLS certificates come from: an ACME server, or the operator's own files.
//!
//! This crate is internal: its interface may change in any release.

mod acme;
mod files;
mod x509;

pub use acme::Acme;
pub use files::PemFiles;
pub use x509::validity;
