//! A certificate and a key in files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hopwell_core::{
    certificate::{Certificate, KeyPair},
    ports::CertificateFiles,
};

use crate::x509;

/// Both paths may name one file that holds the key and the chain.
pub struct PemFiles {
    pub chain: PathBuf,
    pub key: PathBuf,
}

impl CertificateFiles for PemFiles {
    fn read(&self) -> Result<Certificate, String> {
        let pair =
            KeyPair { chain: text("tls_cert", &self.chain)?, key: text("tls_key", &self.key)? };
        x509::checked(pair).map_err(|fault| {
            format!(
                "cannot use {} (tls_cert) with {} (tls_key): {fault}",
                self.chain.display(),
                self.key.display()
            )
        })
    }
}

fn text(setting: &str, path: &Path) -> Result<String, String> {
    let bytes = fs::read(path)
        .map_err(|error| format!("cannot read {} ({setting}): {error}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).replace('\u{feff}', ""))
}
