//! Exports what is held about one user, in parts of bounded size.

use std::{collections::VecDeque, sync::Arc};

use hopwell_core::{
    ApiKey, AuditAction, AuditEvent, AuditFilter, AuditPosition, Identity, Membership, Owners,
    SignInMethod, Status, Strike, User, UserId,
};
use jiff::Timestamp;

use crate::{
    Error, Result, Service,
    accounts::Caller,
    links::{Cursor, LinkView, ListRequest},
};

const PAGE_SIZE: usize = 500;

pub struct Account {
    pub user: User,
    pub identity: Option<Identity>,
    pub memberships: Vec<Membership>,
    pub keys: Vec<ApiKey>,
    /// Each session's method and expiry.
    pub sessions: Vec<(SignInMethod, Timestamp)>,
    pub strikes: Vec<Strike>,
}

pub enum Part {
    /// The events that the user caused, or that are about them.
    Events(Vec<AuditEvent>),
    /// The links that are in the user's personal workspace, or that they made or repointed.
    Links(Vec<LinkView>),
}

pub struct UserExport {
    service: Arc<Service>,
    caller: Caller,
    user: UserId,
    stages: VecDeque<Stage>,
}

enum Stage {
    Events(AuditFilter, Option<AuditPosition>),
    Links(Owners, Option<Status>, Option<Cursor>),
}

impl Service {
    /// Users may export their own data, and administrators anybody's. A member gets links only from
    /// the workspaces that they are still in.
    pub async fn export_user(
        self: &Arc<Self>,
        caller: &Caller,
        id: UserId,
    ) -> Result<(Account, UserExport)> {
        caller.must_be_self_or_admin(id)?;
        self.audit.charge(caller).await?;
        let directory = &self.directory;
        let strikes = directory.strikes(Some(id), Timestamp::UNIX_EPOCH).await?;
        let account = Account {
            user: directory.user(id).await?.ok_or(Error::NotFound("user"))?,
            identity: directory.identity_of(id).await?,
            memberships: directory.memberships(id).await?,
            keys: directory.keys(Some(id)).await?,
            sessions: directory.sessions_of(id).await?,
            strikes: strikes.into_iter().map(|(_, strike)| strike).collect(),
        };
        self.audit.record(self.audit.event(caller, AuditAction::UserExported, id)).await;

        let mut stages = VecDeque::from([
            Stage::Events(AuditFilter { actor: Some(id), ..AuditFilter::default() }, None),
            Stage::Events(
                AuditFilter { target: Some(id.to_string()), ..AuditFilter::default() },
                None,
            ),
        ]);
        let shared = account.memberships.iter().map(|one| one.workspace.id);
        let owners = match caller.must_be_admin() {
            Ok(()) => vec![Owners::All],
            Err(_) => {
                [id.personal_workspace()].into_iter().chain(shared).map(Owners::from).collect()
            }
        };
        for status in [None, Some(Status::InBin)] {
            stages.extend(owners.iter().map(|&owners| Stage::Links(owners, status, None)));
        }
        Ok((
            account,
            UserExport { service: self.clone(), caller: caller.clone(), user: id, stages },
        ))
    }
}

impl UserExport {
    /// Returns the next part, which may be empty, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Part>> {
        let Some(stage) = self.stages.pop_front() else { return Ok(None) };
        let (caller, user) = (self.service.accounts.verify_again(&self.caller).await?, self.user);
        Ok(Some(match stage {
            Stage::Events(filter, below) => {
                let mut events = self.service.directory.events(&filter, below, PAGE_SIZE).await?;
                let next = events.last().map(AuditEvent::position);
                // An event that is both by and about the user came with the first filter.
                events.retain(|event| filter.actor.is_some() || event.actor != Some(user));
                if next.is_some() {
                    self.stages.push_front(Stage::Events(filter, next));
                }
                Part::Events(events)
            }
            Stage::Links(owners, status, after) => {
                let request = ListRequest {
                    owners: Some(owners),
                    status,
                    after,
                    limit: PAGE_SIZE,
                    ..ListRequest::default()
                };
                let mut page = self.service.links.list(&caller, request).await?;
                if page.next.is_some() {
                    self.stages.push_front(Stage::Links(owners, status, page.next));
                }
                page.links.retain(|LinkView { link, .. }| {
                    link.owner == Some(user.personal_workspace())
                        || link.authors().all().any(|one| one == user)
                });
                Part::Links(page.links)
            }
        }))
    }
}
