//! The administrators' pages for abuse. Each item on them has its actions as buttons.

pub(super) mod accounts;
pub(super) mod action;
pub(super) mod blocklist;
pub(super) mod links;
pub(super) mod queue;

use hopwell_core::{User, UserId};

use super::{Frame, Section, SignedIn, format::name_of, urls::Choices};

const TABS: [(&str, &str); 6] = [
    ("Reports", "/moderation"),
    ("Held for review", "/moderation/links?show=review"),
    ("Quarantined", "/moderation/links?show=quarantined"),
    ("Blocked", "/moderation/links?show=blocked"),
    ("Blocklist", "/moderation/blocklist"),
    ("Accounts", "/moderation/accounts"),
];

/// What these pages have around them. A template that extends theirs has a field `tabs`.
struct ModerationTabs {
    /// One of the paths in [`TABS`].
    path: String,
    done: Option<&'static str>,
}

impl ModerationTabs {
    fn at(path: impl Into<String>, admin: &SignedIn, choices: &Choices) -> (Frame, Self) {
        (
            admin.frame(Section::Moderation),
            Self { path: path.into(), done: action::outcome(choices) },
        )
    }

    fn title(&self) -> &'static str {
        TABS.iter().find(|(_, path)| *path == self.path).map_or("", |(title, _)| title)
    }
}

/// The user who owns a link, if there is one and they are still here.
fn owner_among(users: &[User], owner: Option<UserId>) -> Option<User> {
    users.iter().find(|user| Some(user.id) == owner).cloned()
}
