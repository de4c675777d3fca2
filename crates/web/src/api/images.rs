//! Uploaded images, for social cards and logos.

use axum::{Json, http::StatusCode};
use hopwell_core::{Image, ImageId, PublicUrl};
use hopwell_service::images::MAX_UPLOAD_BYTES;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, IdPath, InWorkspace, Query},
    qr::Binary,
};
use crate::app::Context;

/// Upload an image
///
/// The body is a PNG or JPEG file of up to 10 MiB and 25 megapixels. It is re-encoded without its
/// metadata, at up to 1,200 pixels a side. Anybody who has its `url` can fetch it.
#[utoipa::path(post, path = "/api/v1/images", operation_id = "uploadImage", tag = "Branding",
    params(InWorkspace),
    request_body(description = "A PNG or JPEG file", content((Binary = "application/octet-stream"))),
    responses((status = 201, description = "The image. The same file gives the same image again", body = ImageJson)),
)]
pub(super) async fn upload(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
    body: BufferedBody<MAX_UPLOAD_BYTES>,
) -> ApiResult<(StatusCode, Json<ImageJson>)> {
    let image =
        context.service.images.upload(&caller, query.of(&caller)?, body.into_bytes()).await?;
    Ok((StatusCode::CREATED, Json(ImageJson::new(image, context.service.public_url()))))
}

/// List images
#[utoipa::path(get, path = "/api/v1/images", operation_id = "listImages", tag = "Branding",
    params(InWorkspace),
    responses((status = 200, description = "A workspace's images, newest first", body = ImageList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
) -> ApiResult<Json<ImageList>> {
    let images = context.service.images.list(&caller, query.of(&caller)?).await?.into_iter();
    Ok(Json(ImageList {
        images: images.map(|it| ImageJson::new(it, context.service.public_url())).collect(),
    }))
}

/// Delete an image
///
/// Cards and QR codes that use it are then shown without it. A domain's logo cannot be deleted, and only a
/// manager can delete the logo of the workspace's QR codes.
#[utoipa::path(delete, path = "/api/v1/images/{id}", operation_id = "deleteImage", tag = "Branding",
    params(("id" = String, Path)),
    responses((status = 204, description = "It is deleted")),
)]
pub(super) async fn delete(
    context: Context,
    Authenticated(caller): Authenticated,
    IdPath(id): IdPath<ImageId>,
) -> ApiResult<StatusCode> {
    context.service.images.delete(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub(super) struct ImageList {
    images: Vec<ImageJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Image)]
pub(crate) struct ImageJson {
    /// For a `logo`.
    id: String,
    /// For a card's `image_url`.
    url: String,
    owner_id: String,
    media_type: String,
    width: u32,
    height: u32,
    bytes: u64,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

impl ImageJson {
    pub fn new(image: Image, public_url: &PublicUrl) -> Self {
        let Image { id, owner, created_at, media_type, width, height, bytes, .. } = image;
        let (url, owner_id) = (id.url(public_url), owner.to_string());
        Self { id: id.to_string(), url, owner_id, media_type, width, height, bytes, created_at }
    }
}
