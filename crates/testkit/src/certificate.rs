use hopwell_core::certificate::KeyPair;

/// Returns a P-256 certificate for these hosts, which a client can trust as its own root.
pub fn self_signed(names: &[&str]) -> KeyPair {
    let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
    let made = rcgen::generate_simple_self_signed(names).unwrap();
    KeyPair { chain: made.cert.pem(), key: made.signing_key.serialize_pem() }
}
