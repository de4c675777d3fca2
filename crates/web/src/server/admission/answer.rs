//! An answer on its way out. Its work is done, so its memory moves from a budget to its connection.

use std::sync::Arc;

use axum::{
    Error,
    body::{Body, BodyDataStream, HttpBody},
    response::Response,
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};

use super::{Admission, Charge, cost::Work, threads};

/// The system's buffer for a socket takes this much at once.
const SMALL_ANSWER: u64 = 8 * 1024;

pub(super) async fn account_for(response: Response, admission: Arc<Admission>) -> Response {
    let length = response.body().size_hint().exact();
    if length.is_some_and(|length| length <= SMALL_ANSWER) {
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
    // This is in memory already, so it must be charged before anything waits.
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

type Rest = (BodyDataStream, Arc<Admission>);

/// Each page of an export takes a turn of its own, so that a slow download holds no permit.
async fn next_chunk((mut chunks, admission): Rest) -> Option<(Result<Bytes, Error>, Rest)> {
    let who = admission.held.lock().who.filter(|_| admission.work.is_heavy());
    let (chunk, chunks) = match who {
        None => (chunks.next().await?, chunks),
        Some(who) => match admission.budgets.more_work(who, admission.work).await {
            Err(_) => (Err(Error::new("the server is too busy")), chunks),
            Ok(permit) => {
                let page = threads::run(who, async move { (chunks.next().await, chunks, permit) });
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

    /// The charge ends when hyper has written the bytes, and drops them.
    fn charged(self: &Arc<Self>, bytes: Bytes) -> Bytes {
        let is_reserved = self.held.lock().large_body.is_some();
        let _charge = self.connection.charge(if is_reserved { 0 } else { bytes.len() });
        Bytes::from_owner(Unsent { bytes, _charge, _admission: self.clone() })
    }
}

struct Unsent {
    bytes: Bytes,
    _charge: Charge,
    _admission: Arc<Admission>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
