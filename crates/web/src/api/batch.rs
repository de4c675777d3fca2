//! Creating many links in one request.

pub(super) mod changes;

use std::fmt;

use axum::{Json, http::HeaderMap};
use hopwell_core::InvalidValue;
use hopwell_service::{
    Notice,
    links::{BATCH_LIMIT, LinkView},
};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeOwned},
};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::{self, BufferedBody},
    extract::{self, ChosenDomain, EssentialCaller},
    json,
    link_json::LinkJson,
    link_request::CreateLink,
};
use crate::{app::Context, problem::Problem};

/// Create up to 1,000 links
///
/// A refused item stops none of the others.
#[utoipa::path(post, path = "/api/v1/batch", operation_id = "createLinks", tag = "Links",
    params(("Idempotency-Key" = Option<String>, Header, nullable = false,
        description = "For 24 hours, a repeat with this key completes and returns the same links"),
        ChosenDomain),
    request_body = Batch,
    responses(
        (status = 200, description = "A link or a problem for each item", body = BatchResults),
        (status = 429, description = "`rate_limited`, with `Retry-After`"),
    ),
)]
pub(super) async fn create(
    context: Context,
    EssentialCaller(caller): EssentialCaller,
    ChosenDomain(domain): ChosenDomain,
    headers: HeaderMap,
    body: BufferedBody<{ body::MAX_BATCH_BODY_BYTES }>,
) -> ApiResult<Json<BatchResults>> {
    let Batch { links } = json::parse_typed(body.bytes())?;
    let documents = || links.iter().map(|item| item.get().as_bytes());
    let fingerprint = || json::fingerprint("batch", domain.as_ref(), documents());
    let idempotency = extract::idempotency(&headers, fingerprint)?;
    let mut items = Vec::new();
    for document in documents() {
        let link = item::<CreateLink>(document);
        items.push(link.and_then(|link| link.checked(&context.service, domain.as_ref())));
    }
    drop(body);
    let outcomes = context.service.links.create_batch(&caller, items, idempotency).await?;
    let notices = |_, view: &LinkView| context.service.notices_on_new(&view.link.settings);
    Ok(Json(BatchResults::new(outcomes, &context, notices)))
}

fn item<T: DeserializeOwned>(document: &[u8]) -> hopwell_service::Result<T> {
    if document.len() > body::MAX_BODY_BYTES {
        let message = format!("An item can take {} bytes.", body::MAX_BODY_BYTES);
        return Err(InvalidValue(message).into());
    }
    Ok(json::parse(document)?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Batch<'a> {
    #[serde(borrow, deserialize_with = "up_to_the_limit")]
    #[schema(value_type = Vec<CreateLink>, max_items = 1000)]
    links: Vec<&'a RawValue>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct BatchResults {
    /// In the order of the request.
    results: Vec<BatchResult>,
}

impl BatchResults {
    /// `notices` gets an item's index and its link.
    fn new(
        outcomes: Vec<hopwell_service::Result<LinkView>>,
        context: &Context,
        notices: impl Fn(usize, &LinkView) -> Vec<Notice>,
    ) -> Self {
        let results = outcomes.into_iter().enumerate().map(|(index, outcome)| match outcome {
            Ok(view) => {
                let notices = notices(index, &view);
                let link = LinkJson::new(view, context.service.public_url());
                BatchResult::Link(Box::new(link.with_notices(notices)))
            }
            Err(error) => BatchResult::Problem(error.into()),
        });
        Self { results: results.collect() }
    }
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum BatchResult {
    Link(Box<LinkJson>),
    Problem(Problem),
}

/// Fails as soon as the list exceeds the limit, because a body can hold millions of items.
fn up_to_the_limit<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<&'de RawValue>, D::Error> {
    struct Items;

    impl<'de> de::Visitor<'de> for Items {
        type Value = Vec<&'de RawValue>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a list of links")
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let mut items = Vec::new();
            while let Some(item) = list.next_element()? {
                if items.len() == BATCH_LIMIT {
                    return Err(de::Error::custom(format!("a batch can have {BATCH_LIMIT} links")));
                }
                items.push(item);
            }
            Ok(items)
        }
    }

    list.deserialize_seq(Items)
}
