//! Lets the scripts of other sites call the APIs with a key, and fetch short links.
//!
//! The allowed origin is always `*`, with which a browser refuses to send cookies.

use axum::{
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};

use crate::{API_PREFIXES, page::NOT_CACHEABLE};

pub(crate) const ANY: HeaderValue = HeaderValue::from_static("*");
const KEY_HEADERS: [&str; 2] = ["authorization", "x-api-key"];
/// These take their key as a parameter, or show nothing that needs one.
const WITHOUT_KEY_HEADER: [&str; 3] = ["yourls-api.php", "/short-urls/shorten", "/health"];

pub(crate) fn is_preflight(method: &Method, headers: &HeaderMap) -> bool {
    method == Method::OPTIONS && headers.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD)
}

/// Whether another site may send this request to one of our routes, or the one that this preflight
/// announces. `path` has no prefix and no leading slash.
pub(crate) fn is_open(path: &str, method: &Method, headers: &HeaderMap) -> bool {
    let is_announced = |name: &str| {
        let lists = headers.get_all(header::ACCESS_CONTROL_REQUEST_HEADERS).into_iter();
        let mut names = lists.flat_map(|list| list.to_str().unwrap_or_default().split(','));
        is_preflight(method, headers) && names.any(|it| it.trim().eq_ignore_ascii_case(name))
    };
    let has_key = KEY_HEADERS.iter().any(|&name| headers.contains_key(name) || is_announced(name));
    let is_of_other_product = path.starts_with("rest/") || path == WITHOUT_KEY_HEADER[0];
    (has_key && API_PREFIXES.iter().any(|api| path.starts_with(api)))
        || (is_of_other_product && WITHOUT_KEY_HEADER.iter().any(|end| path.ends_with(end)))
}

/// Allows the method and the headers that a preflight asks for. A `*` would not cover
/// `Authorization`.
pub(crate) fn answer_preflight(request: &HeaderMap) -> Response {
    let mut headers = HeaderMap::from_iter([
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, ANY),
        (header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("7200")),
        (header::CACHE_CONTROL, NOT_CACHEABLE),
    ]);
    for (asked, allowed) in [
        (header::ACCESS_CONTROL_REQUEST_METHOD, header::ACCESS_CONTROL_ALLOW_METHODS),
        (header::ACCESS_CONTROL_REQUEST_HEADERS, header::ACCESS_CONTROL_ALLOW_HEADERS),
    ] {
        headers.extend(request.get_all(asked).iter().map(|it| (allowed.clone(), it.clone())));
    }
    (StatusCode::NO_CONTENT, headers).into_response()
}

pub(crate) fn allow_reading(response: &mut Response) {
    let exposed = HeaderValue::from_static("content-disposition, etag, retry-after");
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, ANY);
    response.headers_mut().insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
}
