//! QR codes to show and to download.

use axum::{
    Extension,
    response::{IntoResponse, Response},
};
use hopwell_core::{Code, LinkKey};

use super::{SignedIn, error_page::for_script, urls::QueryParams};
use crate::{
    api::{
        ChosenDomain, LinkPath, Query,
        qr::{self, Format, Painter, QrOptions},
    },
    app::Context,
    problem::PageResult,
};

pub(super) async fn of_link(
    Extension(format): Extension<Format>,
    context: Context,
    user: SignedIn,
    LinkPath(key): LinkPath,
    Query(options): Query<QrOptions>,
) -> PageResult {
    let response = qr::answer(&context.service, &user.caller, &key, format, options).await?;
    Ok((qr::attachment(key.code.as_str(), format.extension()), response).into_response())
}

pub(super) async fn of_tag(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let owner = user.scope()?.workspace()?;
    qr::archive(&context.service, &user.caller, owner, params.text("tag"), options(&params)).await
}

/// Draws the code of a link that need not exist yet. Without `code` it leads to the domain's front
/// page, so that a sample never leads to somebody's link.
pub(super) async fn preview(
    context: Context,
    user: SignedIn,
    ChosenDomain(domain): ChosenDomain,
    params: QueryParams,
) -> Response {
    for_script(async {
        let (service, domain) = (&context.service, domain.unwrap_or_default());
        let url = match Code::requested(params.text("code")) {
            Some(code) => service.public_url().short_url(&LinkKey { domain, code }),
            None => format!("{}/", service.public_url().base_of(&domain)),
        };
        let owner = user.scope()?.owners.workspace();
        Painter::new(service, &user.caller, owner, &options(&params))
            .await?
            .respond(&url, Format::Svg)
    })
    .await
}

fn options(params: &QueryParams) -> QrOptions {
    let [size, margin, error_correction, color, background, logo] =
        ["size", "margin", "error_correction", "color", "background", "logo"]
            .map(|name| params.get(name).map(str::to_owned));
    QrOptions { size, margin, error_correction, color, background, logo }
}
