//! The dashboard's cookies. They have no `Domain`, so they work under any host name.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};
use hopwell_core::{PublicUrl, Token};
use hopwell_service::accounts::{CHALLENGE_LIFETIME, SESSION_LIFETIME};

use crate::server::header_lines::HeaderLines;

/// A cookie that scripts cannot read.
#[derive(Clone, Copy)]
pub(super) struct Cookie {
    name: &'static str,
    lifetime: Duration,
}

const YEAR: Duration = Duration::from_secs(365 * 86_400);

impl Cookie {
    pub const SESSION: Self = Self { name: "hopwell_session", lifetime: SESSION_LIFETIME };
    /// The source of the CSRF token for people who are not signed in.
    pub const GUEST: Self = Self { name: "hopwell_guest", lifetime: YEAR };
    pub const BROWSER_MARK: Self = Self { name: "hopwell_browser", lifetime: YEAR };
    /// Changes with each form that is carried out. That also makes the browser drop the pages in
    /// its back/forward cache, so Back shows no stale form even without scripts.
    pub const LAST_FORM: Self = Self { name: "hopwell_form", lifetime: SESSION_LIFETIME };
    /// The challenge between the password and the second factor.
    pub const SECOND_STEP: Self =
        Self { name: "hopwell_second_step", lifetime: CHALLENGE_LIFETIME };
    /// The token of a sign-in at the provider, and the page to go to afterwards.
    pub const SINGLE_SIGN_ON: Self = Self { name: "hopwell_sso", lifetime: CHALLENGE_LIFETIME };
    /// The workspace that was last chosen. It decides only what a page without `owner` shows.
    pub const WORKSPACE: Self = Self { name: "hopwell_workspace", lifetime: YEAR };

    /// Opens a private domain's links while its session lasts. It is set on that domain.
    pub const DOMAIN_PASS: Self = Self { name: "hopwell_pass", lifetime: SESSION_LIFETIME };
    /// Proves that a shared report's password was entered. Each report has its own, under its path.
    pub const SHARED_REPORT: Self =
        Self { name: "hopwell_shared", lifetime: Duration::from_secs(30 * 86_400) };

    pub fn get(self, headers: &HeaderMap) -> Option<Token> {
        self.text(headers)?.parse().ok()
    }

    pub fn text(self, headers: &impl HeaderLines) -> Option<&str> {
        value(headers, self.name)
    }

    /// Returns the value that a response sets: `Some(None)` if it clears the cookie, and `None` if
    /// it leaves the cookie alone.
    pub fn left_by(self, headers: &HeaderMap) -> Option<Option<String>> {
        let mut cookies = headers.get_all(header::SET_COOKIE).iter();
        let rest =
            cookies.find_map(|it| it.to_str().ok()?.strip_prefix(self.name)?.strip_prefix('='))?;
        Some(rest.split(';').next().filter(|value| !value.is_empty()).map(str::to_owned))
    }

    pub fn set(self, token: &Token, public_url: &PublicUrl) -> (HeaderName, String) {
        self.set_text(token.reveal(), public_url)
    }

    pub fn clear(self, public_url: &PublicUrl) -> (HeaderName, String) {
        Self { lifetime: Duration::ZERO, ..self }.set_text("", public_url)
    }

    pub fn set_text(self, value: &str, public_url: &PublicUrl) -> (HeaderName, String) {
        self.set_under("/", value, public_url)
    }

    /// `path` is relative to the dashboard's root.
    pub fn set_under(
        self,
        path: &str,
        value: &str,
        public_url: &PublicUrl,
    ) -> (HeaderName, String) {
        self.set_at(&format!("{}/-{path}", public_url.prefix()), value, public_url)
    }

    /// `SameSite=Lax` lets a link in an email open signed in.
    pub fn set_at(self, path: &str, value: &str, public_url: &PublicUrl) -> (HeaderName, String) {
        let (name, seconds) = (self.name, self.lifetime.as_secs());
        let secure = if public_url.is_https() { "; Secure" } else { "" };
        let attributes = format!("Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Lax");
        (header::SET_COOKIE, format!("{name}={value}; {attributes}{secure}"))
    }
}

/// Finds a cookie in raw bytes, because another program's cookie on this host may not be UTF-8.
pub(super) fn value<'a>(headers: &'a impl HeaderLines, name: &str) -> Option<&'a str> {
    let value = (headers.lines("cookie"))
        .flat_map(|cookies| cookies.split(|&byte| byte == b';'))
        .find_map(|cookie| {
        cookie.trim_ascii().strip_prefix(name.as_bytes())?.strip_prefix(b"=")
    })?;
    str::from_utf8(value).ok()
}
