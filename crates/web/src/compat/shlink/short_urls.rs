//! Creating, reading, changing and deleting a short URL.

use axum::{
    Json,
    extract::Path,
    http::{StatusCode, Uri, header, request::Parts},
    response::{IntoResponse, Response},
};
use hopwell_core::{
    ClickTotals, Code, Destination, Domain, Label, Link, LinkKey, Patch, Tags, campaign::ClickLimit,
};
use hopwell_service::{
    Error, Service,
    accounts::Caller,
    links::{LinkView, Precondition, Reuse},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Answer, ApiKey, Body, Refusal, domains, rules, time, visits, visits_summary};
use crate::{
    api::json::{self, present},
    app::Context,
    compat::{Params, Shorten, authenticate, params::timestamp},
};

const VISITS: &str = "/visits";
pub(super) const RULES: &str = "/redirect-rules";
/// Clients send these with an edit too, where they only name the link.
const NAMING: [&str; 3] = ["domain", "shortCode", "customSlug"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    long_url: Option<String>,
    #[serde(deserialize_with = "present")]
    title: Option<Option<String>>,
    tags: Option<Vec<String>>,
    #[serde(deserialize_with = "present")]
    valid_since: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    valid_until: Option<Option<String>>,
    #[serde(deserialize_with = "present")]
    max_visits: Option<Option<u64>>,
    forward_query: Option<bool>,
    crawlable: Option<bool>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NewShortUrl {
    custom_slug: Option<String>,
    path_prefix: Option<String>,
    domain: Option<String>,
    find_if_exists: Option<bool>,
    short_code_length: Option<Value>,
    #[serde(flatten)]
    fields: Fields,
}

pub(super) async fn create(
    context: Context,
    ApiKey(caller): ApiKey,
    params: Params,
    body: Body,
) -> Answer {
    params.refuse_rest()?;
    let view = json::parse::<NewShortUrl>(body?.bytes())?.create(&context, &caller).await?;
    Ok(Json(after_write(&context.service, &view).await))
}

/// Creates a link in one `GET`, for tools that can send nothing else.
pub(super) async fn shorten(context: Context, request: Parts) -> Response {
    let mut params = Params::of_query(&request);
    let accepted = request.headers.get(header::ACCEPT).map(|value| value.as_bytes());
    let format = params.choice("format", &[("txt", true), ("json", false)]);
    let wants_text = (format.clone().ok().flatten())
        .unwrap_or(accepted.is_some_and(|kinds| kinds.starts_with(b"text/plain")));
    let made = async {
        let key = params.text("apiKey").ok_or_else(|| Refusal::no_key("the parameter apiKey"))?;
        let caller = authenticate(&context, &request, &key).await?;
        let fields = Fields { long_url: params.text("longUrl"), ..Fields::default() };
        let new = NewShortUrl { fields, domain: params.text("domain"), ..NewShortUrl::default() };
        format.and(params.refuse_rest())?;
        new.create(&context, &caller).await
    };
    match (made.await, wants_text) {
        (Ok(view), true) => context.service.public_url().short_url(&view.link.key).into_response(),
        (Ok(view), false) => Json(after_write(&context.service, &view).await).into_response(),
        (Err(refusal), true) => refusal.plain_text(),
        (Err(refusal), false) => refusal.into_response(),
    }
}

/// A code can have slashes, so the routes below a short URL are told apart here. An encoded slash
/// belongs to the code.
pub(super) async fn get(
    context: Context,
    ApiKey(caller): ApiKey,
    Path(path): Path<String>,
    uri: Uri,
    mut params: Params,
) -> Answer {
    let service = &context.service;
    let route = [VISITS, RULES].into_iter().find(|end| uri.path().ends_with(end));
    let code = route.and_then(|end| path.strip_suffix(end));
    let key = key_of(service, code.unwrap_or(&path), &mut params)?;
    let answer = async {
        if code.is_some() && route == Some(VISITS) {
            return visits::of_link(service, &caller, key.clone(), params).await;
        }
        params.refuse_rest()?;
        let view = service.links.get(&caller, &key).await?;
        Ok(Json(match code {
            Some(_) => rules::list(&view.link)?,
            None => short_url(service, &view.link, service.links.click_totals(&view).await?),
        }))
    };
    answer.await.map_err(|refusal: Refusal| refusal.about(&key))
}

pub(super) async fn edit(
    context: Context,
    ApiKey(caller): ApiKey,
    Path(code): Path<String>,
    mut params: Params,
    body: Body,
) -> Answer {
    let (service, mut fields) = (&context.service, json::parse::<Fields>(body?.bytes())?);
    let key = key_of(service, &code, &mut params)?;
    params.refuse_rest()?;
    let names = [key.code.as_str(), service.public_url().host_of(&key.domain)];
    fields
        .rest
        .retain(|name, value| !(NAMING.contains(&&**name) && names.iter().any(|it| value == it)));
    if fields.crawlable == Some(false) {
        return Err(Refusal::invalid("crawlable", "Hopwell's robots.txt allows every short link."));
    }
    let destination = fields.long_url.as_deref().map(Destination::of_link).transpose();
    let mut patch = Patch { destination: destination.map_err(Error::from)?, ..fields.patch()? };
    // Clients send every field, so a link that forwards already keeps its way of doing so.
    if fields.forward_query == Some(true)
        && let Ok(LinkView { link, .. }) = service.links.get(&caller, &key).await
        && !link.settings.campaign.forward_query
    {
        patch.override_query = Some(true);
    }
    let view = service.links.edit(&caller, &key, &patch, &Precondition::AnyVersion).await;
    let view = view.map_err(|error| Refusal::from(error).about(&key))?;
    Ok(Json(after_write(service, &view).await))
}

pub(super) async fn delete(
    context: Context,
    ApiKey(caller): ApiKey,
    Path(code): Path<String>,
    uri: Uri,
    mut params: Params,
) -> Result<StatusCode, Refusal> {
    if uri.path().ends_with(VISITS) {
        let detail = "Hopwell erases a link's visits only together with the link.";
        return Err(Refusal::unsupported("not-implemented", detail));
    }
    let key = key_of(&context.service, &code, &mut params)?;
    params.refuse_rest()?;
    let deleted = context.service.links.delete(&caller, &key, &Precondition::AnyVersion).await;
    deleted.map(|()| StatusCode::NO_CONTENT).map_err(|error| Refusal::from(error).about(&key))
}

impl NewShortUrl {
    async fn create(self, context: &Context, caller: &Caller) -> Result<LinkView, Refusal> {
        let [slug, prefix, host] = [self.custom_slug, self.path_prefix, self.domain]
            .map(|it| it.filter(|it| !it.is_empty()));
        if slug.is_none() && prefix.is_some() {
            return Err(Refusal::invalid(
                "pathPrefix",
                "Hopwell adds a prefix only to a custom slug.",
            ));
        }
        if slug.is_none() && self.short_code_length.is_some_and(|length| length != "") {
            let detail = "Hopwell chooses the length of its codes. Leave shortCodeLength out.";
            return Err(Refusal::invalid("shortCodeLength", detail));
        }
        let domain = host.map(|host| domains::named(&context.service, &host)).transpose();
        let unknown =
            |_| Refusal::invalid("domain", "An administrator must add this domain first.");
        // In Shlink, a visitor's parameters are passed on by default, and replace the destination's.
        let forwards = Some(self.fields.forward_query.unwrap_or(true));
        let mut options = self.fields.patch()?;
        options.expires_at.take_if(|expiry| expiry.is_none());
        let slug = slug.map(|slug| prefix.unwrap_or_default() + slug.trim());
        let shorten = Shorten {
            url: self.fields.long_url.as_deref().unwrap_or_default(),
            alias: slug.as_deref(),
            domain: domain.map_err(unknown)?.unwrap_or_default(),
            options: Patch { forward_query: forwards, override_query: forwards, ..options },
            reuse: (self.find_if_exists == Some(true)).then_some(Reuse::Matching),
        };
        shorten.run(context, caller).await.map_err(|error| match error {
            Error::AliasTaken | Error::BelowGoLink(_) => {
                Refusal::from(error).with("customSlug", slug.as_deref())
            }
            error => error.into(),
        })
    }
}

impl Fields {
    /// Leaves out the destination.
    fn patch(&self) -> Result<Patch, Refusal> {
        if let Some((name, _)) = self.rest.iter().find(|(_, value)| asks_for_something(value)) {
            return Err(Refusal::invalid(name, format!("Hopwell cannot honour `{name:.60}`.")));
        }
        let moment = |name, field: &Option<Option<String>>| {
            let text = field.as_ref().map(|text| text.as_deref().filter(|text| !text.is_empty()));
            let parsed = text.map(|text| text.map(|text| timestamp(name, text)).transpose());
            parsed.transpose().map_err(|cause| Refusal::invalid(name, cause.0))
        };
        let limit = self.max_visits.map(|max| max.map(ClickLimit::try_from).transpose());
        let title = self.title.as_ref().map(|it| Label::title(it.as_deref().unwrap_or_default()));
        Ok(Patch {
            title: title.transpose()?,
            tags: self.tags.as_deref().map(Tags::parse).transpose()?,
            starts_at: moment("validSince", &self.valid_since)?,
            expires_at: moment("validUntil", &self.valid_until)?,
            max_clicks: limit.transpose().map_err(|_| {
                Refusal::invalid("maxVisits", "maxVisits is a whole number from 1.")
            })?,
            forward_query: self.forward_query,
            ..Patch::default()
        })
    }
}

/// Older clients send fields such as `validateUrl: false`, which ask for nothing.
fn asks_for_something(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(asks_for_something),
        _ => ![Value::Null, json!(false), json!(""), json!([])].contains(value),
    }
}

