//! Validates and normalises the URL that a link leads to.

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::{InvalidValue, link::scheme, text};

/// None of these is a top-level domain, so `menu.pdf` is a file name and not a host.
const FILE_ENDINGS: [&str; 10] =
    ["html", "htm", "php", "asp", "aspx", "jsp", "pdf", "png", "jpg", "docx"];

/// An address in the form that a browser sends, and so fit for a `Location` header.
///
/// Deserialising does no validation, so use it only for stored values.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Destination(String);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InvalidDestination {
    #[error("The destination is empty.")]
    Empty,
    #[error("The destination takes {} bytes; the limit is {}.", .0, Destination::MAX_BYTES)]
    TooLong(usize),
    #[error("The destination has a line break or another control character inside it.")]
    ControlCharacter,
    #[error("The destination must start with http:// or https://, not with {0}:.")]
    Scheme(String),
    #[error(
        "The destination starts with {0}:, which this server does not allow. Whoever runs it can \
         add {0} to destination_schemes."
    )]
    SchemeNotAllowed(String),
    #[error("The destination starts with {0}:, which needs an account on this server.")]
    SchemeNeedsAccount(String),
    #[error(
        "The destination cannot start with {0}:, which can run code or read files. Not even \
         destination_schemes can allow that."
    )]
    DangerousScheme(String),
    #[error("The destination is not a web address. Give one such as https://example.com/page.")]
    NotAnAddress,
    #[error("The destination is not a valid URL: {0}.")]
    Malformed(url::ParseError),
    #[error("The destination is itself a short link of this server. Give the address behind it.")]
    OwnShortLink,
    #[error(
        "The destination is this very short link, with or without www., so visitors would go round \
         in a loop. Give the address behind it."
    )]
    Loop,
    #[error("The destination starts with http:// or https:// twice. Remove the first.")]
    DoubledScheme,
    #[error(
        "The destination is two addresses in a row. Give one. If the second belongs to the first, \
         write its :// as %3A%2F%2F."
    )]
    TwoAddresses,
}

impl InvalidDestination {
    /// Returns the message for an address that is not a link's main destination, such as "The
    /// fallback".
    pub fn about(&self, subject: &str) -> String {
        self.to_string().replacen("The destination", subject, 1)
    }
}

impl Destination {
    /// Parses an address that may be left blank. `subject` names it in an error.
    pub fn optional(subject: &str, typed: &str) -> Result<Option<Self>, InvalidValue> {
        let parsed = (!typed.trim().is_empty()).then(|| Self::parse(typed)).transpose();
        parsed.map_err(|cause| InvalidValue(cause.about(subject)))
    }

    /// Like [`Self::optional`], for a link's fallback.
    pub fn fallback(typed: &str) -> Result<Option<Self>, InvalidValue> {
        let parsed = (!typed.trim().is_empty()).then(|| Self::of_link(typed)).transpose();
        parsed.map_err(|cause| InvalidValue(cause.about("The fallback")))
    }

    pub const MAX_BYTES: usize = 16_384;

    /// Parses where a link leads: a web address, or one for an app such as `mailto:` or `tel:`. The
    /// use cases check whether the server allows its scheme.
    pub fn of_link(typed: &str) -> Result<Self, InvalidDestination> {
        let scheme = match Self::parse(typed) {
            Err(InvalidDestination::Scheme(scheme)) => scheme,
            Err(InvalidDestination::NotAnAddress) if let Some(scheme) = host_like_scheme(typed) => {
                scheme
            }
            parsed => return parsed,
        };
        if scheme::is_dangerous(&scheme) {
            return Err(InvalidDestination::DangerousScheme(scheme));
        }
        let url = Url::parse(text::trim(typed)).map_err(InvalidDestination::Malformed)?;
        // A phone number is often written with spaces, which RFC 3966 does not allow.
        let address = url.as_str().replace(' ', if scheme == "tel" { "" } else { "%20" });
        if address.len() == scheme.len() + 1 {
            return Err(InvalidDestination::NotAnAddress);
        }
        check_length(&address).map(|()| Self(address))
    }

    /// Parses an http or https address.
    pub fn parse(typed: &str) -> Result<Self, InvalidDestination> {
        let typed = text::trim(typed);
        if typed.is_empty() {
            return Err(InvalidDestination::Empty);
        }
        check_length(typed)?;
        // A browser would drop tabs and line breaks, and so join two pasted lines into one address.
        if typed.chars().any(char::is_control) {
            return Err(InvalidDestination::ControlCharacter);
        }
        let url = match scheme_of(typed).map(str::to_ascii_lowercase) {
            None => parse_without_scheme(typed)?,
            Some(scheme) if scheme::is_web(&scheme) => {
                Url::parse(typed).map_err(InvalidDestination::Malformed)?
            }
            Some(scheme) => return Err(InvalidDestination::Scheme(scheme)),
        };
        check_length(url.as_str())?;
        if matches!(url.host_str().and_then(|host| host.rsplit('.').next()), Some("http" | "https"))
        {
            return Err(InvalidDestination::DoubledScheme);
        }
        if has_second_address(typed) || has_second_address(url.as_str()) {
            return Err(InvalidDestination::TwoAddresses);
        }
        Ok(Self(url.into()))
    }

