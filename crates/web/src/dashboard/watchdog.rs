//! The watchdog's page for administrators, and the fetches that a user asks for.

use askama::Template;
use axum::{Json, response::Response};
use base64::{Engine, prelude::BASE64_STANDARD};
use hopwell_core::{Destination, ShownHost};
use hopwell_service::watchdog::WatchdogConfig;
use serde::Deserialize;

use super::{
    Form, Frame, NoFields, Section, SignedIn, builder::CardPreview, error_page::for_script, format,
    html, urls,
};
use crate::{api::LinkPath, app::Context, problem::PageResult};

#[derive(Template)]
#[template(path = "dashboard/watchdog.html")]
struct Watchdog<'a> {
    frame: Frame,
    config: Option<&'a WatchdogConfig>,
}

pub(super) async fn show(context: Context, admin: SignedIn) -> PageResult {
    admin.caller.must_be_admin()?;
    Ok(html(&Watchdog {
        frame: admin.frame(Section::Server),
        config: context.service.watchdog.config(),
    }))
}

pub(super) async fn check(
    context: Context,
    user: SignedIn,
    LinkPath(key): LinkPath,
    _: Form<NoFields>,
) -> PageResult {
    let link = context.service.watchdog.check_now(&user.caller, &key).await?.link;
    Ok(user.redirect(&format!("{}?done=check", urls::of_link(&link.key))))
}

#[derive(Deserialize)]
pub(super) struct Wanted {
    #[serde(default)]
    owner: String,
    long_url: String,
}

/// Answers the builder's script with the card that a page gives itself.
pub(super) async fn page_card(
    context: Context,
    user: SignedIn,
    Form(wanted): Form<Wanted>,
) -> Response {
    for_script(async {
        let (service, page) = (&context.service, Destination::parse(&wanted.long_url)?);
        let scope = user.within_named(service, &wanted.owner).await?.viewer.scope;
        let owner = scope.owners.workspace().unwrap_or(user.caller.personal_workspace());
        let card = service.watchdog.card_of(&user.caller, owner, &page).await?;
        Ok(Json(CardPreview {
            title: card.title.unwrap_or_else(|| ShownHost::of(page.as_str()).ascii),
            description: card.failure.or(card.description).unwrap_or_default(),
            image: card
                .jpeg
                .map(|file| format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(file))),
            remark: String::new(),
            is_left_to_page: true,
        }))
    })
    .await
}
