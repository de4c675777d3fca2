//! Admitting work, so that no caller can use up what all share.
//!
//! A request is always in one of two places. While it waits, for its client or for its turn, its
//! memory is charged to its connection, which can be evicted. While the server works on it for a
//! user, it holds a permit from a budget, and its connection is protected. So a slow client holds
//! up nobody's work, and much work pushes out nobody's connection.

mod answer;
mod budgets;
mod connections;
mod cost;
mod threads;

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, MatchedPath, Request},
    http::{Extensions, Method, StatusCode, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
pub(crate) use budgets::Budgets;
use budgets::Who;
use connections::{Attribution, Protection};
pub(crate) use connections::{Charge, ConnectionLimit, Connections, Slot};
use cost::Work;
use hopwell_service::{accounts::Caller, budget::Permit};
use parking_lot::Mutex;
use tokio::{sync::oneshot, task::yield_now};

use crate::{Client, app::Context, problem::Problem};

/// What one routed request holds.
pub(crate) struct Admission {
    budgets: Arc<Budgets>,
    connection: Arc<Slot>,
    work: Work,
    held: Mutex<Held>,
    attribution: Attribution,
}

#[derive(Default)]
struct Held {
    who: Option<Who>,
    work: Option<Permit>,
    /// It is kept until the answer has been sent, since that can be as large as the body.
    large_body: Option<Permit>,
    protection: Option<Protection>,
    /// It tells the middleware to move the rest of the handler to the threads for heavy work.
    on_heavy_work: Option<oneshot::Sender<Who>>,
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
        return answer::account_for(next.run(request).await, admission).await;
    }
    let (on_heavy_work, heavy_work) = oneshot::channel();
    admission.held.lock().on_heavy_work = Some(on_heavy_work);
    let mut answer =
        Box::pin(async move { answer::account_for(next.run(request).await, admission).await });
    tokio::select! {
        biased;
        Ok(who) = heavy_work => threads::run(who, answer).await,
        response = &mut answer => response,
    }
}

/// Every extractor that verifies a key or a session ends with this.
pub(crate) async fn admit_user(request: &Parts, caller: &Caller) -> Result<(), Problem> {
    let admission = Admission::of(&request.extensions)?;
    admission.attribution.move_to(caller.user_id());
    let has_body = matches!(request.method, Method::POST | Method::PATCH);
    admission.identify(caller.into(), has_body).await
}

/// For a page that anybody may ask for, and that takes long to draw.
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

    /// A request with a body waits for its turn only once that has arrived.
    async fn identify(&self, who: Who, has_body: bool) -> Result<(), Problem> {
        if *self.held.lock().who.get_or_insert(who) != who {
            return Ok(());
        }
        if has_body {
            self.held.lock().protection = Some(self.connection.protect());
            return Ok(());
        }
        self.start_work().await
    }

    /// The charge is for the body, and starts at nothing.
    pub fn start_body(&self) -> Charge {
        self.held.lock().protection = None;
        self.connection.charge(0)
    }

    /// For a body that is too large to be charged to its connection.
    pub async fn reserve_large_body(&self, bytes: usize) -> Result<(), Problem> {
        let who = self.held.lock().who.ok_or_else(unrouted)?;
        let permit = self.budgets.large_body(who, bytes).await?;
        let mut held = self.held.lock();
        (held.large_body, held.protection) = (Some(permit), Some(self.connection.protect()));
        Ok(())
    }

    /// Waits for the caller's turn. A stranger's small request needs none.
    pub async fn start_work(&self) -> Result<(), Problem> {
        let who = {
            let held = self.held.lock();
            held.who.filter(|_| held.work.is_none())
        };
        let Some(who) = who else { return Ok(()) };
        let permit = self.budgets.work(who, self.work, self.connection.bytes()).await?;
        let on_heavy_work = {
            let mut held = self.held.lock();
            (held.work, held.protection) = (Some(permit), Some(self.connection.protect()));
            held.on_heavy_work.take()
        };
        if on_heavy_work.is_some_and(|middleware| middleware.send(who).is_ok()) {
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
