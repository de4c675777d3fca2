//! What the OpenAPI document says besides the handlers' own descriptions.

use hopwell_core::PublicUrl;
use utoipa::{
    OpenApi,
    openapi::{
        self, Content, Ref, RefOr, Response, Server,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use crate::problem::{self, Problem};

#[derive(OpenApi)]
#[openapi(
    info(title = "Hopwell", description = "Shortens links, and counts who follows them."),
    components(schemas(Problem)),
    security(("api_key" = []))
)]
struct Base;

pub(super) fn document(paths: openapi::OpenApi, public_url: &PublicUrl) -> openapi::OpenApi {
    let mut document = Base::openapi().merge_from(paths);
    document.servers = Some(vec![Server::new(public_url.to_string())]);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("api_key", bearer);

    let items = document.paths.paths.values_mut();
    let operations =
        items.flat_map(|item| [&mut item.get, &mut item.post, &mut item.patch, &mut item.delete]);
    for operation in operations.flatten() {
        let responses = &mut operation.responses.responses;
        responses.insert("default".into(), Response::new("Any other refusal").into());
        for (status, response) in responses {
            if let (false, RefOr::T(response)) = (status.starts_with('2'), response) {
                let content = Content::new(Some(Ref::from_schema_name("Problem")));
                response.content.insert(problem::MEDIA_TYPE.into(), content.into());
            }
        }
    }
    document
}
