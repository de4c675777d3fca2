//! The workspace that a page is about, and the switcher.
//!
//! Every link and form on a page names its workspace, so two tabs on two workspaces never mix. The
//! cookie only chooses what an address without `owner` shows, and no form ever depends on it.

use axum::response::IntoResponse;
use hopwell_core::{InvalidValue, OwnerId, Owners};
use hopwell_service::{
    Error, Service,
    accounts::{Action, Caller},
    workspaces::WorkspaceView,
};

use super::{SignedIn, cookies::Cookie, sign_in::safe_next_path, urls::QueryParams};
use crate::{app::Context, problem::PageResult};

#[derive(Clone)]
pub(crate) struct Scope {
    pub owners: Owners,
    pub name: String,
    /// The workspace, if it is a shared one.
    pub team: Option<OwnerId>,
    pub is_own: bool,
    pub may_edit: bool,
    pub may_manage: bool,
    /// The viewer's personal workspace, and then their shared ones.
    pub choices: Vec<WorkspaceView>,
}

impl Scope {
    pub fn personal(caller: &Caller) -> Self {
        let choices = WorkspaceView::all_of(caller);
        let name = choices.first().map(|personal| personal.name.clone()).unwrap_or_default();
        let owners = caller.personal_workspace().into();
        Self { owners, name, team: None, is_own: true, may_edit: true, may_manage: true, choices }
    }

    pub async fn of(service: &Service, caller: &Caller, owners: Owners) -> Result<Self, Error> {
        let (name, team) = match caller.may_list(Some(owners))? {
            Owners::All => ("Whole server".to_owned(), None),
            Owners::Only(None) => ("Anonymous links".to_owned(), None),
            Owners::Only(Some(id)) => {
                let view = service.workspaces.get(caller, id).await?;
                (view.name, (!view.is_personal).then_some(id))
            }
        };
        let may = |action| caller.may(action, owners.workspace()).is_ok();
        let (may_edit, may_manage) = (may(Action::Edit), may(Action::Manage));
        let is_own = owners == caller.personal_workspace().into();
        Ok(Self {
            owners,
            name,
            team,
            is_own,
            may_edit,
            may_manage,
            choices: WorkspaceView::all_of(caller),
        })
    }

    /// Returns the workspace that was last chosen. Without one, somebody who has no links of their own
    /// starts in their first team.
    pub async fn usual(service: &Service, caller: &Caller, last_chosen: Option<&str>) -> Owners {
        let (choices, personal) = (WorkspaceView::all_of(caller), caller.personal_workspace());
        let last_chosen = last_chosen.and_then(|id| id.parse().ok());
        match (choices.iter().find(|choice| Some(choice.id) == last_chosen), choices.get(1)) {
            (Some(chosen), _) => chosen.id.into(),
            (None, Some(team)) if service.links.has_any(caller, personal).await == Ok(false) => {
                team.id.into()
            }
            _ => personal.into(),
        }
    }

    /// Returns the workspace, for a form that cannot act on the whole server.
    pub fn workspace(&self) -> Result<OwnerId, InvalidValue> {
        self.owners.workspace().ok_or_else(|| InvalidValue::new("Choose a workspace first."))
    }

    /// Whether the viewer has anything to do with another workspace than their own.
    pub fn is_one_of_several(&self) -> bool {
        self.choices.len() > 1 || !self.is_own
    }

    /// Returns the value of `owner`. It is empty for somebody who works alone.
    pub fn owner(&self) -> String {
        if self.is_one_of_several() { self.owners.to_string() } else { String::new() }
    }

    pub(super) fn params(&self) -> QueryParams {
        QueryParams::parse(&format!("owner={}", self.owner()))
    }

    /// Returns `path` within this workspace.
    pub fn at(&self, path: &str) -> String {
        self.params().at(path)
    }

    pub fn is(&self, workspace: &WorkspaceView) -> bool {
        self.owners == workspace.id.into()
    }

    pub fn takes_new_links(&self) -> bool {
        self.may_edit && self.owners.workspace().is_some()
    }

    pub fn offers_moving(&self) -> bool {
        self.may_manage && self.is_one_of_several()
    }
}

/// Opens the page `to` in the chosen workspace, and remembers the choice.
pub(super) async fn switch(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let scope = user.scope()?;
    let page = safe_next_path(params.text("to")).split(['?', '#']).next().unwrap_or("/");
    let cookie =
        Cookie::WORKSPACE.set_text(&scope.owners.to_string(), context.service.public_url());
    let is_remembered = scope.choices.iter().any(|choice| scope.is(choice));
    Ok((is_remembered.then_some([cookie]), user.redirect(&scope.at(page))).into_response())
}
