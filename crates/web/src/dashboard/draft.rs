//! A form that arrived after its session had ended. Its author can send it once signed in again.

use askama::Template;
use axum::{extract::Path, http::StatusCode, response::Response};
use hopwell_core::{Code, UserId};
use hopwell_service::forms::DRAFT_LIFETIME;
use serde::{Deserialize, Serialize};

use super::{Form, Frame, NoFields, Section, SignedIn, html, submission::HIDDEN_FIELDS};
use crate::{
    app::Context,
    problem::{PageResult, Problem},
};

pub(super) const PAGES: &str = "/drafts/";
/// A form with one of these fields is never saved as a draft.
const ACCOUNT_PASSWORDS: [&str; 3] = ["password", "current_password", "new_password"];
/// Internal fields, which the draft's page does not list.
const UNLISTED: [&str; 8] =
    ["owner", "once", "drawn", "version", "list", "back", "zone", "utm_before"];

#[derive(Serialize, Deserialize)]
struct Draft {
    /// The form's target, relative to the dashboard's root.
    path: String,
    fields: Vec<(String, String)>,
}

#[derive(Template)]
#[template(path = "dashboard/draft.html")]
struct DraftPage {
    frame: Frame,
    /// The draft's token. It is also the form's id, so that the draft is carried out only once.
    draft_id: String,
    purpose: String,
    draft: Draft,
}

/// Saves a form as a draft, and returns the draft's path. Returns `None` if the form must not or
/// cannot be saved.
pub(super) async fn keep(
    context: &Context,
    author: UserId,
    path: &str,
    form: &[u8],
) -> Option<String> {
    let mut fields: Vec<(String, String)> = serde_urlencoded::from_bytes(form).ok()?;
    fields.retain(|(name, _)| !HIDDEN_FIELDS.contains(&name.as_str()));
    if purpose(path).is_none()
        || fields.iter().any(|(name, _)| ACCOUNT_PASSWORDS.contains(&&**name))
    {
        return None;
    }
    let draft = serde_json::to_vec(&Draft { path: path.to_owned(), fields }).ok()?;
    let token = context.service.forms.keep_draft(author, draft).await?;
    Some(format!("{PAGES}{}", token.reveal()))
}

pub(super) async fn show(
    context: Context,
    user: SignedIn,
    Path(token): Path<String>,
) -> PageResult {
    let stored = match token.parse() {
        Ok(token) => context.service.forms.draft(&user.caller, &token).await?,
        Err(_) => None,
    };
    let draft: Draft = stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(|| {
        let minutes = DRAFT_LIFETIME.as_secs() / 60;
        let detail = format!(
            "A form that could not be sent is kept for {minutes} minutes, and only for the account \
             that filled it in. This one has been sent or discarded, or its time is up."
        );
        Problem::new(StatusCode::NOT_FOUND, "not_found", detail)
    })?;
    let purpose = purpose(&draft.path).unwrap_or_default();
    // The switcher must show the workspace that the form will act on.
    let owner =
        draft.fields.iter().find(|(name, _)| name == "owner").and_then(|(_, id)| id.parse().ok());
    let owners = owner.unwrap_or(user.caller.personal_workspace().into());
    let user = user.within(&context.service, owners).await.unwrap_or(user);
    Ok(html(&DraftPage { frame: user.frame(Section::Links), draft_id: token, purpose, draft }))
}

pub(super) async fn discard(
    context: Context,
    user: SignedIn,
    Path(token): Path<String>,
    _: Form<NoFields>,
) -> Response {
    if let Ok(token) = token.parse() {
        context.service.forms.discard_draft(user.caller.user_id(), &token).await;
    }
    user.redirect("/")
}

/// Describes what the form at `path` does, or returns `None` if it gets no draft. Forms that
/// remove, block or release something get none: the user should choose those again on their own
/// page.
fn purpose(path: &str) -> Option<String> {
    let segments: Vec<_> = path.split('/').skip(1).collect();
    Some(match segments.as_slice() {
        [""] => "shorten a link".into(),
        ["links", code] | ["domains", _, "links", code] => {
            format!("edit the link {}", Code::from_path(code)?)
        }
        ["campaigns", "new"] => "create a campaign".into(),
        ["keys"] => "create a key".into(),
        ["users"] => "invite a user".into(),
        ["workspaces"] => "create a workspace".into(),
        ["workspaces", _, "members"] => "add members to a workspace".into(),
        ["domains"] => "add a domain".into(),
        ["domains", host] => format!("change the pages of {host}"),
        ["moderation", "blocklist"] => "add to the blocklist".into(),
        _ => return None,
    })
}

impl Draft {
    fn listed(&self) -> Vec<(String, &str)> {
        let is_listed = |name: &str, value: &str| !value.is_empty() && !UNLISTED.contains(&name);
        let fields = self.fields.iter().filter(|(name, value)| is_listed(name, value));
        let label = |name: &str| name.replace("long_url", "destination").replace(['_', '-'], " ");
        let is_secret = |name: &str| name.contains("password") && !name.contains("remove");
        let shown = fields.map(|(name, value)| {
            (label(name), if is_secret(name) { "(not shown)" } else { value.as_str() })
        });
        shown.collect()
    }
}