pub(super) fn key_of(service: &Service, code: &str, params: &mut Params) -> Result<LinkKey, Error> {
    let domain =
        params.text("domain").map_or(Ok(Domain::DEFAULT), |it| domains::named(service, &it));
    let key = domain.ok().zip(Code::requested(code)).map(|(domain, code)| LinkKey { domain, code });
    key.ok_or(Error::NotFound("link"))
}

/// A write that has succeeded must not look like a failure just because analytics is down.
async fn after_write(service: &Service, view: &LinkView) -> Value {
    short_url(service, &view.link, service.links.click_totals(view).await.unwrap_or_default())
}

pub(super) fn short_url(service: &Service, link: &Link, clicks: ClickTotals) -> Value {
    let (settings, campaign) = (&link.settings, &link.settings.campaign);
    json!({
        "shortCode": link.key.code.as_str(),
        "shortUrl": service.public_url().short_url(&link.key),
        "longUrl": settings.destination.as_str(),
        "dateCreated": time(link.created_at),
        "visitsSummary": visits_summary(clicks),
        "visitsCount": clicks.people + clicks.bots,
        "tags": settings.tags.as_slice(),
        "meta": {
            "validSince": campaign.starts_at.map(time),
            "validUntil": settings.expires_at.map(time),
            "maxVisits": campaign.max_clicks,
        },
        "domain": link.key.domain.host(),
        "title": settings.title,
        "crawlable": true,
        "forwardQuery": campaign.forward_query,
        "hasRedirectRules": !campaign.rules.as_slice().is_empty(),
    })
}
