//! Reads the fields of a certificate.

use std::{net::IpAddr, ops::Range};

use hopwell_core::{
    certificate::{Certificate, KeyPair},
    time,
};
use instant_acme::CertificateIdentifier;
use jiff::Timestamp;
use rustls::{
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, Der, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use x509_cert::{
    TbsCertificate,
    der::Decode,
    ext::pkix::{AuthorityKeyIdentifier, SubjectAltName, name::GeneralName},
    time::Time,
};

/// Fails unless a TLS server can use the pair.
pub(crate) fn checked(pair: KeyPair) -> Result<Certificate, &'static str> {
    let chain = CertificateDer::pem_slice_iter(pair.chain.as_bytes()).collect::<Result<_, _>>();
    let chain: Vec<_> = (chain.ok().filter(|chain: &Vec<_>| !chain.is_empty())).ok_or(
        "there is no certificate in PEM form, which starts with -----BEGIN CERTIFICATE-----",
    )?;
    let leaf = leaf(&pair).ok_or("the first certificate is malformed, or breaks RFC 5280")?;
    let key = PrivateKeyDer::from_pem_slice(pair.key.as_bytes())
        .or(Err("there is no private key in PEM form, or it has a passphrase"))?;
    let names = names(&leaf);
    if names.is_empty() {
        return Err(
            "the first certificate has no subjectAltName; the server's own must come first",
        );
    }
    CertifiedKey::from_der(chain, key, &aws_lc_rs::default_provider()).map_err(
        |error| match error {
            rustls::Error::InconsistentKeys(_) => {
                "the key does not belong to the first certificate"
            }
            rustls::Error::InvalidCertificate(_) => "the first certificate is malformed",
            _ => "the key is not an ECDSA key, an Ed25519 key or an RSA key of 2,048 bits or more",
        },
    )?;
    let (valid_from, valid_until) =
        (timestamp(leaf.validity.not_before), timestamp(leaf.validity.not_after));
    Ok(Certificate { pair, names, valid_from, valid_until })
}

/// Returns when a certificate in DER form is valid.
pub fn validity(der: &[u8]) -> Option<Range<Timestamp>> {
    let validity = x509_cert::Certificate::from_der(der).ok()?.tbs_certificate.validity;
    Some(timestamp(validity.not_before)..timestamp(validity.not_after))
}

/// Returns the name by which the authority knows a certificate (RFC 9773, section 4.1).
pub(crate) fn identifier(certificate: &Certificate) -> Option<CertificateIdentifier<'static>> {
    let leaf = leaf(&certificate.pair)?;
    let authority = leaf.get::<AuthorityKeyIdentifier>().ok()??.1.key_identifier?;
    let serial = Der::from_slice(leaf.serial_number.as_bytes());
    Some(CertificateIdentifier::new(Der::from_slice(authority.as_bytes()), serial))
}

fn leaf(pair: &KeyPair) -> Option<TbsCertificate> {
    let der = CertificateDer::from_pem_slice(pair.chain.as_bytes()).ok()?;
    Some(x509_cert::Certificate::from_der(&der).ok()?.tbs_certificate)
}

fn timestamp(time: Time) -> Timestamp {
    time::after(Timestamp::UNIX_EPOCH, time.to_unix_duration())
}

fn names(leaf: &TbsCertificate) -> Vec<String> {
    let Ok(Some((_, SubjectAltName(names)))) = leaf.get() else { return Vec::new() };
    let text = |name: &GeneralName| match name {
        GeneralName::DnsName(name) => Some(name.as_str().to_ascii_lowercase()),
        GeneralName::IpAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(bytes.as_bytes()).map(IpAddr::from);
            let any = v4.or_else(|_| <[u8; 16]>::try_from(bytes.as_bytes()).map(IpAddr::from));
            any.ok().map(|address| address.to_string())
        }
        _ => None,
    };
    names.iter().filter_map(text).collect()
}
