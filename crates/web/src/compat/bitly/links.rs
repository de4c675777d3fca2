//! Creating, reading, changing and deleting a Bitlink.

use axum::{
    Json,
    extract::Path,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use hopwell_core::{Destination, Domain, InvalidValue, Label, Link, LinkKey, Patch, Tags};
use hopwell_service::{
    Error, Service,
    links::{Precondition, Reuse},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Answer, Refusal, Token, metrics, time, unsupported};
use crate::{
    api::{BufferedBody, json},
    app::Context,
    compat::{Params, Shorten, params::timestamp},
    problem::Problem,
};

/// Clients send this unless they are told otherwise. It stands for the default domain.
const BITLYS_DOMAIN: &str = "bit.ly";
/// A client may send a whole Bitlink back, with these fields that nobody can change.
const READ_ONLY: [&str; 6] = ["id", "link", "references", "created_at", "created_by", "client_id"];
/// Bitly has these below a Bitlink too. A 404 would say that the link is gone.
const OTHER_ROUTES: [&str; 6] =
    ["/qr", "/cities", "/devices", "/referrers_by_domains", "/engagements", "/engagements/summary"];

type Body = Result<BufferedBody, Problem>;

#[derive(Deserialize)]
struct Fields {
    long_url: Option<String>,
    title: Option<String>,
    tags: Option<Vec<String>>,
    archived: Option<bool>,
    expiration_at: Option<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
struct NewLink {
    domain: Option<String>,
    group_guid: Option<String>,
    keyword: Option<String>,
    force_new_link: Option<bool>,
    #[serde(flatten)]
    fields: Fields,
}

/// As at Bitly, a destination that has a link gets that link again.
pub(super) async fn create(
    context: Context,
    Token(caller): Token,
    params: Params,
    body: Body,
) -> Result<Response, Refusal> {
    params.refuse_rest()?;
    let (service, new) = (&context.service, json::parse::<NewLink>(body?.bytes())?);
    let domain = match new.domain.as_deref().unwrap_or_default() {
        host if let Ok(domain) = service.domains.named(host) => domain,
        "" | BITLYS_DOMAIN => Domain::DEFAULT,
        _ => return Err(Refusal::of_field("domain", "This is not one of the server's domains.")),
    };
    let owner = new.group_guid.filter(|id| !id.is_empty()).map(|id| id.parse()).transpose();
    let owner =
        owner.map_err(|_| Refusal::of_field("group_guid", "/v4/groups lists the groups."))?;
    let options = Patch { owner, ..new.fields.patch()? };
    let shorten = Shorten {
        url: new.fields.long_url.as_deref().unwrap_or_default(),
        alias: new.keyword.as_deref(),
        domain,
        options,
        reuse: (new.force_new_link != Some(true)).then_some(Reuse::Labelled),
    };
    let view = shorten.run(&context, &caller).await?;
    let status = if view.was_found { StatusCode::OK } else { StatusCode::CREATED };
    Ok((status, Json(bitlink(service, &view.link))).into_response())
}

/// An id has slashes, so the routes below a Bitlink are told apart here.
pub(super) async fn get(
    context: Context,
    Token(caller): Token,
    Path(path): Path<String>,
    params: Params,
) -> Answer {
    let service = &context.service;
    let (id, report) = metrics::split_off_report(&path);
    let view = match async { service.links.get(&caller, &key_of(service, id)?).await }.await {
        Err(Error::NotFound(_)) if OTHER_ROUTES.iter().any(|end| path.ends_with(end)) => {
            return Err(unsupported().await);
        }
        view => view?,
    };
    match report {
        Some(report) => metrics::answer(service, &caller, view, report, params).await,
        None => Ok(params.refuse_rest().map(|()| Json(bitlink(service, &view.link)))?),
    }
}

pub(super) async fn edit(
    context: Context,
    Token(caller): Token,
    Path(id): Path<String>,
    params: Params,
    body: Body,
) -> Answer {
    params.refuse_rest()?;
    let (service, mut fields) = (&context.service, json::parse::<Fields>(body?.bytes())?);
    let key = key_of(service, &id)?;
    // npm's `bitly` adds its domain to every body.
    let hosts = [BITLYS_DOMAIN, service.public_url().host_of(&key.domain)];
    fields.rest.retain(|name, value| match name.as_str() {
        "domain" => !hosts.iter().any(|host| value == host),
        name => !READ_ONLY.contains(&name),
    });
    let destination = fields.long_url.as_deref().map(Destination::of_link).transpose();
    let patch = Patch { destination: destination.map_err(Error::from)?, ..fields.patch()? };
    let view = service.links.edit(&caller, &key, &patch, &Precondition::AnyVersion).await?;
    Ok(Json(bitlink(service, &view.link)))
}

pub(super) async fn delete(
    context: Context,
    Token(caller): Token,
    Path(id): Path<String>,
    params: Params,
) -> Answer {
    params.refuse_rest()?;
    let key = key_of(&context.service, &id)?;
    context.service.links.delete(&caller, &key, &Precondition::AnyVersion).await?;
    Ok(Json(json!({ "links_deleted": [{ "id": id }] })))
}

/// npm's `bitly` adds a `domain` to every body, so other fields than the id pass.
pub(super) async fn expand(
    context: Context,
    Token(caller): Token,
    params: Params,
    body: Body,
) -> Answer {
    params.refuse_rest()?;
    #[derive(Deserialize)]
    struct Expand {
        bitlink_id: String,
    }
    let (service, Expand { bitlink_id }) = (&context.service, json::parse(body?.bytes())?);
    let link =
        bitlink(service, &service.links.get(&caller, &key_of(service, &bitlink_id)?).await?.link);
    let fields = ["id", "link", "long_url", "created_at"].map(|name| (name, link[name].clone()));
    Ok(Json(Value::from_iter(fields)))
}

impl Fields {
    /// Leaves out the destination.
    fn patch(&self) -> Result<Patch, InvalidValue> {
        let is_unset = |value: &Value| value.is_null() || *value == json!([]) || value == "";
        if let Some((name, _)) = self.rest.iter().find(|(_, value)| !is_unset(value)) {
            return Err(InvalidValue(format!("Hopwell cannot honour `{name:.60}`.")));
        }
        let expiry = self
            .expiration_at
            .as_deref()
            .map(|text| (!text.is_empty()).then(|| timestamp("expiration_at", text)).transpose());
        Ok(Patch {
            title: self.title.as_deref().map(Label::title).transpose()?,
            tags: self.tags.as_deref().map(Tags::parse).transpose()?,
            archived: self.archived,
            expires_at: expiry.transpose()?,
            ..Patch::default()
        })
    }
}

/// An id is a short link without its scheme.
fn key_of(service: &Service, id: &str) -> Result<LinkKey, Error> {
    let bare = id.split_once("://").map_or(id, |(_, rest)| rest);
    let code = bare.strip_prefix(BITLYS_DOMAIN).and_then(|rest| rest.strip_prefix('/'));
    let code = code.filter(|_| service.domains.named(BITLYS_DOMAIN).is_err());
    service.domains.link_named(code.unwrap_or(bare)).ok_or(Error::NotFound("link"))
}

pub(super) fn bitlink(service: &Service, link: &Link) -> Value {
    let (public_url, settings) = (service.public_url(), &link.settings);
    let short_url = public_url.short_url(&link.key);
    let mut bitlink = json!({
        "id": short_url.split_once("://").map(|(_, id)| id),
        "link": short_url,
        "long_url": settings.destination.as_str(),
        "title": settings.title.as_ref().map_or("", Label::as_str),
        "tags": settings.tags.as_slice(),
        "archived": settings.extra.archived,
        "created_at": time(link.created_at),
        "created_by": link.authors().created_by,
        "custom_bitlinks": [],
        "deeplinks": [],
        "references": { "group": link.owner.map(|id| format!("{public_url}/v4/groups/{id}")) },
    });
    if let Some(expiry) = settings.expires_at {
        bitlink["expiration_at"] = time(expiry).into();
    }
    bitlink
}
