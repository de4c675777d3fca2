//! API keys.

use std::collections::HashMap;

use askama::Template;
use axum::{http::StatusCode, response::IntoResponse};
use hopwell_core::{ApiKey, KeyId, Label, UserId};
use hopwell_service::accounts::{IssuedKey, NewKey};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, NoFields, Section, SignedIn, format::name_of, html, refused,
};
use crate::{
    api::IdPath,
    app::Context,
    first_link_command,
    problem::{PageResult, Problem},
};

/// The page with a new key is stored in case the form is resent, so it must stay small.
const MAX_KEYS_BESIDE_NEW_KEY: usize = 50;

#[derive(Template)]
#[template(path = "dashboard/keys.html")]
struct Keys {
    frame: Frame,
    /// The keys, newest first.
    keys: Vec<ApiKey>,
    /// The names of the other users, whose keys an administrator also sees.
    others: HashMap<UserId, String>,
    viewer: UserId,
    issued: Option<IssuedKey>,
    server: String,
    fields: Fields,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    name: String,
    read_only: bool,
}

pub(super) async fn show(context: Context, user: SignedIn) -> PageResult {
    Ok(html(&Keys::of(&context, &user).await?))
}

/// Responds with the page and not a redirect, because the key cannot be read again.
pub(super) async fn issue(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    // The page is read first, so that nothing can fail between creating the key and showing it.
    let mut page = Keys::of(&context, &user).await?;
    let issue = async {
        let name = Label::key_name(&fields.name)?;
        let new = NewKey { name, user: None, read_only: fields.read_only };
        context.service.accounts.issue_key(&user.caller, new).await
    };
    Ok(match issue.await {
        Ok(issued) => {
            page.keys.insert(0, issued.key.clone());
            page.keys.truncate(MAX_KEYS_BESIDE_NEW_KEY);
            (StatusCode::CREATED, html(&Keys { issued: Some(issued), ..page })).into_response()
        }
        Err(error) => {
            let errors = FieldErrors::only("name", &error);
            refused(error, &Keys { fields, errors, ..page })
        }
    })
}

pub(super) async fn revoke(
    context: Context,
    user: SignedIn,
    IdPath(id): IdPath<KeyId>,
    _: Form<NoFields>,
) -> PageResult {
    context.service.accounts.revoke_key(&user.caller, id).await?;
    Ok(user.redirect("/keys"))
}

impl Keys {
    async fn of(context: &Context, user: &SignedIn) -> Result<Self, Problem> {
        let accounts = &context.service.accounts;
        let users = user.listable_users(&context.service).await?;
        let others = users.iter().filter(|other| other.id != user.caller.user_id());
        Ok(Self {
            frame: user.frame(Section::Keys),
            keys: accounts.keys(&user.caller).await?.into_iter().rev().collect(),
            others: others.map(|other| (other.id, name_of(other).to_owned())).collect(),
            viewer: user.caller.user_id(),
            issued: None,
            server: context.service.public_url().to_string(),
            fields: Fields::default(),
            errors: FieldErrors::default(),
        })
    }

    /// Names who issued the key, or returns `None` if its own user did.
    fn issuer_of(&self, key: &ApiKey) -> Option<&str> {
        Some(match key.issuers.latest().filter(|&issuer| issuer != key.user)? {
            issuer if issuer == self.viewer => "you",
            issuer => self.others.get(&issuer).map_or("an administrator", String::as_str),
        })
    }

    fn first_command(&self, issued: &IssuedKey) -> String {
        let (server, key) = (&self.server, issued.secret.reveal());
        if issued.key.read_only {
            return format!("curl {server}/api/v1/links -H \"Authorization: Bearer {key}\"");
        }
        first_link_command(server, key)
    }
}
