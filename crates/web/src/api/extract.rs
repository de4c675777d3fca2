//! Extractors for a request's path, query and headers. Every rejection is a problem document.

use std::{collections::HashMap, net::IpAddr, str::FromStr, sync::Arc};

use axum::{
    extract::{FromRequestParts, Path},
    http::{HeaderMap, StatusCode, header, request::Parts},
};
use hopwell_core::{
    Code, Domain, DomainSettings, ImageId, InvalidValue, JobId, KeySecret, LinkKey, OwnerId, time,
};
use hopwell_service::{
    Error,
    accounts::{Author, Caller, UserRef},
    links::{Idempotency, Precondition},
};
use jiff::Timestamp;
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::{
    IntoParams, PartialSchema,
    openapi::{
        Required,
        path::{Parameter, ParameterBuilder, ParameterIn},
    },
};

use super::ApiResult;
use crate::{Client, app::Context, problem::Problem, server::admission::admit_user};

const DEFAULT_PAGE_SIZE: usize = 100;
const MAX_PAGE_SIZE: usize = 1_000;

pub(crate) struct Authenticated(pub Caller);

impl FromRequestParts<Context> for Authenticated {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> ApiResult<Self> {
        let caller = context.service.accounts.authenticate(&bearer_key(&parts.headers)?).await?;
        admit_user(parts, &caller).await?;
        Ok(Self(caller))
    }
}

/// Authenticates a request that creates or blocks links. With several regions, these keep working
/// while the directory is down.
pub(super) struct EssentialCaller(pub Caller);

impl FromRequestParts<Context> for EssentialCaller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> ApiResult<Self> {
        let key = bearer_key(&parts.headers)?;
        let caller = context.service.accounts.authenticate_for_essentials(&key).await?;
        admit_user(parts, &caller).await?;
        Ok(Self(caller))
    }
}

pub(crate) fn bearer_key(headers: &HeaderMap) -> ApiResult<KeySecret> {
    let (_, key) = (headers.get(header::AUTHORIZATION))
        .and_then(|value| value.to_str().ok()?.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or_else(|| {
            let detail = "Send an API key in the header `Authorization: Bearer KEY`.";
            Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail)
        })?;
    Ok(key.trim().parse().map_err(|_| Error::UnknownKey)?)
}

/// The rate-limit address of a client that needs no API key.
pub(crate) struct AnonymousClient(pub IpAddr);

impl FromRequestParts<Context> for AnonymousClient {
    type Rejection = Problem;

    /// Refuses cross-site requests. Another site could otherwise use up its visitors' rate limits.
    async fn from_request_parts(parts: &mut Parts, _: &Context) -> ApiResult<Self> {
        let client =
            parts.extensions.get::<Client>().filter(|_| !is_from_another_site(&parts.headers));
        client.map(|client| Self(client.limited_as)).ok_or_else(|| {
            let detail = "This request was sent from another site, so nothing was changed.";
            Problem::new(StatusCode::FORBIDDEN, "forged_form", detail)
        })
    }
}

/// Checks `Sec-Fetch-Site`, which the browser sets and a page cannot change.
pub(crate) fn is_from_another_site(headers: &HeaderMap) -> bool {
    headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none")
}

/// The author of a new link: a key's user, or an anonymous client if the server allows that. A bad
/// key is refused, and never treated as anonymous.
pub(super) struct Creator(pub Author);

impl FromRequestParts<Context> for Creator {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> ApiResult<Self> {
        let has_key = parts.headers.contains_key(header::AUTHORIZATION);
        Ok(Self(match has_key || !context.service.allows_anonymous() {
            true => Author::User(EssentialCaller::from_request_parts(parts, context).await?.0),
            false => {
                Author::Anonymous(AnonymousClient::from_request_parts(parts, context).await?.0)
            }
        }))
    }
}

#[derive(IntoParams)]
#[into_params(names("domain"), parameter_in = Query)]
pub(crate) struct ChosenDomain(
    /// One of the server's domains.
    #[param(value_type = Option<String>)]
    pub Option<Domain>,
);

