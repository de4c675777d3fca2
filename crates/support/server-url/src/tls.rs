//! The TLS options of a server URL. When they are used, the server's certificate is always
//! verified.

use std::{fs, sync::Arc};

use hopwell_core::InvalidValue;
use rustls::{
    ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier,
    client::WantsClientCert,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::{
    Address, Check,
    verifier::{Verifier, public_key},
};

/// The contents of the PEM files that were named.
#[derive(Clone, Default)]
pub struct Tls {
    /// The trusted CA certificates. `None` trusts the system's.
    pub authorities: Option<String>,
    /// The client's certificate and its key.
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
        self.client_config_checking(Check::IssuerAndName)
    }

    /// Like `client_config`, for a protocol that also has weaker modes, such as PostgreSQL's
    /// `sslmode`.
    pub fn client_config_checking(&self, check: Check) -> Result<ClientConfig, InvalidValue> {
        if self.authorities.is_none() && check == Check::IssuerAndName {
            return self.with_identity(builder()?.with_platform_verifier().map_err(unusable)?);
        }
        let trusted = self.authorities.as_deref().map(certificates).transpose()?;
        let verifier = Verifier::new(trusted.unwrap_or_default(), check).map_err(unusable)?;
        self.with_identity(
            builder()?.dangerous().with_custom_certificate_verifier(Arc::new(verifier)),
        )
    }

    /// Returns the trusted CA certificates, if any were named.
    pub fn roots(&self) -> Result<Option<RootCertStore>, InvalidValue> {
        let Some(pem) = &self.authorities else { return Ok(None) };
        let mut roots = RootCertStore::empty();
        certificates(pem)?.into_iter().try_for_each(|root| roots.add(root)).map_err(unusable)?;
        Ok(Some(roots))
    }

    fn with_identity(
        &self,
        builder: ConfigBuilder<ClientConfig, WantsClientCert>,
    ) -> Result<ClientConfig, InvalidValue> {
        let Some((chain, key)) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes());
        let key = key.map_err(|_| InvalidValue::new("the key's file holds no PEM key"))?;
        let key = aws_lc_rs::sign::any_supported_type(&key).map_err(unusable)?;
        let chain = certificates(chain)?;
        // Check the key here, because rustls's own check rejects X.509 version 1 certificates.
        if key.public_key() != chain.first().map(public_key).transpose().map_err(unusable)? {
            return Err(InvalidValue::new("the client's key does not belong to its certificate"));
        }
        let identity = SingleCertAndKey::from(CertifiedKey::new(chain, key));
        Ok(builder.with_client_cert_resolver(Arc::new(identity)))
    }
}

impl Address {
    /// Takes the [TLS options](Tls::OPTIONS). TLS is on if any is given, or if `by_scheme` is set.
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

fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, InvalidValue> {
    let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
    builder.with_safe_default_protocol_versions().map_err(unusable)
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, InvalidValue> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    let found = found.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| InvalidValue::new("a certificate's file holds no PEM certificate"))
}

fn unusable(error: rustls::Error) -> InvalidValue {
    InvalidValue(format!("TLS cannot be set up: {error}"))
}
