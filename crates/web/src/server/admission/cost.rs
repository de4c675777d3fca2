//! What the work of each route is expected to take in memory.

use axum::http::Method;

pub(super) const MIB: u32 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Work {
    /// It handles nothing but what the request brought.
    Create,
    /// It reads or changes one stored thing, such as a link, which can be large.
    Single,
    /// A page of a list, of the dashboard or of an export, a batch, or a QR code.
    Page,
    /// A report whose series can have 50,000 buckets.
    Stats,
    /// The number of imports is bounded by `Uploads`, and their memory by their batches.
    Import,
}

impl Work {
    /// A route that is not named here counts as a page, unless it is a write of the API.
    pub fn of(method: &Method, route: &str) -> Self {
        let is_read = matches!(*method, Method::GET | Method::HEAD);
        match route {
            "/api/v1/import" | "/-/import" if !is_read => Self::Import,
            "/api/v1/links" | "/api/v1/shorten" if !is_read => Self::Create,
            "/api/v1/batch" | "/api/v1/edge/clicks" => Self::Page,
            "/api/v1/stats" | "/api/v1/links/{code}/stats" => Self::Stats,
            "/api/v1/links/{code}" => Self::Single,
            _ if route.starts_with("/api/") && !is_read => Self::Single,
            _ => Self::Page,
        }
    }

    /// Heavy work has a budget of its own, and runs off the threads that answer redirects.
    pub fn is_heavy(self) -> bool {
        matches!(self, Self::Page | Self::Stats)
    }

    /// `received` is what the connection holds. Light work holds that twice, once it is parsed.
    pub fn bytes(self, received: usize) -> usize {
        match self {
            Self::Create | Self::Import => 2 * received,
            Self::Single => 2 * received + MIB as usize / 2,
            Self::Page => 4 * MIB as usize,
            Self::Stats => 8 * MIB as usize,
        }
    }
}
