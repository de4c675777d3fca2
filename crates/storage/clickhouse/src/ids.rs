//! Converts ids to and from their columns.

use hopwell_core::{LinkId, UserId};

pub(crate) fn of_link(link: LinkId) -> u128 {
    u128::from_be_bytes(link.to_bytes())
}

pub(crate) fn of_links(links: &[LinkId]) -> Vec<u128> {
    links.iter().copied().map(of_link).collect()
}

pub(crate) fn of_owner(owner: Option<UserId>) -> u128 {
    owner.map_or(0, |user| u128::from_be_bytes(user.to_bytes()))
}

pub(crate) fn link(number: u128) -> LinkId {
    LinkId::from_bytes(number.to_be_bytes())
}
