//! Admission control, which keeps one caller from using up the memory that all share.
//!
//! A request is always in one of two states. While it waits, for its client or for a permit, its
//! memory is charged to its connection, which can be evicted. While the server works on it for a
//! user, it holds a permit from a budget, and its connection cannot be evicted. A slow client
//! therefore delays nobody's work, and heavy work evicts nobody's connection.

mod budgets;
mod connections;
mod cost;
mod response;
mod threads;

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, MatchedPath, Request},
    http::{Extensions, Method, StatusCode, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
pub(crate) use budgets::Budgets;
use budgets::Requester;
use connections::{Attribution, Protection};
pub(crate) use connections::{Charge, ConnectionLimit, Connections, Slot};
use cost::Work;
use hopwell_service::{accounts::Caller, budget::Permit};
use parking_lot::Mutex;
pub(crate) use response::holding;
use tokio::{sync::oneshot, task::yield_now};

use crate::{Client, app::Context, problem::Problem};

/// The permits and charges of one routed request.
pub(crate) struct Admission {
    budgets: Arc<Budgets>,
    connection: Arc<Slot>,
    work: Work,
    held: Mutex<Held>,
    attribution: Attribution,
}

#[derive(Default)]
struct Held {
    requester: Option<Requester>,
    work: Option<Permit>,
    /// This permit is kept until the response has been sent, which can be as large as the body.
    large_body: Option<Permit>,
    protection: Option<Protection>,
    /// Tells the middleware to move the rest of the handler to the threads for heavy work.
    on_heavy_work: Option<oneshot::Sender<Requester>>,
}

pub(crate) async fn admit(
    budgets: Arc<Budgets>,
    client: Client,
    mut request: Request,
    next: Next,
) -> Response {
    let Some(connection) = request.extensions_mut().remove::<Arc<Slot>>() else {
        return unrouted().into_response();
    };
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let admission = Arc::new(Admission {
        work: Work::of(request.method(), route),
        held: Mutex::default(),
        attribution: connection.attribute_to(client.address),
        budgets,
        connection,
    });
    request.extensions_mut().insert(admission.clone());
    if !admission.work.is_heavy() {
        return response::account_for(next.run(request).await, admission).await;
    }
    let (on_heavy_work, heavy_work) = oneshot::channel();
    admission.held.lock().on_heavy_work = Some(on_heavy_work);
    let mut answer =
        Box::pin(async move { response::account_for(next.run(request).await, admission).await });
    tokio::select! {
        biased;
        Ok(requester) = heavy_work => threads::run(requester, answer).await,
        response = &mut answer => response,
    }
}

/// Admits a request as a user's. Every extractor that verifies a key or a session must call this.
pub(crate) async fn admit_user(request: &Parts, caller: &Caller) -> Result<(), Problem> {
    let admission = Admission::of(&request.extensions)?;
    admission.attribution.move_to(caller.user_id());
    let has_body = matches!(request.method, Method::POST | Method::PUT | Method::PATCH);
    admission.identify(caller.into(), has_body).await
}

/// Admits a request for a public page that is expensive to render.
pub(crate) struct PublicPage;

impl FromRequestParts<Context> for PublicPage {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, context: &Context) -> Result<Self, Problem> {
        let client = Client::from_request_parts(request, context).await.map_err(|_| unrouted())?;
        Admission::of(&request.extensions)?.identify(client.address.into(), false).await?;
        Ok(Self)
    }
}

impl Admission {
    pub fn of(extensions: &Extensions) -> Result<Arc<Self>, Problem> {
        extensions.get().cloned().ok_or_else(unrouted)
    }

    /// Records who is asking. A request with a body waits for its permit only after the body has
    /// arrived.
    async fn identify(&self, requester: Requester, has_body: bool) -> Result<(), Problem> {
        if *self.held.lock().requester.get_or_insert(requester) != requester {
            return Ok(());
        }
        if has_body {
            self.held.lock().protection = Some(self.connection.protect());
            return Ok(());
        }
        self.start_work().await
    }

    /// Returns the body's charge, which starts at zero. The connection can be evicted while it
    /// arrives.
    pub fn start_body(&self) -> Charge {
        self.held.lock().protection = None;
        self.connection.charge(0)
    }

    /// Reserves memory for a body that is too large to be charged to its connection.
    pub async fn reserve_large_body(&self, bytes: usize) -> Result<(), Problem> {
        let requester = self.held.lock().requester.ok_or_else(unrouted)?;
        let permit = self.budgets.large_body(requester, bytes).await?;
        let mut held = self.held.lock();
        (held.large_body, held.protection) = (Some(permit), Some(self.connection.protect()));
        Ok(())
    }

    /// Waits for a work permit. A small anonymous request needs none.
    pub async fn start_work(&self) -> Result<(), Problem> {
        let requester = {
            let held = self.held.lock();
            held.requester.filter(|_| held.work.is_none())
        };
        let Some(requester) = requester else { return Ok(()) };
        let permit = self.budgets.work(requester, self.work, self.connection.bytes()).await?;
        let on_heavy_work = {
            let mut held = self.held.lock();
            (held.work, held.protection) = (Some(permit), Some(self.connection.protect()));
            held.on_heavy_work.take()
        };
        if on_heavy_work.is_some_and(|middleware| middleware.send(requester).is_ok()) {
            yield_now().await;
        }
        Ok(())
    }
}

fn unrouted() -> Problem {
    let detail = "The request has bypassed the server's limits.";
    Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", detail)
}

#[cfg(test)]
mod tests;
