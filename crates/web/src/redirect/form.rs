//! The form that a visitor sends to get through a link.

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

use super::{RedirectRequest, Shown};
use crate::{page, server::header_lines::HeaderLines};

/// Room for the longest password, percent-encoded.
const MAX: usize = 4 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    password: String,
    form: String,
}

/// `None` for a body that is no such form.
pub(crate) async fn submitted(body: Body, patience: Duration) -> Option<Intent> {
    let bytes = timeout(patience, to_bytes(body, MAX)).await.ok()?.ok()?;
    let Fields { password, form } = serde_urlencoded::from_bytes(&bytes).ok()?;
    Some(Intent::Submit(Box::new(Form { password: Password::new(&password), id: form })))
}

/// Any other `POST` to a link that asks for nothing is a wrong method.
pub(super) fn is_ours(form: &Form) -> bool {
    !form.id.is_empty() || !form.password.reveal().is_empty()
}

/// The link's password or click limit was removed while the visitor had its form open.
#[cold]
pub(super) fn through_open_link(
    service: &Service,
    asked: &RedirectRequest<'_, impl HeaderLines>,
    form: &Form,
    redirect: Redirect,
) -> Result<Redirect, Shown> {
    if !is_ours(form) {
        return Err(Shown::Fixed(&page::WRONG_METHOD));
    }
    asked.record(service, &redirect, None);
    Ok(Redirect { status: RedirectStatus::SEE_OTHER, reuse: Reuse::Never, ..redirect })
}
