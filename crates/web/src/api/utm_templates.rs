//! A workspace's saved sets of UTM parameters.

use axum::{Json, http::StatusCode};
use hopwell_core::{InvalidValue, Label, Utm};
use hopwell_service::presets::UtmTemplate;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, InWorkspace, NamePath, Query},
    json,
};
use crate::app::Context;

/// List UTM templates
#[utoipa::path(get, path = "/api/v1/utm-templates", operation_id = "listUtmTemplates", tag = "Campaigns",
    params(InWorkspace),
    responses((status = 200, description = "A workspace's templates, by name", body = TemplateList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
    Query(query): Query<InWorkspace>,
) -> ApiResult<Json<TemplateList>> {
    let templates = context.service.presets.utm_templates(&caller, query.of(&caller)?).await?;
    Ok(Json(TemplateList {
        templates: templates.into_iter().map(|it| NamedUtm::new(it.name, it.utm)).collect(),
    }))
}

/// Save a UTM template
///
/// It replaces the template of the same name. Each template is also a channel for campaigns.
#[utoipa::path(put, path = "/api/v1/utm-templates/{name}", operation_id = "saveUtmTemplate", tag = "Campaigns",
    params(("name" = String, Path), InWorkspace),
    request_body = UtmJson,
    responses((status = 200, description = "The template", body = NamedUtm)),
)]
pub(super) async fn save(
    context: Context,
    Authenticated(caller): Authenticated,
    NamePath(name): NamePath,
    Query(query): Query<InWorkspace>,
    body: BufferedBody,
) -> ApiResult<Json<NamedUtm>> {
    let utm = json::parse::<UtmJson>(body.bytes())?.checked()?;
    let template = UtmTemplate { name: Label::name_of("template", &name)?, utm };
    context.service.presets.save_utm_template(&caller, query.of(&caller)?, &template).await?;
    Ok(Json(NamedUtm::new(template.name, template.utm)))
}

/// Delete a UTM template
///
/// Links that were made with it do not change.
#[utoipa::path(delete, path = "/api/v1/utm-templates/{name}", operation_id = "deleteUtmTemplate", tag = "Campaigns",
    params(("name" = String, Path), InWorkspace),
    responses((status = 204, description = "It is deleted")),
)]
pub(super) async fn delete(
    context: Context,
    Authenticated(caller): Authenticated,
    NamePath(name): NamePath,
    Query(query): Query<InWorkspace>,
) -> ApiResult<StatusCode> {
    context.service.presets.delete_utm_template(&caller, query.of(&caller)?, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub(super) struct TemplateList {
    templates: Vec<NamedUtm>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct NamedUtm {
    name: String,
    utm: UtmJson,
}

impl NamedUtm {
    pub fn new(name: Label, Utm(values): Utm) -> Self {
        let [source, medium, campaign, term, content] =
            values.map(|value| (!value.is_empty()).then_some(value));
        Self { name: name.into_string(), utm: UtmJson { source, medium, campaign, term, content } }
    }
}

/// The values of `utm_source`, `utm_medium` and so on.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Utm)]
pub(super) struct UtmJson {
    #[schema(example = "newsletter")]
    source: Option<String>,
    #[schema(example = "email")]
    medium: Option<String>,
    campaign: Option<String>,
    term: Option<String>,
    content: Option<String>,
}

impl UtmJson {
    fn checked(self) -> Result<Utm, InvalidValue> {
        Utm::parse(
            [self.source, self.medium, self.campaign, self.term, self.content]
                .map(Option::unwrap_or_default),
        )
    }
}
