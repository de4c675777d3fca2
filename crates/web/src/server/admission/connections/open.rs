//! Serving a connection until it is evicted.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use futures_util::FutureExt;
use tokio::sync::oneshot;

use super::{ConnectionLimit, Eviction, Slot};

/// Keeps a connection in the table until it is dropped.
pub(crate) struct OpenConnection {
    pub slot: Arc<Slot>,
    pub(super) evicted: oneshot::Receiver<Eviction>,
    eviction: Option<Eviction>,
}

pub(crate) struct Evicted {
    pub limit: ConnectionLimit,
    /// An idle connection gets no error page, which a client would take for its next response.
    pub awaits_answer: bool,
}

impl OpenConnection {
    pub(super) fn new(slot: Arc<Slot>, evicted: oneshot::Receiver<Eviction>) -> Self {
        Self { slot, evicted, eviction: None }
    }

    pub async fn run_until_evicted(
        &mut self,
        mut serving: Pin<&mut impl Future>,
    ) -> Result<(), Evicted> {
        let mut has_begun = false;
        poll_fn(|cx| {
            if self.eviction.is_none()
                && let Poll::Ready(eviction) = self.evicted.poll_unpin(cx)
            {
                self.eviction = eviction.ok();
            }
            let mut limit = self.must_close(cx);
            if limit.is_none() {
                has_begun = true;
                if serving.as_mut().poll(cx).is_ready() {
                    return Poll::Ready(Ok(()));
                }
                limit = self.must_close(cx);
            }
            limit.map_or(Poll::Pending, |limit| {
                let awaits_answer = !has_begun || self.slot.has_unanswered_input();
                Poll::Ready(Err(Evicted { limit, awaits_answer }))
            })
        })
        .await
    }

    /// Returns the limit for which the connection must close now. Work that was admitted just as
    /// the connection was evicted may finish first.
    fn must_close(&mut self, cx: &Context<'_>) -> Option<ConnectionLimit> {
        let Eviction { limit, holder } = self.eviction?;
        // The eviction was aimed at a request that has ended. The proxy may have sent somebody
        // else's since, so the connection is registered again.
        if self.slot.is_proxy() && self.slot.holder() != holder {
            let connections = &self.slot.connections;
            connections.leave(&self.slot);
            (self.evicted, self.eviction) = (connections.enter(&self.slot, None), None);
            cx.waker().wake_by_ref();
            return None;
        }
        (!self.slot.is_protected()).then_some(limit)
    }
}

impl Drop for OpenConnection {
    fn drop(&mut self) {
        self.slot.connections.leave(&self.slot);
    }
}
