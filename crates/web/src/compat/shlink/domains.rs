//! Domains, and where their front pages and unknown codes lead.

use axum::Json;
use hopwell_core::{Destination, Domain, DomainSettings};
use hopwell_service::{Error, Service, domains::DomainPatch};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, ApiKey, Body, Refusal};
use crate::{
    api::json::{self, present},
    app::Context,
    compat::Params,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Redirects {
    domain: String,
    #[serde(default, deserialize_with = "present")]
    base_url_redirect: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    invalid_short_url_redirect: Option<Option<String>>,
    regular_404_redirect: Option<String>,
}

pub(super) fn named(service: &Service, host: &str) -> Result<Domain, Error> {
    if host == "DEFAULT" { Ok(Domain::DEFAULT) } else { service.domains.named(host) }
}

pub(super) async fn list(context: Context, ApiKey(caller): ApiKey, params: Params) -> Answer {
    params.refuse_rest()?;
    let (service, owner) = (&context.service, Some(caller.default_workspace()));
    let mut domains = service.domains.all();
    domains.retain(|it| it.domain == Domain::DEFAULT || (!it.is_retired && it.is_open_to(owner)));
    let data = Vec::from_iter(domains.iter().map(|settings| {
        json!({
            "domain": service.public_url().host_of(&settings.domain),
            "isDefault": settings.domain == Domain::DEFAULT,
            "redirects": redirects(settings),
        })
    }));
    // No domain inherits another's redirects.
    let inherited = redirects(&DomainSettings::default());
    Ok(Json(json!({ "domains": { "data": data, "defaultRedirects": inherited } })))
}

pub(super) async fn set_redirects(
    context: Context,
    ApiKey(caller): ApiKey,
    params: Params,
    body: Body,
) -> Answer {
    params.refuse_rest()?;
    let (service, sent) = (&context.service, json::parse::<Redirects>(body?.bytes())?);
    let for_codes = sent.invalid_short_url_redirect.as_ref().and_then(Option::as_ref);
    if sent
        .regular_404_redirect
        .as_ref()
        .is_some_and(|url| !url.is_empty() && Some(url) != for_codes)
    {
        let detail = "Hopwell has one page for all that is not found. Set invalidShortUrlRedirect.";
        return Err(Refusal::invalid("regular404Redirect", detail));
    }
    let page = |field: Option<Option<String>>| {
        field.map(|url| Destination::optional("The redirect", &url.unwrap_or_default())).transpose()
    };
    let patch = DomainPatch {
        home: page(sent.base_url_redirect)?,
        not_found: page(sent.invalid_short_url_redirect)?,
        ..DomainPatch::default()
    };
    Ok(Json(redirects(&service.domains.edit(&caller, named(service, &sent.domain)?, patch).await?)))
}

fn redirects(settings: &DomainSettings) -> Value {
    json!({
        "baseUrlRedirect": settings.home,
        "invalidShortUrlRedirect": settings.not_found,
        "regular404Redirect": null,
    })
}
