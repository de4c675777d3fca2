//! The links that a report is about. Holding a [`Selection`] is the right to see their figures.

use hopwell_core::{
    Domain, Link, LinkKey, OwnerId, Owners, Tags, ports::StoreResult, tally::Scope,
};

use super::{StatsRequest, StatsService};
use crate::{
    Result,
    accounts::{Action, Caller},
};

/// What a caller asks for.
#[derive(Debug, Clone)]
pub enum Subject {
    Link(LinkKey),
    /// The links that currently have this tag.
    Tag(String),
    Everything,
}

#[derive(Debug, Clone)]
pub struct Selection {
    link: Option<Link>,
    pub(super) owners: Owners,
    tag: Option<String>,
    domain: Option<Domain>,
    /// The reader has no account, and must not learn of the links' other tags.
    pub(super) is_for_outsider: bool,
}

impl Selection {
    pub(crate) fn of_link(link: Link) -> Self {
        let owners = Owners::Only(link.owner);
        Self { link: Some(link), owners, tag: None, domain: None, is_for_outsider: false }
    }

    pub(crate) fn of_workspace(owner: OwnerId, tag: Option<String>) -> Self {
        Self { link: None, owners: owner.into(), tag, domain: None, is_for_outsider: false }
    }

    pub(crate) fn for_outsider(self) -> Self {
        Self { is_for_outsider: true, ..self }
    }

    pub(super) fn with_tag(&self, tag: &str) -> Self {
        Self { tag: Some(tag.to_owned()), ..self.clone() }
    }

    pub fn link(&self) -> Option<&Link> {
        self.link.as_ref()
    }

    pub fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    pub(super) fn covers(&self, link: &Link) -> bool {
        self.owners.include(link.owner)
            && !link.is_binned()
            && self.link().is_none_or(|only| only.id == link.id)
            && self.domain.as_ref().is_none_or(|domain| *domain == link.key.domain)
            && self
                .tag()
                .is_none_or(|tag| link.settings.tags.spelling_of(&Tags::fold(tag)).is_some())
    }
}

impl StatsService {
    pub async fn select(
        &self,
        caller: &Caller,
        subject: &Subject,
        request: &StatsRequest,
    ) -> Result<Selection> {
        let tag = match subject {
            Subject::Link(key) => {
                return self
                    .links
                    .read_for(caller, Action::View, key)
                    .await
                    .map(Selection::of_link);
            }
            Subject::Tag(tag) => Some(tag.clone()),
            Subject::Everything => None,
        };
        let (owners, domain) = (caller.may_list(request.owners)?, request.domain.clone());
        Ok(Selection { link: None, owners, tag, domain, is_for_outsider: false })
    }

    pub(super) async fn scope_of(&self, selection: &Selection) -> StoreResult<Scope> {
        match selection.link() {
            Some(link) => Ok(Scope::Links(vec![link.id])),
            None => {
                self.scopes.of(selection.owners, selection.tag(), selection.domain.clone()).await
            }
        }
    }
}
