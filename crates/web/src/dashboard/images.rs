//! Uploading an image from a page's script, and serving images and sites' icons to anybody.

use axum::{
    Json,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use hopwell_core::{IconId, ImageId};
use hopwell_service::images::MAX_UPLOAD_BYTES;

use super::{SignedIn, error_page::for_script, form::check_script, urls::QueryParams};
use crate::{
    api::{BufferedBody, IdPath, images::ImageJson},
    app::Context,
    problem::{PageResult, Problem},
    server::admission::PublicPage,
};

pub(super) async fn upload(
    context: Context,
    user: SignedIn,
    params: QueryParams,
    headers: HeaderMap,
    body: Result<BufferedBody<MAX_UPLOAD_BYTES>, Problem>,
) -> Response {
    for_script(async {
        check_script(&headers, &context)?;
        let user = user.within_named(&context.service, params.text("owner")).await?;
        let owner =
            user.viewer.scope.owners.workspace().unwrap_or(user.caller.personal_workspace());
        let image = context.service.images.upload(&user.caller, owner, body?.into_bytes()).await?;
        Ok(Json(ImageJson::new(image, context.service.public_url())))
    })
    .await
}

pub(super) async fn serve(
    context: Context,
    _: PublicPage,
    IdPath(id): IdPath<ImageId>,
) -> PageResult {
    let (media_type, file) = context.service.images.file(id).await?;
    // An image never changes, but a deleted one should not outlive the day in a cache.
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "public, max-age=86400".into()),
    ];
    Ok((headers, file).into_response())
}

pub(super) async fn serve_icon(
    context: Context,
    _: PublicPage,
    IdPath(id): IdPath<IconId>,
) -> PageResult {
    let headers = [
        (header::CONTENT_TYPE, "image/png"),
        (header::CACHE_CONTROL, "private, max-age=31536000, immutable"),
    ];
    Ok((headers, context.service.watchdog.icon(id).await?).into_response())
}
