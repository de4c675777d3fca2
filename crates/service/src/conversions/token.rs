//! The token that a tracked redirect carries. It holds all that a conversion needs of its click, so
//! nothing is stored for a click that never converts.
//!
//! Shops keep tokens, so their form is a stored format: Base64url of a random nonce and of the
//! AES-128-GCM-SIV encryption of a version byte, the minute, the fingerprints, and `domain/code`.

use aws_lc_rs::aead::{AES_128_GCM_SIV, Aad, LessSafeKey, Nonce, UnboundKey};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use hopwell_core::{
    LinkKey,
    campaign::with_query,
    conversion::{DIMENSIONS, PARAMETER, TrackedClick, fingerprint},
    ports::{StoreError, StoreResult},
    tally::minute,
};

use crate::{clicks, random, resolve::Redirect, visits::VisitRequest};

const VERSION: u8 = 1;

pub(crate) struct ClickTokens(LessSafeKey);

impl ClickTokens {
    pub fn new(secret: [u8; 16]) -> StoreResult<Self> {
        let key = UnboundKey::new(&AES_128_GCM_SIV, &secret).map_err(StoreError::unavailable)?;
        Ok(Self(LessSafeKey::new(key)))
    }

    /// Returns the redirect's address with a new token, in place of any that it has. If no token can
    /// be made, the visitor still gets through.
    pub fn added_to(
        &self,
        redirect: &Redirect,
        variant: Option<&str>,
        request: &VisitRequest,
    ) -> String {
        let traits =
            clicks::origin_of(&redirect.location, variant, request.referrer, request.source);
        let token = random::secret().ok().and_then(|random| {
            self.seal(&TrackedClick {
                id: *random.to_le_bytes().first_chunk()?,
                link: redirect.link.key.clone(),
                minute: minute(redirect.at),
                fingerprints: DIMENSIONS.map(|dimension| fingerprint(&traits[dimension])),
            })
        });
        let pair = token.map(|token| format!("{PARAMETER}={token}"));
        with_query(&redirect.location, &pair.unwrap_or_default(), true)
    }

    fn seal(
        &self,
        TrackedClick { id, link, minute, fingerprints }: &TrackedClick,
    ) -> Option<String> {
        let mut bytes = vec![VERSION];
        bytes.extend(
            [minute].into_iter().chain(fingerprints).flat_map(|number| number.to_le_bytes()),
        );
        bytes.extend(format!("{}/{}", link.domain.as_stored(), link.code.as_str()).bytes());
        self.0
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(*id), Aad::empty(), &mut bytes)
            .ok()?;
        Some(URL_SAFE_NO_PAD.encode([id, &bytes[..]].concat()))
    }

    /// Returns `None` for anything that this deployment did not make.
    pub fn open(&self, token: &str) -> Option<TrackedClick> {
        let mut bytes = URL_SAFE_NO_PAD.decode(token).ok()?;
        let (&mut id, sealed) = bytes.split_first_chunk_mut()?;
        let plain =
            self.0.open_in_place(Nonce::assume_unique_for_key(id), Aad::empty(), sealed).ok()?;
        let (numbers, key) =
            plain.strip_prefix(&[VERSION])?.split_at_checked(4 * (1 + DIMENSIONS.len()))?;
        let numbers = Vec::from_iter(numbers.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        let ((&minute, fingerprints), (domain, code)) =
            (numbers.split_first()?, str::from_utf8(key).ok()?.split_once('/')?);
        Some(TrackedClick {
            id,
            link: LinkKey::from_stored(domain, code),
            minute,
            fingerprints: fingerprints.try_into().ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_keeps_its_form_and_opens_only_unchanged_and_with_its_key() {
        let link = LinkKey::from_stored("go.example", "a/ü");
        let click = TrackedClick {
            id: [7; 12],
            link,
            minute: 30_000_000,
            fingerprints: [1, 2, 3, 4, 5, fingerprint("qr")],
        };
        let tokens = ClickTokens::new([1; 16]).unwrap();
        let token = tokens.seal(&click).unwrap();
        assert_eq!(
            token,
            "BwcHBwcHBwcHBwcHbl9bNMuSPCba6jMz-Rp7NjhhMYWBLAkOndoEcpnaSqqxfwFMnZmkkzSZMvNdEbne5BR1OiydEf62HOI_"
        );
        assert_eq!(tokens.open(&token), Some(click));
        assert_eq!(ClickTokens::new([2; 16]).unwrap().open(&token), None);
        for at in 0..token.len() {
            let (before, after) = token.split_at(at);
            let other = if after.starts_with('A') { 'Q' } else { 'A' };
            assert_eq!(tokens.open(&format!("{before}{other}{}", &after[1..])), None);
            assert_eq!(tokens.open(before), None);
        }
    }
}
