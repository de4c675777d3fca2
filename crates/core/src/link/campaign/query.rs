//! Forwards a visitor's query string to the destination.

use std::{borrow::Cow, collections::HashSet};

use url::form_urlencoded;

/// Our QR codes end in `?qr`, which scanners and apps may add to or give a value.
pub fn is_qr_marker(pair: &str) -> bool {
    pair.split('=').next() == Some("qr")
}

/// Appends the visitor's query to that of `location`, unchanged except that the QR marker is
/// removed. With `overrides`, the parameters of `location` that the visitor also has are dropped.
pub fn with_query(location: &str, visitors: &str, overrides: bool) -> String {
    // A `qr` with a value counts as a scan, but is passed on, since the destination may need it.
    let kept = Vec::from_iter(visitors.split('&').filter(|pair| !matches!(*pair, "qr" | "qr=")));
    let mut address = Address::split(location);
    if overrides {
        let names: HashSet<_> =
            kept.iter().filter(|pair| !pair.is_empty()).map(|pair| name_of(pair)).collect();
        address.pairs.retain(|pair| !names.contains(&name_of(pair)));
    }
    match kept.join("&") {
        forwarded if forwarded.is_empty() => location.to_owned(),
        forwarded => {
            address.append(forwarded);
            address.joined()
        }
    }
}

/// A URL whose query can be edited while all else stays byte for byte.
pub(crate) struct Address<'a> {
    before: &'a str,
    pub pairs: Vec<Cow<'a, str>>,
    fragment: &'a str,
}

impl<'a> Address<'a> {
    pub fn split(url: &'a str) -> Self {
        let (base, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
        let (before, query) = base.split_once('?').map_or((base, None), |(a, b)| (a, Some(b)));
        let pairs = query.into_iter().flat_map(|query| query.split('&')).map(Cow::from).collect();
        Self { before, pairs, fragment }
    }

    pub fn append(&mut self, pair: String) {
        // A query that is empty, or that ends in `&`, needs no further separator.
        self.pairs.pop_if(|last| last.is_empty());
        self.pairs.push(pair.into());
    }

    pub fn joined(&self) -> String {
        let mark = if self.pairs.is_empty() { "" } else { "?" };
        [self.before, mark, &self.pairs.join("&"), self.fragment].concat()
    }
}

/// Decodes a parameter's name, as the destination's server will.
pub(crate) fn name_of(pair: &str) -> Cow<'_, str> {
    form_urlencoded::parse(pair.as_bytes()).next().unwrap_or_default().0
}
