//! libpq's `sslmode`, whose weaker values encrypt without checking who answers.

use std::sync::Arc;

use hopwell_address::{Address, Tls};
use hopwell_core::InvalidValue;
use rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor,
    },
    crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use tokio_postgres::config::SslMode;

/// Takes `sslmode`, `sslrootcert`, `sslcert` and `sslkey`.
pub(crate) fn take(address: &mut Address) -> Result<(SslMode, ClientConfig), InvalidValue> {
    let [mode, mut root, certificate, key] =
        ["sslmode", "sslrootcert", "sslcert", "sslkey"].map(|name| address.take_option(name));
    let trusts_system = root.take_if(|root| root == "system").is_some();
    let mode = mode.as_deref().unwrap_or(if trusts_system { "verify-full" } else { "prefer" });
    let files = Tls::from_files(root, certificate, key)?;
    let refuse = |why| Err(InvalidValue::new(why));
    let ssl_mode = match mode {
        "verify-full" => return Ok((SslMode::Require, files.client_config()?)),
        // Anybody can get a public authority's certificate for some name.
        _ if trusts_system => return refuse("sslrootcert=system needs sslmode=verify-full"),
        "verify-ca" if files.authorities.is_none() => return refuse("verify-ca needs sslrootcert"),
        "verify-ca" | "require" => SslMode::Require,
        "prefer" | "allow" => SslMode::Prefer,
        "disable" => SslMode::Disable,
        _ => return refuse("its sslmode is disable, prefer, require, verify-ca or verify-full"),
    };
    let algorithms = aws_lc_rs::default_provider().signature_verification_algorithms;
    let verifier = AnyName { roots: files.roots()?, algorithms };
    Ok((ssl_mode, files.client_config_verified_by(Arc::new(verifier))?))
}

/// As in libpq, the issuer is checked in every mode if an authority was named.
#[derive(Debug)]
struct AnyName {
    roots: Option<RootCertStore>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let (parsed, known) = (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, known)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
