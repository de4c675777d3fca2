//! QR codes.

mod archive;
mod options;
mod render;
pub(super) mod style;

pub(crate) use archive::archive;
use axum::{http::request::Parts, response::Response};
pub(crate) use options::QrOptions;
pub(crate) use render::{Format, Painter, answer, attachment, inline_svg};
use utoipa::ToSchema;

use super::{
    ApiResult,
    extract::{AlsoTakes, Authenticated, InWorkspace, LinkPath, NamePath, Query, query},
};
use crate::app::Context;

/// Draw a link's QR code as SVG
///
/// It holds the short URL with `?qr`, so that scans are counted apart from other clicks.
#[utoipa::path(get, path = "/api/v1/links/{code}/qr.svg", operation_id = "getQrSvg", tag = "Links",
    params(LinkPath, QrOptions),
    responses((status = 200, description = "The code", content((Binary = "image/svg+xml")))),
)]
pub(super) async fn svg(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(options): Query<QrOptions>,
) -> ApiResult<Response> {
    answer(&context.service, &caller, &key, Format::Svg, options).await
}

/// Draw a link's QR code as PNG
///
/// Every module is the same whole number of pixels wide. What is left of `size` widens the margin.
#[utoipa::path(get, path = "/api/v1/links/{code}/qr.png", operation_id = "getQrPng", tag = "Links",
    params(LinkPath, QrOptions),
    responses((status = 200, description = "The code", content((Binary = "image/png")))),
)]
pub(super) async fn png(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(options): Query<QrOptions>,
) -> ApiResult<Response> {
    answer(&context.service, &caller, &key, Format::Png, options).await
}

/// Download the QR codes of a tag or a campaign
///
/// A ZIP file with a PNG and an SVG for each link, for up to 200 links.
#[utoipa::path(get, path = "/api/v1/tags/{tag}/qr.zip", operation_id = "getQrZip", tag = "Tags",
    params(("tag" = String, Path), InWorkspace, QrOptions),
    responses((status = 200, description = "The file", content((Binary = "application/zip")))),
)]
pub(super) async fn zip(
    context: Context,
    Authenticated(caller): Authenticated,
    NamePath(tag): NamePath,
    mut request: Parts,
) -> ApiResult<Response> {
    request.extensions.insert(AlsoTakes("owner"));
    let owner = query::<InWorkspace>(&request, |name| name == "owner")?.of(&caller)?;
    archive(&context.service, &caller, owner, &tag, query(&request, |name| name != "owner")?).await
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(super) struct Binary(#[expect(dead_code, reason = "it only describes a body")] Vec<u8>);
