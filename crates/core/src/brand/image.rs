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

    /// Reads the id from a URL that has the form of an upload's. Its host is ignored, because
    /// `public_url` may have changed since.
    pub fn at(url: &str) -> Option<Self> {
        url.rsplit_once(PATH)?.1.parse().ok()
    }
}
