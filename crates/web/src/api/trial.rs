//! Trying a link as an imagined visitor.

use axum::Json;
use hopwell_core::campaign::Profile;
use hopwell_service::trial::Trial;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    ApiResult,
    extract::{Authenticated, LinkPath, Query},
};
use crate::app::Context;

/// Try a link as a visitor
///
/// Says where such a visitor would be sent now. No click is counted.
#[utoipa::path(get, path = "/api/v1/links/{code}/try", operation_id = "tryLink", tag = "Links",
    params(LinkPath, Visitor),
    responses((status = 200, description = "Where the visitor would go", body = TrialJson)),
)]
pub(super) async fn try_link(
    context: Context,
    Authenticated(caller): Authenticated,
    LinkPath(key): LinkPath,
    Query(visitor): Query<Visitor>,
) -> ApiResult<Json<TrialJson>> {
    let Visitor { country, os, device, language } = &visitor;
    let (view, visitor) = (
        context.service.links.get(&caller, &key).await?,
        Profile::parse(country, os, device, language)?,
    );
    Ok(Json(
        context.service.try_link(&key.domain, &view.link.settings, view.status, visitor).into(),
    ))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Visitor {
    /// A two-letter code, such as `DE`.
    country: String,
    /// Such as `ios`, `android` or `windows`.
    os: String,
    /// `desktop`, `mobile`, `tablet` or `other`.
    device: String,
    /// Such as `de` or `pt-BR`.
    language: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Trial)]
pub(crate) struct TrialJson {
    /// What decides the outcome, for a person.
    reason: String,
    /// Several for an A/B test, and none if the visitor would get an error page.
    destinations: Vec<Chance>,
}

#[derive(Serialize, ToSchema)]
struct Chance {
    long_url: String,
    /// From 0 to 1.
    probability: f64,
}

impl From<Trial> for TrialJson {
    fn from(Trial { reason, destinations }: Trial) -> Self {
        let destinations = destinations
            .into_iter()
            .map(|(to, probability)| Chance { long_url: to.as_str().to_owned(), probability });
        Self { reason, destinations: destinations.collect() }
    }
}
