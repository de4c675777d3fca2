use hopwell_core::certificate::KeyPair;
use rcgen::{CertificateParams, PKCS_ECDSA_P256_SHA256};

/// Returns a P-256 certificate for these hosts, which a client can trust as its own root.
pub fn self_signed(names: &[&str]) -> KeyPair {
    let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
    let key = rcgen::KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap();
    let certificate = CertificateParams::new(names).unwrap().self_signed(&key).unwrap();
    KeyPair { chain: certificate.pem(), key: key.serialize_pem() }
}
