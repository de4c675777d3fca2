//! Tells a client how its own request arrived, so that `hopwell doctor` can check a proxy.

use axum::{
    Extension, Json,
    http::{HeaderMap, header::HOST},
};
use serde::{Deserialize, Serialize};

use super::{client::Peer, header_lines::HeaderLines};

/// It needs no key, so it holds no address.
#[derive(Serialize, Deserialize)]
pub struct ConnectionInfo {
    pub host: String,
    /// The request came to this server's own HTTPS port.
    pub is_encrypted: bool,
    /// The request has `X-Forwarded-For`.
    pub is_forwarded: bool,
    pub is_from_trusted_proxy: bool,
}

pub(super) async fn show(
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Json<ConnectionInfo> {
    Json(ConnectionInfo {
        host: String::from_utf8_lossy(headers.lines(HOST.as_str()).next().unwrap_or_default())
            .into(),
        is_encrypted: peer.is_encrypted,
        is_forwarded: headers.has("x-forwarded-for"),
        is_from_trusted_proxy: peer.is_trusted,
    })
}
