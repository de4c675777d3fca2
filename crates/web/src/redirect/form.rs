//! The form that a visitor sends to enter a password or confirm a click.

use std::{collections::HashMap, time::Duration};

use axum::body::{Body, to_bytes};
use hopwell_core::{Password, RedirectStatus};
use hopwell_service::{
    Service,
    resolve::{Redirect, Resolution, Reuse},
    visits::{Form, Intent},
};
use serde::{Deserialize, de::IgnoredAny};
use tokio::time::timeout;

use super::{RedirectRequest, any_method};
use crate::server::header_lines::HeaderLines;

/// Fits the longest password, percent-encoded.
const MAX_FORM_BYTES: usize = 4 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    password: String,
    form: String,
    #[serde(flatten)]
    others: HashMap<String, IgnoredAny>,
}

/// Reads the form, or returns `None` if the body is not one.
pub(crate) async fn submitted(body: Body, time_limit: Duration) -> Option<Intent> {
    let bytes = timeout(time_limit, to_bytes(body, MAX_FORM_BYTES)).await.ok()?.ok()?;
    let Fields { password, form, others } = serde_urlencoded::from_bytes(&bytes).ok()?;
    let (password, has_other_fields) = (Password::new(&password), !others.is_empty());
    Some(Intent::Submit(Box::new(Form { password, id: form, has_other_fields })))
}

/// Tells any other `POST` from our form, whose password must never be passed on to the destination.
pub(super) fn is_for_destination(form: &Form, resolution: &Resolution) -> bool {
    let has_our_fields = !form.id.is_empty() || !form.password.reveal().is_empty();
    match resolution {
        _ if any_method::is_passed_on(resolution) => form.has_other_fields || !has_our_fields,
        Resolution::Redirect(_) => !has_our_fields,
        Resolution::Controlled(link) => !has_our_fields && !link.campaign.is_gated(),
        _ => false,
    }
}

/// Redirects a visitor who had the form open while the link's password or click limit was removed.
#[cold]
pub(super) fn through_open_link(
    service: &Service,
    request: &RedirectRequest<'_, impl HeaderLines>,
    redirect: Redirect,
) -> Redirect {
    request.record(service, &redirect, None);
    Redirect { status: RedirectStatus::SEE_OTHER, reuse: Reuse::Never, ..redirect }
}
