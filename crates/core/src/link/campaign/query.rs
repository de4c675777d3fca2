//! Forwards a visitor's query string to the destination.

/// Our QR codes end in `?qr`, which scanners and apps may add to or give a value.
pub fn is_qr_marker(pair: &str) -> bool {
    pair.split('=').next() == Some("qr")
}

/// Appends the visitor's query to that of `location`, unchanged except that the QR marker is
/// removed.
pub fn with_query(location: &str, visitors: &str) -> String {
    // A `qr` with a value counts as a scan, but is passed on, since the destination may need it.
    let kept = visitors.split('&').filter(|pair| !matches!(*pair, "qr" | "qr="));
    let forwarded = kept.collect::<Vec<_>>().join("&");
    if forwarded.is_empty() {
        return location.to_owned();
    }
    let (base, fragment) = location.split_at(location.find('#').unwrap_or(location.len()));
    let joint = match base.split_once('?') {
        None => "?",
        Some((_, own)) if own.is_empty() || own.ends_with('&') => "",
        Some(_) => "&",
    };
    [base, joint, &forwarded, fragment].concat()
}
