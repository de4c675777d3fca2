//! A form that arrived after its session had ended. Its author can send it once signed in again.

use askama::Template;
use axum::{
    extract::{Path, State},
    http::StatusCode,
    response::Response,
};
use hopwell_core::UserId;
use hopwell_service::forms::DRAFT_LIFETIME;
use serde::{Deserialize, Serialize};

use super::{Frame, Section, SignedIn, html, submission::STAMP_FIELDS};
use crate::{app::Context, problem::Problem};

pub(super) const PAGES: &str = "/drafts/";
/// A form with one of these is never kept.
const ACCOUNT_PASSWORDS: [&str; 3] = ["password", "current_password", "new_password"];
/// These mean nothing to a person.
const UNLISTED: [&str; 6] = ["once", "drawn", "version", "list", "back", "zone"];

#[derive(Serialize, Deserialize)]
struct Draft {
    /// Where it is sent, under the root.
    path: String,
    fields: Vec<(String, String)>,
}

#[derive(Template)]
#[template(path = "dashboard/draft.html")]
struct DraftPage {
    frame: Frame,
    /// The token. It serves as the form's id, so that the draft is carried out once.
    draft_id: String,
    draft: Draft,
}

/// Gives the path of the draft's page, unless the form has nothing to keep or cannot be kept.
pub(super) async fn keep(
    context: &Context,
    author: UserId,
    path: &str,
    form: &[u8],
) -> Option<String> {
    let mut fields: Vec<(String, String)> = serde_urlencoded::from_bytes(form).ok()?;
    fields.retain(|(name, _)| !STAMP_FIELDS.contains(&name.as_str()));
    if fields.is_empty() || fields.iter().any(|(name, _)| ACCOUNT_PASSWORDS.contains(&&**name)) {
        return None;
    }
    let draft = serde_json::to_vec(&Draft { path: path.to_owned(), fields }).ok()?;
    let token = context.service.forms.keep_draft(author, draft).await?;
    Some(format!("{PAGES}{}", token.reveal()))
}

pub(super) async fn show(
    State(context): State<Context>,
    user: SignedIn,
    Path(token): Path<String>,
) -> Result<Response, Problem> {
    let stored = match token.parse() {
        Ok(token) => context.service.forms.draft(&user.caller, &token).await?,
        Err(_) => None,
    };
    let draft = stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(|| {
        let minutes = DRAFT_LIFETIME.as_secs() / 60;
        let detail = format!(
            "A form that could not be sent is kept for {minutes} minutes, and only for the account \
             that filled it in."
        );
        Problem::new(StatusCode::NOT_FOUND, "not_found", detail)
    })?;
    Ok(html(&DraftPage { frame: user.frame(Section::Links), draft_id: token, draft }))
}

impl Draft {
    fn listed(&self) -> Vec<(String, &str)> {
        let is_listed = |name: &str, value: &str| !value.is_empty() && !UNLISTED.contains(&name);
        let fields = self.fields.iter().filter(|(name, value)| is_listed(name, value));
        let label = |name: &str| name.replace("long_url", "destination").replace(['_', '-'], " ");
        fields.map(|(name, value)| (label(name), value.as_str())).collect()
    }
}
