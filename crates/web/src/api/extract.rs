//! What handlers take from a request's head. Every refusal is a problem document.

use std::{collections::HashMap, net::IpAddr, str::FromStr};

use axum::{
    extract::{FromRequestParts, Path},
    http::{HeaderMap, StatusCode, header, request::Parts},
};
use hopwell_core::{Code, Domain, InvalidValue, KeySecret, LinkKey, time};
use hopwell_service::{
    Error,
    accounts::{Author, Caller},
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

use super::Answer;
use crate::{Client, app::Context, problem::Problem, server::admission::admit_user};

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1_000;

pub(crate) struct Authenticated(pub Caller);

impl FromRequestParts<Context> for Authenticated {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Answer<Self> {
        let caller = context.service.accounts.authenticate(&bearer_key(&parts.headers)?).await?;
        admit_user(parts, &caller).await?;
        Ok(Self(caller))
    }
}

/// For making links and blocking them, which outlast the directory where there are regions.
pub(super) struct Essential(pub Caller);

impl FromRequestParts<Context> for Essential {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Answer<Self> {
        let key = bearer_key(&parts.headers)?;
        let caller = context.service.accounts.authenticate_for_essentials(&key).await?;
        admit_user(parts, &caller).await?;
        Ok(Self(caller))
    }
}

pub(crate) fn bearer_key(headers: &HeaderMap) -> Answer<KeySecret> {
    let (_, key) = (headers.get(header::AUTHORIZATION))
        .and_then(|value| value.to_str().ok()?.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or_else(|| {
            let detail = "Send an API key in the header `Authorization: Bearer KEY`.";
            Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail)
        })?;
    Ok(key.trim().parse().map_err(|_| Error::UnknownKey)?)
}

/// The address of somebody who needs no key.
pub(crate) struct Stranger(pub IpAddr);

impl FromRequestParts<Context> for Stranger {
    type Rejection = Problem;

    /// Another site could otherwise have each of its visitors spend their own address's allowance.
    async fn from_request_parts(parts: &mut Parts, _: &Context) -> Answer<Self> {
        let client =
            parts.extensions.get::<Client>().filter(|_| !is_from_another_site(&parts.headers));
        client.map(|client| Self(client.limited_as)).ok_or_else(|| {
            let detail = "This request was sent from another site, so nothing was changed.";
            Problem::new(StatusCode::FORBIDDEN, "forged_form", detail)
        })
    }
}

/// A browser sets this header, and no page can choose it.
pub(crate) fn is_from_another_site(headers: &HeaderMap) -> bool {
    headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none")
}

/// Somebody with a key, or without one if the server allows it. A bad key is never taken for none.
pub(super) struct Creator(pub Author);

impl FromRequestParts<Context> for Creator {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Answer<Self> {
        let has_key = parts.headers.contains_key(header::AUTHORIZATION);
        Ok(Self(match has_key || !context.service.allows_anonymous() {
            true => Author::User(Essential::from_request_parts(parts, context).await?.0),
            false => Author::Anonymous(Stranger::from_request_parts(parts, context).await?.0),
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

/// Marks a request whose route takes `domain`, which [`Query`] does not see.
#[derive(Clone)]
struct TakesDomain;

impl FromRequestParts<Context> for ChosenDomain {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Answer<Self> {
        #[derive(Deserialize)]
        struct Selection {
            domain: Option<String>,
        }
        parts.extensions.insert(TakesDomain);
        let host = query::<Selection>(parts, |name| name == "domain")?.domain;
        Ok(Self(host.map(|host| context.service.domains.named(&host)).transpose()?))
    }
}

/// The domain that the path names.
pub(crate) struct DomainPath(pub Domain);

impl FromRequestParts<Context> for DomainPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Answer<Self> {
        let host = segment(parts, "host").await.unwrap_or_default();
        Ok(Self(context.service.domains.named(&host)?))
    }
}

/// The link that the path names. The API has its domain in the query, and the dashboard in the path.
pub(crate) struct LinkPath(pub LinkKey);

impl FromRequestParts<Context> for LinkPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Answer<Self> {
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

/// The id that the path names.
pub(crate) struct IdPath<T>(pub T);

impl<T: FromStr> FromRequestParts<Context> for IdPath<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> Answer<Self> {
        let id = segment(parts, "id").await.and_then(|id| id.parse().ok());
        Ok(Self(id.ok_or(Error::NotFound("id"))?))
    }
}

async fn segment(parts: &mut Parts, name: &str) -> Option<String> {
    Path::<HashMap<String, String>>::from_request_parts(parts, &()).await.ok()?.0.remove(name)
}

/// The query, but for `domain`.
pub(crate) struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Context> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> Answer<Self> {
        query(parts, |name| name != "domain").map(Self)
    }
}

/// A parameter with no value counts as absent, as it does when a form is sent.
fn query<T: DeserializeOwned>(parts: &Parts, wanted: impl Fn(&str) -> bool) -> Answer<T> {
    let pairs: Vec<_> = (parts.uri.query().unwrap_or_default().split('&'))
        .filter(|pair| pair.split_once('=').is_some_and(|(k, v)| wanted(k) && !v.is_empty()))
        .collect();
    serde_urlencoded::from_str(&pairs.join("&")).map_err(|error| {
        let cause = error.to_string();
        let is_listing = cause.starts_with("unknown field");
        let takes_domain = parts.extensions.get::<TakesDomain>().is_some();
        let more = if is_listing && takes_domain { ", or `domain`" } else { "" };
        Problem::invalid(format!("Cannot read the query: {cause}{more}."))
    })
}

pub(super) fn page_limit(limit: Option<&str>) -> Answer<usize> {
    (limit.map_or(Some(DEFAULT_PAGE), |limit| limit.parse().ok()))
        .filter(|limit| (1..=MAX_PAGE).contains(limit))
        .ok_or_else(|| Problem::invalid(format!("`limit` is a number from 1 to {MAX_PAGE}.")))
}

pub(super) fn bad_cursor() -> Problem {
    Problem::invalid("`cursor` must be the `next_cursor` of an earlier page, unchanged.")
}

pub(super) fn timestamp(field: &str, text: &str) -> Result<Timestamp, InvalidValue> {
    time::parse(text).map_err(|cause| InvalidValue(format!("Cannot read `{field}`: {cause}.")))
}

/// A weak tag counts too, since proxies weaken the tags of answers that they compress.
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
) -> Answer<Option<Idempotency>> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
    let key = key.to_str().map_err(|_| Problem::invalid("An idempotency key is ASCII text."))?;
    Ok(Some(Idempotency::new(key, body_hash())?))
}