/// Names a parameter that the route reads apart from the others, so that an error can list it too.
#[derive(Clone)]
pub(super) struct AlsoTakes(pub &'static str);

impl FromRequestParts<Context> for ChosenDomain {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> ApiResult<Self> {
        #[derive(Deserialize)]
        struct Selection {
            domain: Option<String>,
        }
        parts.extensions.insert(AlsoTakes("domain"));
        let host = query::<Selection>(parts, |name| name == "domain")?.domain;
        Ok(Self(host.map(|host| context.service.domains.named(&host)).transpose()?))
    }
}

/// The domain that the request was sent to.
pub(crate) struct HostDomain(pub Arc<DomainSettings>);

impl FromRequestParts<Context> for HostDomain {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> ApiResult<Self> {
        let domains = &context.service.domains;
        let added = domains.at(|| parts.headers.get(header::HOST).map(|host| host.as_bytes()));
        Ok(Self(added.unwrap_or_else(|| domains.settings(&Domain::DEFAULT))))
    }
}

/// The domain that the path names.
pub(crate) struct DomainPath(pub Domain);

impl FromRequestParts<Context> for DomainPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> ApiResult<Self> {
        let host = segment(parts, "host").await.unwrap_or_default();
        Ok(Self(context.service.domains.named(&host)?))
    }
}

/// The link that the path names. The API has its domain in the query, and the dashboard in the path.
pub(crate) struct LinkPath(pub LinkKey);

impl FromRequestParts<Context> for LinkPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> ApiResult<Self> {
        let domain = match segment(parts, "host").await {
            Some(host) => context.service.domains.named(&host)?,
            None => ChosenDomain::from_request_parts(parts, context).await?.0.unwrap_or_default(),
        };
        let code = segment(parts, "code").await.and_then(|code| Code::requested(&code));
        Ok(Self(LinkKey { domain, code: code.ok_or(Error::NotFound("link"))? }))
    }
}

impl IntoParams for LinkPath {
    fn into_params(place: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let code = (ParameterBuilder::new().name("code").parameter_in(ParameterIn::Path))
            .description(Some("A short code or an alias. A `/` in it is written `%2F`."))
            .required(Required::True)
            .schema(Some(String::schema()));
        [vec![code.build()], ChosenDomain::into_params(place)].concat()
    }
}

/// The further alias that the path names.
pub(super) struct AliasPath(pub Code);

impl FromRequestParts<Context> for AliasPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> ApiResult<Self> {
        let alias = segment(parts, "alias").await.and_then(|alias| Code::requested(&alias));
        Ok(Self(alias.ok_or(Error::NotFound("further alias"))?))
    }
}

/// The id that the path names.
pub(crate) struct IdPath<T>(pub T);

impl<T: FromStr> FromRequestParts<Context> for IdPath<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> ApiResult<Self> {
        let id = segment(parts, "id").await.and_then(|id| id.parse().ok());
        Ok(Self(id.ok_or(Error::NotFound("id"))?))
    }
}

/// The delivery that the path names.
pub(crate) struct DeliveryPath(pub JobId);

impl FromRequestParts<Context> for DeliveryPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> ApiResult<Self> {
        let id = segment(parts, "delivery_id").await.and_then(|id| id.parse().ok());
        Ok(Self(id.ok_or(Error::NotFound("delivery"))?))
    }
}

/// The member that the path names, by id or by email address.
pub(crate) struct MemberPath(pub UserRef);

impl FromRequestParts<Context> for MemberPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> ApiResult<Self> {
        let user = segment(parts, "user_id").await.and_then(|user| user.parse().ok());
        Ok(Self(user.ok_or(Error::NotFound("user"))?))
    }
}

/// The name of the tag or the template that the path names.
pub(super) struct NamePath(pub String);

impl FromRequestParts<Context> for NamePath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> ApiResult<Self> {
        let name = Path::<String>::from_request_parts(parts, &()).await;
        Ok(Self(name.map_err(|_| Error::NotFound("name"))?.0))
    }
}

