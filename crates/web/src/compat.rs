//! The APIs of Shlink, YOURLS and Bitly, so that their clients work unchanged. Each adapter only
//! translates. The service makes every decision, as it does for our own API.
//!
//! An adapter refuses every field and parameter that it cannot honour.

mod bitly;
mod params;
mod shlink;
mod yourls;

use axum::{
    Router,
    http::{StatusCode, request::Parts},
};
use hopwell_core::{Alias, Destination, Domain, Patch};
use hopwell_service::{
    Error,
    accounts::{Author, Caller},
    links::{LinkView, NewLink, Reuse},
};
use params::Params;

use crate::{app::Context, problem::Problem, server::admission::admit_user};

pub(crate) fn router() -> Router<Context> {
    shlink::router().merge(yourls::router()).merge(bitly::router())
}

async fn authenticate(context: &Context, request: &Parts, key: &str) -> Result<Caller, Problem> {
    let key = key.trim().parse().map_err(|_| Error::UnknownKey)?;
    let caller = context.service.accounts.authenticate(&key).await?;
    admit_user(request, &caller).await?;
    Ok(caller)
}

/// What the three products' requests to create a link have in common.
struct Shorten<'a> {
    url: &'a str,
    alias: Option<&'a str>,
    domain: Domain,
    options: Patch,
    reuse: Option<Reuse>,
}

impl Shorten<'_> {
    async fn run(self, context: &Context, caller: &Caller) -> Result<LinkView, Error> {
        let alias = self.alias.filter(|alias| !alias.is_empty()).map(Alias::parse).transpose()?;
        let new = NewLink::new(self.domain, alias, Destination::of_link(self.url)?, self.options);
        let author = Author::User(caller.clone());
        context.service.links.create(&author, new.reusing(self.reuse), None).await
    }
}

/// In these products, a deleted link is one that does not exist.
fn is_missing(problem: &Problem) -> bool {
    matches!(problem.status(), StatusCode::NOT_FOUND | StatusCode::GONE)
}
