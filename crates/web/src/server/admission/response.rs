//! Accounts for a response being sent. Its work is done, so its memory moves from a budget to its
//! connection.

use std::sync::Arc;

use axum::{
    Error,
    body::{Body, BodyDataStream, HttpBody},
    response::Response,
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};

use super::{Admission, cost::Work, threads};

/// The kernel's socket buffer takes a response of this size at once, so it needs no charge.
const SMALL_RESPONSE_BYTES: u64 = 8 * 1024;

pub(super) async fn account_for(response: Response, admission: Arc<Admission>) -> Response {
    let length = response.body().size_hint().exact();
    if length.is_some_and(|length| length <= SMALL_RESPONSE_BYTES) {
        admission.end_work();
        return response;
    }
    let (head, body) = response.into_parts();
    let mut chunks = body.into_data_stream();
    if admission.work == Work::Import && length.is_none() {
        // The import goes on while its progress is sent, so its connection stays protected.
        let chunks = chunks.map(move |chunk| Ok::<_, Error>(admission.charged(chunk?)));
        return Response::from_parts(head, Body::from_stream(chunks));
    }
    // The first chunk is already in memory, so it must be charged before anything waits.
    let first = chunks.next().await;
    admission.end_work();
    let body = match first.map(|chunk| Ok(admission.charged(chunk?))) {
        Some(Ok(whole)) if length == Some(whole.len() as u64) => Body::from(whole),
        first => {
            let rest = stream::unfold((chunks, admission), next_chunk);
            Body::from_stream(stream::iter(first).chain(rest))
        }
    };
    Response::from_parts(head, body)
}

type RemainingChunks = (BodyDataStream, Arc<Admission>);

/// Takes a new permit for each page of an export, so that a slow download holds none.
async fn next_chunk(
    (mut chunks, admission): RemainingChunks,
) -> Option<(Result<Bytes, Error>, RemainingChunks)> {
    let requester = admission.held.lock().requester.filter(|_| admission.work.is_heavy());
    let (chunk, chunks) = match requester {
        None => (chunks.next().await?, chunks),
        Some(requester) => match admission.budgets.more_work(requester, admission.work).await {
            Err(_) => (Err(Error::new("the server is too busy")), chunks),
            Ok(permit) => {
                let page =
                    threads::run(requester, async move { (chunks.next().await, chunks, permit) });
                let (chunk, chunks, _) = page.await;
                (chunk?, chunks)
            }
        },
    };
    Some((chunk.map(|chunk| admission.charged(chunk)), (chunks, admission)))
}

impl Admission {
    fn end_work(&self) {
        let mut held = self.held.lock();
        held.work = None;
        if held.large_body.is_none() {
            held.protection = None;
        }
    }

    /// Charges `bytes` to the connection until hyper has written and dropped them.
    fn charged(self: &Arc<Self>, bytes: Bytes) -> Bytes {
        let is_reserved = self.held.lock().large_body.is_some();
        let charge = self.connection.charge(if is_reserved { 0 } else { bytes.len() });
        holding(bytes, (charge, self.clone()))
    }
}

/// Returns the same bytes, which keep `held` until they are dropped.
pub(crate) fn holding(bytes: Bytes, held: impl Send + 'static) -> Bytes {
    struct Holding<T>(Bytes, T);

    impl<T> AsRef<[u8]> for Holding<T> {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }

    Bytes::from_owner(Holding(bytes, held))
}
