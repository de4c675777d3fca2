//! What lets a person into the dashboard: a password, a session or an invitation.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{InvalidValue, User, UserId, mint::base62, text};

/// A user who can sign in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Login {
    pub user: User,
    pub password: PasswordHash,
}

/// What is stored of a session or an invitation: whose it is, and until when.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pass {
    pub hash: TokenHash,
    pub user: UserId,
    pub expires_at: Timestamp,
}

/// A password in NFC, since keyboards differ in how they compose a letter. It is never trimmed.
#[derive(Clone)]
pub struct Password(String);

impl Password {
    pub fn new(typed: &str) -> Self {
        Self(text::nfc(typed).into_owned())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

/// A password that may be set. The limits do not apply to signing in, so that they can change.
#[derive(Clone)]
pub struct NewPassword(Password);

impl NewPassword {
    pub const MIN_CHARACTERS: usize = 10;
    pub const MAX_CHARACTERS: usize = 256;

    /// A link's may be as short as a PIN, since it is handed out and guesses at it are slow.
    pub fn for_link(typed: &str) -> Result<Self, InvalidValue> {
        Self::of_at_least(1, typed)
    }

    fn of_at_least(fewest: usize, typed: &str) -> Result<Self, InvalidValue> {
        let (password, most) = (Password::new(typed), Self::MAX_CHARACTERS);
        let length = password.0.chars().count();
        if !(fewest..=most).contains(&length) {
            let limits = format!("A password has {fewest} to {most} characters, not {length}.");
            return Err(InvalidValue(limits));
        }
        // A browser's password field cannot hold these, so nobody could enter one.
        if password.0.contains(['\r', '\n']) {
            return Err(InvalidValue::new("A password cannot contain a line break."));
        }
        Ok(Self(password))
    }

    pub fn as_password(&self) -> &Password {
        &self.0
    }
}

impl FromStr for NewPassword {
    type Err = InvalidValue;

    fn from_str(typed: &str) -> Result<Self, InvalidValue> {
        Self::of_at_least(Self::MIN_CHARACTERS, typed)
    }
}

impl fmt::Debug for NewPassword {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("NewPassword(..)")
    }
}

/// A salted hash in the PHC string format, which names its algorithm and parameters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PasswordHash(pub String);

impl PasswordHash {
    /// It is a stored format, and is no valid hash, so no password matches it.
    const LOST: &str = "!";

    /// Stands for a link's password that an import could not bring along.
    pub fn lost() -> Self {
        Self(Self::LOST.into())
    }

    pub fn is_lost(&self) -> bool {
        self.0 == Self::LOST
    }
}

/// The secret in a cookie or a one-time link. It has no `Display`, so that it cannot slip into a log.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// 238 bits.
    const LENGTH: usize = 40;

    pub fn from_entropy(entropy: [u128; 2]) -> Self {
        Self(entropy.map(|half| base62::encode(half, Self::LENGTH as u8 / 2)).concat())
    }

    /// A token that only somebody who knows `secret` can work out, and that does not betray it.
    pub fn derived(purpose: &str, secret: &str) -> Self {
        let digest = Sha256::new().chain_update(purpose).chain_update([0]).chain_update(secret);
        let digest: [u8; 32] = digest.finalize().into();
        let (halves, _) = digest.as_chunks();
        Self::from_entropy([halves[0], halves[1]].map(u128::from_le_bytes))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub fn hash(&self) -> TokenHash {
        TokenHash(Sha256::digest(&self.0).into())
    }
}

/// Compares hashes, so that the time it takes says nothing about either token.
impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.hash() == other.hash()
    }
}

impl FromStr for Token {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        if text.len() == Self::LENGTH && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Ok(Self(text.to_owned()));
        }
        Err(InvalidValue(format!("a token is {} letters and digits", Self::LENGTH)))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TokenHash(pub [u8; 32]);

#[cfg(test)]
mod tests;
