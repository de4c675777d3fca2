//! Creating, listing, renaming and deleting workspaces.

mod members;

use std::sync::Arc;

use hopwell_core::{
    AuditAction, InvalidValue, Label, OwnerId, Workspace, WorkspaceRole,
    ports::{Directory, Write},
    time,
};
pub(crate) use members::member_event;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Action, Caller},
    audit::Recorder,
    cluster::Cluster,
    links::Links,
};

/// The limits on the workspaces that one user has created and that still exist.
const MAX_PER_MEMBER: usize = 100;
const MAX_PER_ADMIN: usize = 10_000;
const PERSONAL: &str = "Personal";

pub struct Workspaces {
    context: Arc<Context>,
    cluster: Arc<Cluster>,
    directory: Arc<dyn Directory>,
    audit: Arc<Recorder>,
    accounts: Arc<Accounts>,
    links: Arc<Links>,
}

/// A workspace as one caller sees it.
#[derive(Debug, Clone)]
pub struct WorkspaceView {
    pub id: OwnerId,
    /// Another user's personal workspace is named by their address.
    pub name: String,
    /// An administrator has the role of manager everywhere.
    pub role: WorkspaceRole,
    pub is_personal: bool,
    pub is_member: bool,
    pub is_closing: bool,
}

impl WorkspaceView {
    /// Returns the caller's personal workspace and then their shared ones by name, without any I/O.
    pub fn all_of(caller: &Caller) -> Vec<Self> {
        let personal = Self::personal(caller, caller.personal_workspace(), PERSONAL);
        let shared = caller.memberships().iter().map(|one| Self::shared(caller, &one.workspace));
        let mut views = Vec::from_iter(personal.into_iter().chain(shared.flatten()));
        views.sort_by_cached_key(|view| (!view.is_personal, view.name.to_lowercase()));
        views
    }

    fn personal(caller: &Caller, id: OwnerId, name: &str) -> Result<Self> {
        let (role, is_member) = (caller.role_in(Some(id))?, id == caller.personal_workspace());
        Ok(Self {
            id,
            name: name.to_owned(),
            role,
            is_personal: true,
            is_member,
            is_closing: false,
        })
    }

    fn shared(caller: &Caller, workspace: &Workspace) -> Result<Self> {
        Ok(Self {
            id: workspace.id,
            name: workspace.name.as_str().to_owned(),
            role: caller.role_in(Some(workspace.id))?,
            is_personal: false,
            is_member: caller.membership(workspace.id).is_some(),
            is_closing: workspace.is_closing,
        })
    }
}

impl Workspaces {
    pub(crate) fn new(wiring: &Wiring, accounts: &Arc<Accounts>, links: &Arc<Links>) -> Self {
        Self {
            context: wiring.context.clone(),
            cluster: wiring.cluster.clone(),
            directory: wiring.ports.directory.clone(),
            audit: wiring.audit.clone(),
            accounts: accounts.clone(),
            links: links.clone(),
        }
    }

    /// The caller becomes its manager.
    pub async fn create(&self, caller: &Caller, name: Label) -> Result<WorkspaceView> {
        caller.must_be_unbound()?;
        let (_, caller) = &self.accounts.begin_write_as(caller).await?;
        let wanted = name.as_str().to_lowercase();
        if WorkspaceView::all_of(caller).iter().any(|view| view.name.to_lowercase() == wanted) {
            return Err(InvalidValue::new("You are in a workspace of this name already.").into());
        }
        self.audit.charge(caller).await?;
        let (id, created_at) = (OwnerId::generate(), time::whole_seconds(self.context.now()));
        let workspace = Workspace { id, name, created_at, is_closing: false };
        let max = if caller.must_be_admin().is_ok() { MAX_PER_ADMIN } else { MAX_PER_MEMBER };
        if self.directory.add_workspace(&workspace, caller.user, max).await? == Write::Conflict {
            return Err(InvalidValue(format!(
                "You can create {max} workspaces. Delete one first."
            ))
            .into());
        }
        self.accounts.forget_verified_keys();
        self.record(caller, AuditAction::WorkspaceCreated, id, workspace.name.as_str()).await;
        // The caller's next request may go to a node that has their roles from before.
        self.cluster.wait_for_propagation().await;
        let (name, role) = (workspace.name.as_str().to_owned(), WorkspaceRole::Manager);
        Ok(WorkspaceView { id, name, role, is_personal: false, is_member: true, is_closing: false })
    }

