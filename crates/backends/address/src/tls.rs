//! The options that turn TLS on. A server's certificate is always verified.

use std::{fs, sync::Arc};

use hopwell_core::InvalidValue;
use rustls::{
    ClientConfig, RootCertStore,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::Address;

/// The contents of the PEM files that were named.
#[derive(Clone, Default)]
pub struct Tls {
    /// `None` trusts the system's authorities.
    pub authorities: Option<String>,
    /// A certificate and its key.
    pub identity: Option<(String, String)>,
}

impl Tls {
    pub const OPTIONS: &str = "tls, tls_ca, tls_cert, tls_key";

    pub fn from_files(
        authorities: Option<String>,
        certificate: Option<String>,
        key: Option<String>,
    ) -> Result<Self, InvalidValue> {
        let read = |path: String| {
            fs::read_to_string(&path).map_err(|e| InvalidValue(format!("cannot read {path}: {e}")))
        };
        let identity = match (certificate, key) {
            (Some(certificate), Some(key)) => Some((read(certificate)?, read(key)?)),
            (None, None) => None,
            _ => return Err(InvalidValue::new("give a client's certificate and its key together")),
        };
        Ok(Self { authorities: authorities.map(read).transpose()?, identity })
    }

    pub fn client_config(&self) -> Result<ClientConfig, InvalidValue> {
        let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
        let builder = builder.with_safe_default_protocol_versions().map_err(unusable)?;
        let builder = match &self.authorities {
            None => builder.with_platform_verifier().map_err(unusable)?,
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                certificates(pem)?.into_iter().try_for_each(|c| roots.add(c)).map_err(unusable)?;
                builder.with_root_certificates(roots)
            }
        };
        let Some((chain, key)) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes());
        let key = key.map_err(|_| InvalidValue::new("the key's file holds no PEM key"))?;
        builder.with_client_auth_cert(certificates(chain)?, key).map_err(unusable)
    }
}

impl Address {
    /// Takes [those options](Tls::OPTIONS). Any of them turns TLS on, as `by_scheme` does.
    pub fn take_tls(&mut self, by_scheme: bool) -> Result<Option<Tls>, InvalidValue> {
        let files = ["tls_ca", "tls_cert", "tls_key"].map(|name| self.take_option(name));
        let is_implied = by_scheme || files.iter().any(Option::is_some);
        let [authorities, certificate, key] = files;
        match self.take_switch("tls")? {
            Some(false) if is_implied => Err(InvalidValue::new("it turns TLS both on and off")),
            switch if !switch.unwrap_or(is_implied) => Ok(None),
            _ => Tls::from_files(authorities, certificate, key).map(Some),
        }
    }
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, InvalidValue> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    let found = found.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| InvalidValue::new("a certificate's file holds no PEM certificate"))
}

fn unusable(error: rustls::Error) -> InvalidValue {
    InvalidValue(format!("TLS cannot be set up: {error}"))
}
