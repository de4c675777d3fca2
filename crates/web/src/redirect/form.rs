//! The form that a visitor sends to enter a password or confirm a click.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use hopwell_core::{Password, RedirectStatus};
use hopwell_service::{
    Service,
    resolve::{Redirect, Reuse},
    visits::{Form, Intent},
};
use serde::Deserialize;
use tokio::time::timeout;

use super::{PageRef, RedirectRequest};
use crate::{page, server::header_lines::HeaderLines};

/// Fits the longest password, percent-encoded.
const MAX_FORM_BYTES: usize = 4 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    password: String,
    form: String,
}

/// Reads the form, or returns `None` if the body is not one.
pub(crate) async fn submitted(body: Body, time_limit: Duration) -> Option<Intent> {
    let bytes = timeout(time_limit, to_bytes(body, MAX_FORM_BYTES)).await.ok()?.ok()?;
    let Fields { password, form } = serde_urlencoded::from_bytes(&bytes).ok()?;
    Some(Intent::Submit(Box::new(Form { password: Password::new(&password), id: form })))
}

/// Tells our form from any other `POST`, which gets a 405 from a link that has no form.
pub(super) fn is_ours(form: &Form) -> bool {
    !form.id.is_empty() || !form.password.reveal().is_empty()
}

/// Redirects a visitor who had the form open while the link's password or click limit was removed.
#[cold]
pub(super) fn through_open_link(
    service: &Service,
    request: &RedirectRequest<'_, impl HeaderLines>,
    form: &Form,
    redirect: Redirect,
) -> Result<Redirect, PageRef> {
    if !is_ours(form) {
        return Err(PageRef::Fixed(&page::WRONG_METHOD));
    }
    request.record(service, &redirect, None);
    Ok(Redirect { status: RedirectStatus::SEE_OTHER, reuse: Reuse::Never, ..redirect })
}
