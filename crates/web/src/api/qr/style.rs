//! A workspace's default colours and logo for QR codes.

use axum::Json;
use hopwell_core::QrStyle;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    api::{
        ApiResult, Authenticated, BufferedBody, Query,
        extract::InWorkspace,
        image_id,
        json::{self, present, replacement},
    },
    app::Context,
};

/// Read a workspace's QR style
#[utoipa::path(get, path = "/api/v1/qr-style", operation_id = "getQrStyle", tag = "Branding",
    params(InWorkspace),
    responses((status = 200, description = "The style of its links' QR codes", body = StyleJson)),
)]
pub(in crate::api) async fn get(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
) -> ApiResult<Json<StyleJson>> {
    Ok(Json(context.service.presets.qr_style(&caller, Some(query.of(&caller)?)).await?.into()))
}

/// Change a workspace's QR style
///
/// For managers. A merge patch: what is absent stays, and `null` brings back the default.
#[utoipa::path(patch, path = "/api/v1/qr-style", operation_id = "editQrStyle", tag = "Branding",
    params(InWorkspace),
    request_body = StyleJson,
    responses(
        (status = 200, description = "The style as it now is", body = StyleJson),
        (status = 400, description = "The colours have too little contrast to scan"),
    ),
)]
pub(in crate::api) async fn edit(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
    body: BufferedBody,
) -> ApiResult<Json<StyleJson>> {
    let StyleJson { color, background, logo } = json::parse(body.bytes())?;
    let (presets, owner, plain) =
        (&context.service.presets, query.of(&caller)?, QrStyle::default());
    let old = presets.qr_style(&caller, Some(owner)).await?;
    let patched = |typed, old, plain| {
        replacement(typed, |color: String| color.parse().map(Some))
            .map(|new| new.map_or(old, |new| new.unwrap_or(plain)))
    };
    let style = QrStyle {
        color: patched(color, old.color, plain.color)?,
        background: patched(background, old.background, plain.background)?,
        logo: replacement(logo, |id| image_id("logo", &id).map(Some))?.unwrap_or(old.logo),
    };
    presets.set_qr_style(&caller, owner, style).await?;
    Ok(Json(style.into()))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = QrStyle)]
pub(in crate::api) struct StyleJson {
    #[serde(default, deserialize_with = "present")]
    #[schema(example = "1a2b3c")]
    color: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(example = "ffffff")]
    background: Option<Option<String>>,
    /// The id of an uploaded image.
    #[serde(default, deserialize_with = "present")]
    logo: Option<Option<String>>,
}

impl From<QrStyle> for StyleJson {
    fn from(QrStyle { color, background, logo }: QrStyle) -> Self {
        let [color, background] = [color, background].map(|color| Some(Some(color.to_string())));
        Self { color, background, logo: Some(logo.map(|id| id.to_string())) }
    }
}
