//! Turns ACME's errors into causes that an operator can act on.

use hopwell_core::certificate::{Cause, OrderFailure};
use instant_acme::{Error, Problem};

pub(super) const INVALID: Error = Error::Unsupported("this order, and does not say why");

pub(super) fn of(error: Error) -> OrderFailure {
    match error {
        Error::Api(problem) => {
            let detail = problem.detail.as_ref().or(problem.r#type.as_ref());
            OrderFailure::new(cause(&problem), detail.map_or("", String::as_str))
        }
        Error::Json(_) => {
            OrderFailure::new(Cause::Unavailable, "its answer is not an ACME server's")
        }
        Error::KeyRejected => OrderFailure::new(Cause::AccountLost, error),
        Error::Unsupported(_) => OrderFailure::new(Cause::Other, error),
        _ => OrderFailure::new(Cause::Unavailable, error),
    }
}

/// The types are those of RFC 8555, section 6.7.
fn cause(problem: &Problem) -> Cause {
    let kind = problem.r#type.as_deref().unwrap_or_default();
    let mentions = |words| problem.detail.as_ref().is_some_and(|detail| detail.contains(words));
    match kind.trim_start_matches("urn:ietf:params:acme:error:") {
        "accountDoesNotExist" => Cause::AccountLost,
        // Authorities give this one type to several faults.
        "unauthorized" if mentions("Failed to connect") => Cause::NoConnection,
        "unauthorized" if mentions("deactivated") => Cause::AccountLost,
        "unauthorized" | "incorrectResponse" | "tls" => Cause::WrongServer,
        "dns" => Cause::NoDnsRecord,
        "connection" => Cause::NoConnection,
        "caa" => Cause::ForbiddenByCaa,
        "rateLimited" => Cause::RateLimited,
        "rejectedIdentifier" | "unsupportedIdentifier" => Cause::NameRefused,
        "serverInternal" | "badNonce" => Cause::Unavailable,
        _ if problem.status >= Some(500) => Cause::Unavailable,
        _ => Cause::Other,
    }
}
