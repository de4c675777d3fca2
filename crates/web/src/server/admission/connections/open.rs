//! Serving a connection until it is evicted.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use futures_util::FutureExt;
use tokio::sync::oneshot;

use super::{ConnectionLimit, Notice, Slot};

/// A connection's place in the table, until it is dropped.
pub(crate) struct Open {
    pub slot: Arc<Slot>,
    pub(super) evicted: oneshot::Receiver<Notice>,
    notice: Option<Notice>,
}

pub(crate) struct Evicted {
    pub limit: ConnectionLimit,
    /// An idle connection is closed in silence, or a client would take that for its next answer.
    pub awaits_answer: bool,
}

impl Open {
    pub(super) fn new(slot: Arc<Slot>, evicted: oneshot::Receiver<Notice>) -> Self {
        Self { slot, evicted, notice: None }
    }

    pub async fn run_until_evicted(
        &mut self,
        mut serving: Pin<&mut impl Future>,
    ) -> Result<(), Evicted> {
        let mut has_begun = false;
        poll_fn(|cx| {
            if self.notice.is_none()
                && let Poll::Ready(notice) = self.evicted.poll_unpin(cx)
            {
                self.notice = notice.ok();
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

    /// Work that was admitted just as the connection was evicted still gets to finish.
    fn must_close(&mut self, cx: &Context<'_>) -> Option<ConnectionLimit> {
        let Notice { limit, holder } = self.notice?;
        // The request that was meant has ended, and the proxy may have sent somebody else's.
        if self.slot.is_of_a_proxy() && self.slot.holder() != holder {
            let connections = &self.slot.connections;
            connections.leave(&self.slot);
            (self.evicted, self.notice) = (connections.enter(&self.slot, None), None);
            cx.waker().wake_by_ref();
            return None;
        }
        (!self.slot.is_protected()).then_some(limit)
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.slot.connections.leave(&self.slot);
    }
}
