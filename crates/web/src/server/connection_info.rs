//! Tells a client how its own request arrived, so that `hopwell doctor` can check a proxy.

use axum::{
    Extension, Json,
    http::{HeaderMap, header::HOST},
};
use serde::{Deserialize, Serialize};

use super::{client::Peer, header_lines::HeaderLines};
use crate::app::Context;

/// It needs no key, so it holds no address.
#[derive(Serialize, Deserialize)]
pub struct ConnectionInfo {
    /// The same on every node of a deployment.
    pub deployment: String,
    pub host: String,
    /// The request came to this server's own HTTPS port.
    pub is_encrypted: bool,
    /// The request has `X-Forwarded-For`.
    pub is_forwarded: bool,
    pub is_from_trusted_proxy: bool,
}

pub(super) async fn show(
    context: Context,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Json<ConnectionInfo> {
    Json(ConnectionInfo {
        deployment: context.service.deployment_id(),
        host: String::from_utf8_lossy(headers.lines(HOST.as_str()).next().unwrap_or_default())
            .into(),
        is_encrypted: peer.is_encrypted,
        is_forwarded: headers.has("x-forwarded-for"),
        is_from_trusted_proxy: peer.is_trusted,
    })
}
