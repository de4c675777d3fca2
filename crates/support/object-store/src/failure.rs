//! Shortens the library's errors to one safe line. They contain whole responses, which may quote a
//! key.

use std::{error::Error, iter};

use object_store::{
    RetryError,
    client::{HttpError, HttpErrorKind},
};

const MAX_CAUSE_CHARS: usize = 200;

/// Whether the object is missing, as opposed to its bucket.
pub fn is_missing(error: &object_store::Error) -> bool {
    matches!(error, object_store::Error::NotFound { .. })
        && find::<RetryError>(error).and_then(code) != Some("NoSuchBucket")
}

pub(crate) fn cause(error: &object_store::Error) -> String {
    if is_missing(error) {
        return "there is no such file".into();
    }
    if let Some(reply) = find::<RetryError>(error)
        && let Some(status) = reply.status()
    {
        let code = code(reply).map(|code| format!(" ({code})")).unwrap_or_default();
        let remedy = match (status.as_u16(), code.as_str()) {
            (_, " (RequestTimeTooSkewed)") => "; check this machine's clock",
            (_, " (AuthorizationHeaderMalformed)") => "; check the region",
            (401 | 403, _) => "; check the key, its secret and its permissions",
            _ => "",
        };
        return format!("the server answered {status}{code}{remedy}");
    }
    let root = chain(error).last().map(ToString::to_string).unwrap_or_default();
    let root: String = root.chars().take_while(|c| !c.is_control()).take(MAX_CAUSE_CHARS).collect();
    match find::<HttpError>(error).map(HttpError::kind) {
        Some(HttpErrorKind::Timeout) => "the server did not answer in time".into(),
        Some(HttpErrorKind::Connect) => format!("cannot connect to the server: {root}"),
        Some(_) => format!("the request failed: {root}"),
        None => root,
    }
}

/// Returns S3's error code, such as `NoSuchBucket`.
fn code(reply: &RetryError) -> Option<&str> {
    let (code, _) = reply.body()?.split_once("<Code>")?.1.split_once("</Code>")?;
    (code.len() < MAX_CAUSE_CHARS && code.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        .then_some(code)
}

fn find<E: Error + 'static>(error: &object_store::Error) -> Option<&E> {
    chain(error).find_map(|cause| cause.downcast_ref())
}

fn chain(error: &object_store::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    iter::successors(Some(error as &dyn Error), |&error| error.source())
}
