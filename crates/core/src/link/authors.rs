//! The users who answer for a link. Suspensions and strikes follow them, whoever owns the link.

use serde::{Deserialize, Serialize};

use crate::{Link, OwnerId, UserId};

/// Stores keep this as JSON, so its shape is a stored format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Authors {
    /// `None` for a link made without an account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_by: Option<UserId>,
    /// The user who last changed a destination, unless that was the creator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repointed_by: Option<UserId>,
}

impl Authors {
    pub fn all(self) -> impl Iterator<Item = UserId> {
        self.repointed_by.into_iter().chain(self.created_by)
    }

    /// Returns the user who chose the current destinations.
    pub fn latest(self) -> Option<UserId> {
        self.all().next()
    }

    /// A link that stores no authors was made by the user whose personal workspace holds it. That
    /// covers all links of the first release, and keeps personal links small.
    fn implied_by(owner: Option<OwnerId>) -> Self {
        Self { created_by: owner.map(OwnerId::as_user), repointed_by: None }
    }
}

impl Link {
    pub fn authors(&self) -> Authors {
        self.settings.extra.authors.unwrap_or(Authors::implied_by(self.owner))
    }

    pub fn created_by(mut self, user: Option<UserId>) -> Self {
        self.set_authors(Authors { created_by: user, repointed_by: None });
        self
    }

    pub fn set_repointed_by(&mut self, user: UserId) {
        let created_by = self.authors().created_by;
        let repointed_by = Some(user).filter(|&user| Some(user) != created_by);
        self.set_authors(Authors { created_by, repointed_by });
    }

    /// Changes the owner, and keeps the authors. An external id means nothing in another workspace.
    pub fn move_to(&mut self, owner: OwnerId) {
        let authors = self.authors();
        if self.owner.replace(owner) != Some(owner) {
            self.settings.extra.external_id = None;
        }
        self.set_authors(authors);
    }

    fn set_authors(&mut self, authors: Authors) {
        self.settings.extra.authors =
            (authors != Authors::implied_by(self.owner)).then_some(authors);
    }
}