/// The workspace that the query names, or else the caller's default one.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct InWorkspace {
    /// A workspace's id. By default the key's workspace, or else the caller's personal one.
    pub owner: Option<String>,
}

impl InWorkspace {
    pub fn of(&self, caller: &Caller) -> Result<OwnerId, InvalidValue> {
        self.owner.as_ref().map_or(Ok(caller.default_workspace()), |id| workspace_id("owner", id))
    }
}

async fn segment(parts: &mut Parts, name: &str) -> Option<String> {
    Path::<HashMap<String, String>>::from_request_parts(parts, &()).await.ok()?.0.remove(name)
}

/// The query string without `domain`, which [`ChosenDomain`] reads.
pub(crate) struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Context> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> ApiResult<Self> {
        query(parts, |name| name != "domain").map(Self)
    }
}

/// A parameter with no value counts as absent, because forms send their empty fields that way.
pub(super) fn query<T: DeserializeOwned>(
    parts: &Parts,
    wanted: impl Fn(&str) -> bool,
) -> ApiResult<T> {
    let pairs: Vec<_> = (parts.uri.query().unwrap_or_default().split('&'))
        .filter(|pair| pair.split_once('=').is_some_and(|(k, v)| wanted(k) && !v.is_empty()))
        .collect();
    serde_urlencoded::from_str(&pairs.join("&")).map_err(|error| {
        let cause = error.to_string();
        let is_listing = cause.starts_with("unknown field");
        let other = parts.extensions.get::<AlsoTakes>().filter(|_| is_listing);
        let more = other.map(|AlsoTakes(name)| format!(", or `{name}`")).unwrap_or_default();
        Problem::invalid(format!("Cannot read the query: {cause}{more}."))
    })
}

pub(super) fn page_limit(limit: Option<&str>) -> Result<usize, InvalidValue> {
    (limit.map_or(Some(DEFAULT_PAGE_SIZE), |limit| limit.parse().ok()))
        .filter(|limit| (1..=MAX_PAGE_SIZE).contains(limit))
        .ok_or_else(|| InvalidValue(format!("`limit` is a number from 1 to {MAX_PAGE_SIZE}.")))
}

pub(super) fn timestamp(field: &str, text: &str) -> Result<Timestamp, InvalidValue> {
    time::parse(text).map_err(|cause| InvalidValue(format!("Cannot read `{field}`: {cause}.")))
}

pub(super) fn workspace_id(field: &str, text: &str) -> Result<OwnerId, InvalidValue> {
    text.parse().map_err(|_| {
        InvalidValue(format!("`{field}` is a workspace's id. /api/v1/workspaces lists them."))
    })
}

pub(crate) fn image_id(field: &str, text: &str) -> Result<ImageId, InvalidValue> {
    text.parse().map_err(|_| InvalidValue(format!("`{field}` is the id of an uploaded image.")))
}

/// Reads `If-Match`. Weak ETags count too, because proxies weaken them when they compress.
pub(super) fn precondition(headers: &HeaderMap) -> Precondition {
    let tags: Vec<_> = (headers.get_all(header::IF_MATCH).iter())
        .flat_map(|value| value.to_str().unwrap_or_default().split(','))
        .map(|tag| tag.trim().trim_start_matches("W/"))
        .collect();
    if tags.is_empty() || tags.contains(&"*") {
        return Precondition::AnyVersion;
    }
    Precondition::OneOf(tags.iter().filter_map(|tag| tag.trim_matches('"').parse().ok()).collect())
}

pub(super) fn idempotency(
    headers: &HeaderMap,
    body_hash: impl FnOnce() -> [u8; 32],
) -> ApiResult<Option<Idempotency>> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
    let key = key.to_str().map_err(|_| Problem::invalid("An idempotency key is ASCII text."))?;
    Ok(Some(Idempotency::new(key, body_hash())?))
}
