//! An uploaded image, for a social card or as a logo.

use jiff::Timestamp;

use crate::{ImageId, OwnerId, PublicUrl, UserId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    pub id: ImageId,
    pub owner: OwnerId,
    /// The user whose quota it counts against.
    pub uploaded_by: UserId,
    pub created_at: Timestamp,
    /// `image/png` or `image/jpeg`.
    pub media_type: String,
    pub width: u32,
    pub height: u32,
    pub bytes: u64,
}

const PATH: &str = "/-/images/";

impl ImageId {
    /// Returns the image's path, relative to the base of any domain's short links.
    pub fn path(self) -> String {
        format!("{PATH}{self}")
    }

    pub fn url(self, public_url: &PublicUrl) -> String {
        format!("{public_url}{}", self.path())
    }

    /// Recognises the URL of an image that was uploaded to this server.
    pub fn at(url: &str, public_url: &PublicUrl) -> Option<Self> {
        url.strip_prefix(&public_url.to_string())?.strip_prefix(PATH)?.parse().ok()
    }
}
