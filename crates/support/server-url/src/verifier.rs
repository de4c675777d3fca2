//! Verifies a server's certificate.
//!
//! rustls enforces the rules of the web PKI. A database often has a certificate from a one-line
//! `openssl` command, which breaks those rules but which OpenSSL's clients accept.

use std::{error::Error as StdError, sync::Arc};

use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs},
    pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime},
    server::ParsedCertificate,
};
use x509_cert::{
    Certificate, TbsCertificate, Version,
    der::{Decode, Encode, oid::db::rfc4519::COMMON_NAME},
    ext::pkix::{BasicConstraints, SubjectAltName},
};

const REISSUE: &str = "issue it again as version 3, with a subjectAltName and without CA:TRUE, or \
                       give that very certificate as the one to trust";

/// How much of a server's certificate is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// Checks only the issuer, or nothing if no CA certificates are named.
    Issuer,
    IssuerAndName,
}

#[derive(Debug)]
pub(crate) struct Verifier {
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    check: Check,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(trusted: Vec<CertificateDer<'static>>, check: Check) -> Result<Self, Error> {
        let mut roots = RootCertStore::empty();
        trusted.iter().try_for_each(|root| roots.add(root.clone()))?;
        let algorithms = aws_lc_rs::default_provider().signature_verification_algorithms;
        Ok(Self { trusted, roots, check, algorithms })
    }

    /// Verifies a pinned certificate. The operator trusts it directly, so it needs no issuer.
    fn verify_pinned(
        &self,
        der: &CertificateDer<'_>,
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let certificate = parse(der)?;
        if now.as_secs() < certificate.validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet.into());
        }
        if now.as_secs() > certificate.validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired.into());
        }
        match self.check {
            Check::Issuer => Ok(()),
            _ if has_alt_names(&certificate) => verify_server_name(&der.try_into()?, name),
            _ if has_common_name(&certificate, &name.to_str()) => Ok(()),
            _ => Err(CertificateError::NotValidForName.into()),
        }
    }

    fn verify_issued(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let (parsed, known) = (ParsedCertificate::try_from(der)?, self.algorithms.all);
        verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, known)?;
        if self.check == Check::Issuer { Ok(()) } else { verify_server_name(&parsed, name) }
    }

    /// Replaces an error that only names a rule with one that says how to fix the certificate.
    fn explain(&self, error: Error, der: &CertificateDer<'_>) -> Error {
        let Ok(certificate) = parse(der) else { return error };
        let is_authority = |(_, role): (bool, BasicConstraints)| role.ca;
        let is_about_name = matches!(
            error,
            Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. })
        );
        let fault = match () {
            () if certificate.version != Version::V3 => "is of X.509 version 1",
            () if certificate.get().ok().flatten().is_some_and(is_authority) => "is an authority's",
            () if is_about_name && !has_alt_names(&certificate) => "has no subjectAltName",
            () => return error,
        };
        let message = format!("the server's certificate {fault}; {REISSUE}");
        Error::Other(OtherError(Arc::from(Box::<dyn StdError + Send + Sync>::from(message))))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.trusted.iter().any(|trusted| trusted[..] == der[..]) {
            self.verify_pinned(der, name, now)?;
        } else if !self.trusted.is_empty() || self.check != Check::Issuer {
            let verified = self.verify_issued(der, intermediates, name, now);
            verified.map_err(|error| self.explain(error, der))?;
        }
        Ok(ServerCertVerified::assertion())
    }

    /// Falls back to the raw public key, because rustls cannot parse a version 1 certificate.
    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(der).is_ok() {
            return crypto::verify_tls12_signature(message, der, signed, &self.algorithms);
        }
        let key = parse(der)?.subject_public_key_info.subject_public_key;
        let of_scheme = self.algorithms.mapping.iter().filter(|(it, _)| *it == signed.scheme);
        let mut algorithms = of_scheme.flat_map(|(_, algorithms)| *algorithms);
        algorithms
            .any(|it| it.verify_signature(key.raw_bytes(), message, signed.signature()).is_ok())
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(der)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

pub(crate) fn public_key(
    der: &CertificateDer<'_>,
) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    if let Ok(parsed) = ParsedCertificate::try_from(der) {
        return Ok(parsed.subject_public_key_info());
    }
    let key = parse(der)?.subject_public_key_info.to_der();
    Ok(key.or(Err(CertificateError::BadEncoding))?.into())
}

fn parse(der: &CertificateDer<'_>) -> Result<TbsCertificate, Error> {
    Ok(Certificate::from_der(der).or(Err(CertificateError::BadEncoding))?.tbs_certificate)
}

fn has_alt_names(certificate: &TbsCertificate) -> bool {
    !matches!(certificate.get::<SubjectAltName>(), Ok(None))
}

fn has_common_name(certificate: &TbsCertificate, name: &str) -> bool {
    let mut parts = certificate.subject.0.iter().flat_map(|part| part.0.iter());
    let common_name = parts.find(|part| part.oid == COMMON_NAME);
    common_name.is_some_and(|part| part.value.value().eq_ignore_ascii_case(name.as_bytes()))
}
