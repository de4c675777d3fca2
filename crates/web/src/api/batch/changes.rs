//! Editing and deleting many links in one request.

use axum::{Json, http::Uri};
use hopwell_core::{Code, Domain, LinkKey, Patch};
use hopwell_service::{Error, Result, Service, links::LinkView};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use super::{Batch, BatchResults, item};
use crate::{
    api::{
        ApiResult,
        body::{BufferedBody, MAX_BATCH_BODY_BYTES},
        extract::{Authenticated, ChosenDomain, Query},
        json,
        link_request::{EditLink, domain_of},
        links::DeleteQuery,
    },
    app::Context,
    problem::Problem,
};

/// Edit up to 1,000 links
///
/// A refused item stops none of the others. Several items for one link apply in order.
#[utoipa::path(post, path = "/api/v1/batch/edit", operation_id = "editLinks", tag = "Links",
    params(ChosenDomain),
    request_body = EditBatch,
    responses((status = 200, description = "A link or a problem for each item", body = BatchResults)),
)]
pub(in crate::api) async fn edit(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    body: BufferedBody<MAX_BATCH_BODY_BYTES>,
) -> ApiResult<Json<BatchResults>> {
    let (service, Batch { links }) = (&context.service, json::parse_typed(body.bytes())?);
    let parse = |document: &[u8]| -> Result<(LinkKey, Patch)> {
        let mut fields: Map<String, Value> = item(document)?;
        let name = ["short_code", "domain"].into_iter().filter_map(|it| fields.remove_entry(it));
        let key = json::from_fields::<LinkName>(name.collect())?.key(service, domain.as_ref())?;
        Ok((key, json::from_fields::<EditLink>(fields)?.checked()?))
    };
    let items = Vec::from_iter(links.iter().map(|item| parse(item.get().as_bytes())));
    drop(body);
    let outcomes = service.links.edit_batch(&caller, &items).await?;
    let notices = |index: usize, view: &LinkView| match &items[index] {
        Ok((_, patch)) => service.notices_after(patch, &view.link.settings),
        Err(_) => Vec::new(),
    };
    Ok(Json(BatchResults::new(outcomes, &context, notices)))
}

/// Delete up to 1,000 links
///
/// A refused item stops none of the others.
#[utoipa::path(post, path = "/api/v1/batch/delete", operation_id = "deleteLinks", tag = "Links",
    params(DeleteQuery, ChosenDomain),
    request_body = DeleteBatch,
    responses((status = 200, description = "A deleted link or a problem for each item", body = DeleteResults)),
)]
pub(in crate::api) async fn delete(
    context: Context,
    Authenticated(caller): Authenticated,
    ChosenDomain(domain): ChosenDomain,
    Query(query): Query<DeleteQuery>,
    uri: Uri,
    body: BufferedBody<MAX_BATCH_BODY_BYTES>,
) -> ApiResult<Json<DeleteResults>> {
    let (service, is_to_bin) = (&context.service, query.is_to_bin(&uri)?);
    let Batch { links } = json::parse_typed(body.bytes())?;
    let parse = |document: &[u8]| item::<LinkName>(document)?.key(service, domain.as_ref());
    let keys = Vec::from_iter(links.iter().map(|item| parse(item.get().as_bytes())));
    drop(body);
    let outcomes = service.links.delete_batch(&caller, keys, is_to_bin).await?;
    let results = outcomes.into_iter().map(|outcome| match outcome {
        Ok(key) => DeleteResult::Deleted(DeletedLink {
            short_code: key.code.to_string(),
            short_url: service.public_url().short_url(&key),
            status: if is_to_bin { "in_bin" } else { "deleted" },
        }),
        Err(error) => DeleteResult::Problem(error.into()),
    });
    Ok(Json(DeleteResults { results: results.collect() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct LinkName {
    #[schema(example = "CODE")]
    short_code: String,
    /// The link's domain, unless it is the default one.
    domain: Option<String>,
}

impl LinkName {
    fn key(self, service: &Service, chosen: Option<&Domain>) -> Result<LinkKey> {
        let domain = domain_of(service, self.domain.as_deref(), chosen)?;
        Ok(LinkKey {
            domain,
            code: Code::requested(&self.short_code).ok_or(Error::NotFound("link"))?,
        })
    }
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the body, whose items are parsed one by one")]
struct EditBatch {
    #[schema(value_type = Vec<NamedEdit>, max_items = 1000)]
    links: (),
}

/// An edit, with the name of its link.
struct NamedEdit;

impl PartialSchema for NamedEdit {
    fn schema() -> RefOr<Schema> {
        let mut schema = LinkName::schema();
        if let (RefOr::T(Schema::Object(own)), RefOr::T(Schema::Object(edit))) =
            (&mut schema, EditLink::schema())
        {
            own.properties.extend(edit.properties);
        }
        schema
    }
}

impl ToSchema for NamedEdit {}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the body, whose items are parsed one by one")]
struct DeleteBatch {
    #[schema(max_items = 1000)]
    links: Vec<LinkName>,
}

#[derive(Serialize, ToSchema)]
pub(in crate::api) struct DeleteResults {
    /// In the order of the request.
    results: Vec<DeleteResult>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum DeleteResult {
    Deleted(DeletedLink),
    Problem(Problem),
}

#[derive(Serialize, ToSchema)]
struct DeletedLink {
    short_code: String,
    short_url: String,
    /// `deleted` or `in_bin`.
    status: &'static str,
}
