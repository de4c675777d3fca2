//! Ids. Each is a version 7 UUID, so the ids from one process sort in order of creation.

use std::{cmp::Ordering, fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::InvalidValue;

macro_rules! identity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct $name(Uuid);

        impl $name {
            pub fn generate() -> Self {
                Self(Uuid::now_v7())
            }

            pub const fn from_bytes(bytes: [u8; 16]) -> Self {
                Self(Uuid::from_bytes(bytes))
            }

            pub const fn to_bytes(self) -> [u8; 16] {
                self.0.into_bytes()
            }
        }

        /// Compares the bytes, without the call to `memcmp` that a derived `Ord` would make.
        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                self.0.as_u128().cmp(&other.0.as_u128())
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = InvalidValue;

            fn from_str(text: &str) -> Result<Self, InvalidValue> {
                text.parse().map(Self).map_err(|_| InvalidValue::new("an id is a UUID"))
            }
        }
    };
}

identity! {
    /// Clicks refer to a link by this id, and a writer uses it to recognise the link that it wrote.
    LinkId
}
identity!(UserId);
identity! {
    /// A workspace, which is what owns links. A personal workspace has its user's id.
    OwnerId
}
identity!(AuditEventId);
identity! {
    /// A site's icon. It is a keyed hash of the file, so links to one site share the icon.
    IconId
}
identity!(KeyId);
identity!(EntryId);
identity!(AbuseReportId);
identity!(JobId);
identity!(ShareId);
identity!(WebhookId);
identity! {
    /// Unlike the other ids, this is a keyed hash of the image and its workspace.
    ImageId
}
identity! {
    /// One run of one process.
    NodeId
}
identity! {
    /// Lets a sink recognise a batch of clicks that it already has.
    BatchId
}

impl UserId {
    pub const fn personal_workspace(self) -> OwnerId {
        OwnerId(self.0)
    }
}

impl OwnerId {
    /// Returns the user whose personal workspace this is. For a shared workspace, no user has the id.
    pub const fn as_user(self) -> UserId {
        UserId(self.0)
    }
}
