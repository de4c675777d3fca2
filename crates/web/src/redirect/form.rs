//! The form that a visitor sends to get through a link.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use hopwell_core::Password;
use hopwell_service::visits::{Form, Manner};
use serde::Deserialize;
use tokio::time::timeout;

/// Room for the longest password, percent-encoded.
const LARGEST: usize = 4 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    password: String,
    form: String,
}

/// `None` for a body that is no such form.
pub(crate) async fn submitted(body: Body, patience: Duration) -> Option<Manner> {
    let bytes = timeout(patience, to_bytes(body, LARGEST)).await.ok()?.ok()?;
    let Fields { password, form } = serde_urlencoded::from_bytes(&bytes).ok()?;
    Some(Manner::Submit(Box::new(Form { password: Password::new(&password), id: form })))
}
