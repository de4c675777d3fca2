//! One request to one of a domain's addresses.

use std::{net::SocketAddr, ops::Range};

use hopwell_server_url::http::{body, client_for, root_cause};
use hopwell_web::ConnectionInfo;
use jiff::Timestamp;
use reqwest::{Url, tls::TlsInfo};

use super::TIMEOUT;

const MAX_ANSWER_BYTES: usize = 4_096;

pub(super) struct Visit {
    /// `None` if some other program answered.
    pub seen: Option<ConnectionInfo>,
    pub status: u16,
    pub certificate: Option<Range<Timestamp>>,
}

pub(super) enum Failure {
    NoRootCertificates,
    Tls(String),
    Connection(String),
}

pub(super) async fn visit(url: &Url, address: SocketAddr) -> Result<Visit, Failure> {
    let client = client_for(url).no_proxy().timeout(TIMEOUT).tls_info(true);
    let client = client.resolve(url.host_str().unwrap_or_default(), address).build();
    let mut response = client.or(Err(Failure::NoRootCertificates))?.get(url.clone()).send().await?;
    let certificate = response.extensions().get::<TlsInfo>().and_then(TlsInfo::peer_certificate);
    let certificate = certificate.and_then(hopwell_certificates::validity);
    let answer = body(&mut response, MAX_ANSWER_BYTES).await?.unwrap_or_default();
    let (seen, status) = (serde_json::from_slice(&answer).ok(), response.status().as_u16());
    Ok(Visit { seen, status, certificate })
}

impl From<reqwest::Error> for Failure {
    /// The HTTP client hides the TLS library's error inside an I/O error, so only its text is left.
    fn from(error: reqwest::Error) -> Self {
        let cause = root_cause(error);
        let is_about_tls = ["certificate", "fatal alert"].iter().any(|word| cause.contains(word));
        if is_about_tls { Self::Tls(cause) } else { Self::Connection(cause) }
    }
}
