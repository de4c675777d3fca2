//! The headers that every response of the dashboard has.

use axum::{
    http::{HeaderValue, header},
    response::Response,
};

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; \
    frame-ancestors 'none'";

/// A QR code has its logo inside it.
const SVG_POLICY: &str = "default-src 'none'; img-src data:; frame-ancestors 'none'";

pub(super) async fn add(mut response: Response) -> Response {
    let is_svg =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "image/svg+xml");
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, if is_svg { SVG_POLICY } else { CONTENT_POLICY }),
        (header::X_FRAME_OPTIONS, "DENY"),
        // With `no-referrer`, a browser would also withhold the origin of our own forms.
        (header::REFERRER_POLICY, "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