    /// Wraps a stored destination without checking it, since the rules may have changed since it
    /// was stored.
    pub fn from_stored(location: String) -> Self {
        Self(location)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Resolves a reference, as a browser does with a redirect or with a link in a page.
    pub fn join(&self, reference: &str) -> Option<Self> {
        Self::of_link(Url::parse(&self.0).ok()?.join(reference).ok()?.as_str()).ok()
    }

    pub fn scheme(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    pub fn is_web(&self) -> bool {
        scheme::is_web(self.scheme())
    }
}

/// Checks that a location has no control character, which only damaged data could give it. It uses
/// `fold` because that, unlike `all`, is vectorised.
pub fn fits_a_header(location: &str) -> bool {
    location.bytes().fold(true, |fits, byte| fits & !byte.is_ascii_control())
}

fn check_length(address: &str) -> Result<(), InvalidDestination> {
    if address.len() > Destination::MAX_BYTES {
        return Err(InvalidDestination::TooLong(address.len()));
    }
    Ok(())
}

/// Detects a second URL that was pasted on by mistake, which follows a letter, a digit or a list
/// separator. Archives, proxies and sign-in pages embed URLs on purpose, but after a character such
/// as `/` or `=`.
fn has_second_address(typed: &str) -> bool {
    typed.match_indices("://").any(|(colon, _)| {
        let ends_in = |scheme: &&str| {
            let start = colon.checked_sub(scheme.len());
            start
                .and_then(|at| typed.get(at..colon))
                .is_some_and(|it| it.eq_ignore_ascii_case(scheme))
        };
        let Some(scheme) = ["https", "http"].into_iter().find(ends_in) else { return false };
        let (first, second) = typed.split_at(colon - scheme.len());
        let is_in_query = first.contains(['?', '#']);
        match first.as_bytes() {
            _ if first == second => true,
            [] | [.., b'%', _, _] | [.., b'%', b'2', b'5', _, _] => false,
            // The text of a message to share may end in an address.
            [.., b' '] => !is_in_query || !first.trim_end().contains(' '),
            [.., b',' | b';' | b'|'] => !is_in_query,
            [.., last] => last.is_ascii_alphanumeric(),
        }
    })
}

/// Returns the scheme, or `None` if the text before the colon is a host with a port or is no valid
/// scheme.
fn scheme_of(typed: &str) -> Option<&str> {
    let (scheme, rest) = typed.split_once(':')?;
    let is_scheme = scheme::is_well_formed(scheme) && !scheme.contains('.');
    let port = up_to_path(rest);
    let is_port = !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    (is_scheme && !is_port).then_some(scheme)
}

/// Returns the schemes that [`scheme_of`] takes for hosts: those of `tel:112` and `com.example.app://`.
fn host_like_scheme(typed: &str) -> Option<String> {
    let (scheme, rest) = text::trim(typed).split_once(':')?;
    let scheme = scheme.to_ascii_lowercase();
    let takes_number =
        ["tel", "sms", "smsto", "callto", "facetime", "whatsapp"].contains(&&*scheme);
    (scheme::is_well_formed(&scheme) && (takes_number || rest.starts_with('/'))).then_some(scheme)
}

/// Adds `https://`, but only to text that clearly starts with a host, and not to a word, a number
/// or an email address.
fn parse_without_scheme(typed: &str) -> Result<Url, InvalidDestination> {
    let typed = typed.strip_prefix("//").unwrap_or(typed);
    let authority = up_to_path(typed);
    let url =
        Url::parse(&format!("https://{typed}")).map_err(|_| InvalidDestination::NotAnAddress)?;
    let starts_with_host = match url.host() {
        Some(Host::Domain(name)) => {
            let name = name.strip_suffix('.').unwrap_or(name);
            name.rsplit_once('.').is_some_and(|(_, last)| !FILE_ENDINGS.contains(&last))
                && name.split('.').all(is_host_label)
        }
        Some(Host::Ipv4(address)) => authority.starts_with(&address.to_string()),
        Some(Host::Ipv6(_)) => true,
        None => false,
    };
    // `example.com://x` is somebody's own scheme, which would parse as a host with an empty port.
    let is_plain = !authority.is_empty() && !authority.contains('@') && !authority.ends_with(':');
    if starts_with_host && is_plain { Ok(url) } else { Err(InvalidDestination::NotAnAddress) }
}

fn is_host_label(label: &str) -> bool {
    !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

fn up_to_path(text: &str) -> &str {
    text.split(['/', '\\', '?', '#']).next().unwrap_or(text)
}

#[cfg(test)]
mod tests;
