//! Converts reqwest's responses and errors to those of the port.

use std::{
    error::Error,
    io, iter,
    time::{Duration, SystemTime},
};

use async_trait::async_trait;
use hopwell_core::ports::{Body, Download, FetchError};
use hopwell_server_url::http::root_cause;
use reqwest::{
    Response,
    header::{self, HeaderName},
};
use rustls::CertificateError;

use crate::resolver::Unreachable;

struct Chunks(Response);

#[async_trait]
impl Body for Chunks {
    async fn chunk(&mut self) -> Result<Option<Vec<u8>>, FetchError> {
        Ok(self.0.chunk().await.map_err(failure)?.map(Vec::from))
    }
}

pub(crate) fn of(response: Response) -> Download {
    let lower_case = |name| text(&response, name).unwrap_or_default().to_ascii_lowercase();
    Download {
        status: response.status().as_u16(),
        location: text(&response, header::LOCATION),
        refresh: text(&response, header::REFRESH),
        content_type: lower_case(header::CONTENT_TYPE),
        is_gzipped: lower_case(header::CONTENT_ENCODING).contains("gzip"),
        retry_after: retry_after(&response),
        body: Box::new(Chunks(response)),
    }
}

/// The header has a number of seconds, or a date.
pub(crate) fn retry_after(response: &Response) -> Option<Duration> {
    let value = text(response, header::RETRY_AFTER)?;
    let until = || httpdate::parse_http_date(&value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(until)
}

fn text(response: &Response, name: HeaderName) -> Option<String> {
    Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).into_owned())
}

pub(crate) fn failure(error: reqwest::Error) -> FetchError {
    for cause in iter::successors(Some(&error as &dyn Error), |&error| cause_of(error)) {
        match (cause.downcast_ref(), cause.downcast_ref()) {
            (Some(Unreachable::NotFound), _) => return FetchError::NoSuchHost,
            (Some(other), _) => return FetchError::Other(other.to_string()),
            (_, Some(rustls::Error::InvalidCertificate(fault))) => {
                return FetchError::BadCertificate(describe(fault));
            }
            _ => {}
        }
    }
    FetchError::Other(format!("The site cannot be reached: {:.200}.", root_cause(error)))
}

/// An I/O error's `source` skips the error that it wraps.
fn cause_of<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    }
}

fn describe(fault: &CertificateError) -> &'static str {
    use CertificateError::*;
    match fault {
        Expired | ExpiredContext { .. } => "has expired",
        NotValidYet | NotValidYetContext { .. } => "is not valid yet",
        NotValidForName | NotValidForNameContext { .. } => "is for another name",
        Revoked => "has been revoked",
        UnknownIssuer => "is not from a known authority, or its chain is incomplete",
        _ => "is not valid",
    }
}