    /// Returns the caller's own workspaces, and for an administrator then all other shared ones.
    pub async fn list(&self, caller: &Caller) -> Result<Vec<WorkspaceView>> {
        let mut views = WorkspaceView::all_of(caller);
        let mut others = match caller.bound_to {
            Some(id) if views.is_empty() => Vec::from_iter(self.get(caller, id).await.ok()),
            None if caller.must_be_admin().is_ok() => {
                let all = self.directory.workspaces().await?;
                all.iter()
                    .flat_map(|one| WorkspaceView::shared(caller, one))
                    .filter(|view| !view.is_member)
                    .collect()
            }
            _ => Vec::new(),
        };
        others.sort_by_cached_key(|view| view.name.to_lowercase());
        views.append(&mut others);
        Ok(views)
    }

    pub async fn get(&self, caller: &Caller, id: OwnerId) -> Result<WorkspaceView> {
        caller.may(Action::View, id)?;
        if id == caller.personal_workspace() {
            return WorkspaceView::personal(caller, id, PERSONAL);
        }
        if let Some(membership) = caller.membership(id) {
            return WorkspaceView::shared(caller, &membership.workspace);
        }
        if let Some(workspace) = self.directory.workspace(id).await? {
            return WorkspaceView::shared(caller, &workspace);
        }
        let user = self.directory.user(id.as_user()).await?.ok_or(Error::NotFound("workspace"))?;
        WorkspaceView::personal(caller, id, user.name())
    }

    pub async fn rename(&self, caller: &Caller, id: OwnerId, name: Label) -> Result<WorkspaceView> {
        let (_, view) = self.begin_managing(caller, id).await?;
        if view.name != name.as_str() {
            if self.directory.rename_workspace(id, &name).await? == Write::Conflict {
                return Err(Error::NotFound("workspace"));
            }
            self.accounts.forget_verified_keys();
            self.record(caller, AuditAction::WorkspaceRenamed, id, name.as_str()).await;
        }
        Ok(WorkspaceView { name: name.as_str().to_owned(), ..view })
    }

    /// Deletes a workspace with its keys. If it has links, they move to `move_to`. If a step fails, a
    /// repeat completes the deletion.
    pub async fn delete(
        &self,
        caller: &Caller,
        id: OwnerId,
        move_to: Option<OwnerId>,
    ) -> Result<()> {
        let (caller, view) = &self.begin_managing(caller, id).await?;
        match move_to {
            Some(to) if to == id => {
                return Err(InvalidValue::new("Choose another workspace for the links.").into());
            }
            Some(to) => self.accounts.must_take_links(caller, to).await?,
            None if self.links.has_any(caller, id).await? => return Err(Error::WorkspaceNotEmpty),
            None => {}
        }
        self.set_closing(id, true).await?;
        // A link that is being created now must be stored before the links are listed.
        self.cluster.finish_writes().await?;
        match move_to {
            Some(to) => self.links.move_all(caller, id, to, false).await?,
            None if self.links.has_any(caller, id).await? => {
                return self.set_closing(id, false).await.and(Err(Error::WorkspaceNotEmpty));
            }
            None => {}
        }
        // Cards of links that have moved away may still show its images.
        self.directory.move_images(id, move_to.unwrap_or(caller.personal_workspace())).await?;
        if self.directory.remove_workspace(id).await? == Write::Conflict {
            return Err(Error::NotFound("workspace"));
        }
        self.accounts.forget_verified_keys();
        self.record(caller, AuditAction::WorkspaceDeleted, id, &view.name).await;
        Ok(())
    }

    async fn set_closing(&self, id: OwnerId, is_closing: bool) -> Result<()> {
        self.directory.set_closing(id, is_closing).await?;
        self.accounts.forget_verified_keys();
        Ok(())
    }

    /// Checks that the caller now manages this shared workspace, and returns both as they are now.
    async fn begin_managing(
        &self,
        caller: &Caller,
        id: OwnerId,
    ) -> Result<(Caller, WorkspaceView)> {
        let (_, caller) = self.accounts.begin_write_as(caller).await?;
        caller.may(Action::Manage, id)?;
        let view = self.shared(&caller, id).await?;
        self.audit.charge(&caller).await?;
        Ok((caller, view))
    }

    async fn shared(&self, caller: &Caller, id: OwnerId) -> Result<WorkspaceView> {
        let refusal = "A personal workspace cannot be shared, renamed or deleted. Create a \
                       workspace for your team.";
        Some(self.get(caller, id).await?)
            .filter(|view| !view.is_personal)
            .ok_or(InvalidValue::new(refusal).into())
    }

    async fn record(&self, caller: &Caller, action: AuditAction, id: OwnerId, name: &str) {
        self.audit.record(self.audit.event(caller, action, id).within(id).with("name", name)).await;
    }
}
