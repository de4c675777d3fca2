//! The form handler that all moderation buttons share.

use hopwell_core::{Label, Pattern};
use hopwell_service::links::Precondition;
use serde::Deserialize;

use crate::{
    app::Context,
    dashboard::{
        Form, SignedIn,
        sign_in::safe_next_path,
        urls::{self, QueryParams},
    },
    problem::{PageResult, Problem},
};

#[derive(Deserialize)]
pub(in crate::dashboard) struct Fields {
    action: String,
    /// The page to return to, relative to the dashboard's root.
    back: String,
    #[serde(default)]
    code: String,
    /// The link's version when the page was rendered.
    version: Option<u32>,
    #[serde(default)]
    host: String,
    #[serde(default)]
    user: String,
    #[serde(default)]
    reason: String,
}

pub(in crate::dashboard) async fn apply(
    context: Context,
    admin: SignedIn,
    Form(Fields { action, back, code, version, host, user, reason }): Form<Fields>,
) -> PageResult {
    let (moderator, caller) = (&context.service.moderator, &admin.caller);
    let key = urls::referenced(&code);
    let seen = version.map_or(Precondition::AnyVersion, |seen| Precondition::OneOf(vec![seen]));
    match action.as_str() {
        "block" => moderator.block(caller, &key?, Label::reason(&reason)?).await?,
        "release" => moderator.release(caller, &key?, &seen).await?,
        "dismiss" => moderator.dismiss(caller, &key?, &seen).await?,
        "uphold" => moderator.uphold(caller, &key?).await?,
        // The abuse reports are closed last, so that the item stays in the queue if a step fails.
        "uphold_and_block_host" => {
            let note = Label::reason(&format!("Reports of /{}", code.trim_start_matches('/')))?;
            moderator.add_entry(caller, Pattern::of_host_name(&host)?, note).await?;
            moderator.uphold(caller, &key?).await?;
        }
        "uphold_and_suspend" => {
            moderator.set_suspended(caller, user.parse()?, true).await?;
            moderator.uphold(caller, &key?).await?;
        }
        "suspend" => moderator.set_suspended(caller, user.parse()?, true).await?,
        "reinstate" => moderator.set_suspended(caller, user.parse()?, false).await?,
        "clear_score" => moderator.clear_strikes(caller, user.parse()?).await?,
        _ => return Err(Problem::invalid("There is no such action.")),
    }
    let back = safe_next_path(&back);
    let (path, query) = back.split_once('?').unwrap_or((back, ""));
    Ok(admin.redirect(&QueryParams::parse(query).with("done", &action).at(path)))
}

/// Returns the message that a page shows after an action.
pub(in crate::dashboard) fn outcome(params: &QueryParams) -> Option<&'static str> {
    Some(match params.get("done")? {
        "block" | "uphold" => "The link is blocked.",
        "release" => "The link is released. No rescan will take it down for the same cause.",
        "dismiss" => "The reports are dismissed.",
        "uphold_and_block_host" => "The host is on the blocklist, and links to it are taken down.",
        "uphold_and_suspend" | "suspend" => "The account is suspended, and its links are blocked.",
        "reinstate" => "The suspension is lifted.",
        "clear_score" => "The strikes are cleared.",
        "add_entry" => {
            "Added to the blocklist. Links that you released from this entry earlier still work."
        }
        "remove_entry" => "The entry is removed, and the links that only it held work again.",
        _ => return None,
    })
}
