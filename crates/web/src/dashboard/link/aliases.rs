//! Adding and removing a link's further aliases.

use hopwell_core::{Alias, Code, Link, PublicUrl};
use hopwell_service::Error;
use serde::Deserialize;

use super::LinkPage;
use crate::{
    api::LinkPath,
    app::Context,
    dashboard::{
        FieldErrors, Form, SignedIn, format, refused,
        urls::{self, QueryParams},
    },
    problem::PageResult,
};

#[derive(Default)]
pub(super) struct Aliases {
    pub rows: Vec<Row>,
    pub typed: String,
    pub errors: FieldErrors,
}

pub(super) struct Row {
    pub code: Code,
    pub short_url: String,
    pub name: String,
    /// Under this path, the dashboard draws QR codes that hold the alias.
    pub path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::dashboard) struct Fields {
    further_alias: String,
    remove: String,
}

impl Aliases {
    pub fn of(link: &Link, public_url: &PublicUrl) -> Self {
        let row = |code: &Code| {
            let key = link.key.with_code(code.clone());
            let short_url = public_url.short_url(&key);
            Row {
                name: format::readable(&short_url),
                path: urls::of_link(&key),
                code: key.code,
                short_url,
            }
        };
        Self { rows: link.settings.extra.aliases.iter().map(row).collect(), ..Self::default() }
    }
}

pub(in crate::dashboard) async fn change(
    context: Context,
    user: SignedIn,
    LinkPath(key): LinkPath,
    Form(Fields { further_alias: typed, remove }): Form<Fields>,
) -> PageResult {
    let (links, caller) = (&context.service.links, &user.caller);
    let change = async {
        match Code::requested(&remove) {
            Some(alias) => links.remove_alias(caller, &key, &alias).await.map(|()| "remove-alias"),
            None => links
                .add_alias(caller, &key, &Alias::parse(typed.trim())?)
                .await
                .map(|_| "add-alias"),
        }
    };
    let error = match change.await {
        Ok(done) => return Ok(user.redirect(&format!("{}?done={done}", urls::of_link(&key)))),
        Err(error @ Error::SignedOut) => return Err(error.into()),
        Err(error) => error,
    };
    let mut page = LinkPage::read(&context.service, &user, &key, &QueryParams::default()).await?;
    (page.aliases.typed, page.aliases.errors) = (typed, FieldErrors::only("further_alias", &error));
    Ok(refused(error, &page))
}
