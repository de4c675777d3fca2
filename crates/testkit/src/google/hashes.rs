//! Safe Browsing's `hashes:search`, which answers only in protobuf.

use std::collections::BTreeMap;

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_NO_PAD},
};
use url::Url;

use super::{
    Listing, State,
    server::{Reply, reply, values},
};

/// Each type's index is its protobuf number.
pub const THREAT_TYPES: &[&str] = &[
    "THREAT_TYPE_UNSPECIFIED",
    "MALWARE",
    "SOCIAL_ENGINEERING",
    "UNWANTED_SOFTWARE",
    "POTENTIALLY_HARMFUL_APPLICATION",
];
const ATTRIBUTES: &[&str] = &["THREAT_ATTRIBUTE_UNSPECIFIED", "CANARY", "FRAME_ONLY"];

pub fn search(state: &State, url: &Url) -> Result<Reply, &'static str> {
    if values(url, "alt").iter().any(|format| format != "proto") {
        return Err("The format is not served.");
    }
    let prefixes = values(url, "hashPrefixes");
    if !(1..=1_000).contains(&prefixes.len()) {
        return Err("There must be 1 to 1000 prefixes.");
    }
    let prefixes: Option<Vec<_>> = prefixes.iter().map(|text| prefix(text)).collect();
    let prefixes = prefixes.ok_or("A prefix must be 4 bytes in base64.")?;

    let mut found = BTreeMap::new();
    for listing in &state.listings {
        if prefixes.iter().any(|prefix| listing.hash.starts_with(prefix)) {
            let full_hash = found.entry(listing.hash).or_insert_with(|| nested(1, &listing.hash));
            full_hash.extend(nested(2, &detail(listing)));
        }
    }
    let mut body: Vec<_> = found.values().flat_map(|full_hash| nested(1, full_hash)).collect();
    body.extend(nested(2, &integer(1, state.cache_seconds as usize)));
    Ok(reply(200, "application/x-protobuf", body))
}

pub fn number(names: &[&str], name: &str) -> usize {
    let known = names.iter().position(|&known| known == name);
    known.or((name == "FUTURE").then_some(999)).unwrap_or_else(|| panic!("Google has no {name}"))
}

/// Accepts either Base64 alphabet, with or without padding.
fn prefix(text: &str) -> Option<[u8; 4]> {
    let text = text.replace('-', "+").replace('_', "/");
    STANDARD.decode(&text).or_else(|_| STANDARD_NO_PAD.decode(&text)).ok()?.try_into().ok()
}

fn detail(listing: &Listing) -> Vec<u8> {
    let mut detail = integer(1, number(THREAT_TYPES, &listing.threat_type));
    let packed: Vec<_> =
        listing.attributes.iter().flat_map(|name| varint(number(ATTRIBUTES, name))).collect();
    if !packed.is_empty() {
        detail.extend(nested(2, &packed));
    }
    detail
}

/// Protobuf leaves out a zero.
fn integer(field: usize, value: usize) -> Vec<u8> {
    if value == 0 { Vec::new() } else { [varint(field << 3), varint(value)].concat() }
}

fn nested(field: usize, bytes: &[u8]) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(bytes.len()), bytes].concat()
}

fn varint(value: usize) -> Vec<u8> {
    match value {
        0..0x80 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], varint(value >> 7)].concat(),
    }
}
