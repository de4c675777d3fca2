//! Hands a sign-in over to a private domain, since the session's cookie stays with the dashboard.

use askama::Template;
use axum::{
    extract::Path,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Redirect},
};
use hopwell_core::Domain;
use hopwell_service::{Error, Service};

use super::{Frame, Section, SignedIn, cookies::Cookie, html, urls::QueryParams};
use crate::{
    api::HostDomain,
    app::Context,
    page::Page,
    problem::PageResult,
    server::{admission::PublicPage, header_lines::HeaderLines},
};

#[derive(Template)]
#[template(path = "dashboard/to_domain.html")]
struct ToDomain<'a> {
    frame: Frame,
    url: &'a str,
}

/// Returns where a visitor without a pass is sent. `path` and `query` are as they were requested.
pub(crate) fn sign_in_url(service: &Service, domain: &Domain, path: &str, query: &str) -> String {
    let public_url = service.public_url();
    let to = if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") };
    let params = QueryParams::default().with("domain", public_url.host_of(domain)).with("to", &to);
    params.at(&format!("{public_url}/-/private"))
}

pub(crate) fn pass_in(headers: &impl HeaderLines) -> Option<&str> {
    Cookie::DOMAIN_PASS.text(headers)
}

pub(super) async fn hand_over(
    context: Context,
    user: SignedIn,
    headers: HeaderMap,
    params: QueryParams,
) -> PageResult {
    let service = &context.service;
    let domain = service.domains.named(params.text("domain"))?;
    let base = service.public_url().base_of(&domain);
    let url = match service.domains.settings(&domain) {
        settings if settings.is_private && !settings.is_retired => {
            let token = service.accounts.issue_domain_pass(&user.caller, &domain).await?;
            params.keeping(|name| name == "to").at(&format!("{base}/-/private/{}", token.reveal()))
        }
        _ => return_url(&base, &params),
    };
    // After one of our forms, the page's `form-action` policy would stop a redirect to another host.
    let referrer = headers.get(header::REFERER).and_then(|page| page.to_str().ok());
    if !referrer.is_some_and(|page| page.contains("/-/")) {
        return Ok(Redirect::to(&url).into_response());
    }
    let page = ToDomain { frame: user.frame(Section::Links), url: &url };
    Ok(([(header::REFRESH, format!("0; url={url}"))], html(&page)).into_response())
}

/// Runs on the private domain itself.
pub(super) async fn redeem(
    context: Context,
    _: PublicPage,
    HostDomain(domain): HostDomain,
    Path(token): Path<String>,
    params: QueryParams,
) -> PageResult {
    let (accounts, public_url) = (&context.service.accounts, context.service.public_url());
    let redeem = async {
        accounts.redeem_domain_pass(&token.parse().or(Err(Error::SignedOut))?, &domain.domain).await
    };
    let pass = match redeem.await {
        Err(Error::SignedOut) => {
            let message = "It works once, and for a minute. Open the short link again.";
            return Ok(
                Page::new(StatusCode::FORBIDDEN, "This sign-in has expired", message).response()
            );
        }
        pass => pass?,
    };
    let prefix = if domain.domain.host().is_some() { "" } else { public_url.prefix() };
    let cookie = Cookie::DOMAIN_PASS.set_at(&format!("{prefix}/"), &pass, public_url);
    Ok(([cookie], Redirect::to(&return_url(&public_url.base_of(&domain.domain), &params)))
        .into_response())
}

/// Whatever `to` holds, the address stays on the domain.
fn return_url(base: &str, params: &QueryParams) -> String {
    let to = percent_encoding::utf8_percent_encode(params.text("to"), percent_encoding::CONTROLS);
    format!("{base}/{to}")
}
