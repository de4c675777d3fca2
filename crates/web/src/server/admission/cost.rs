//! Estimates of the memory that each route's work takes.

use axum::http::Method;

pub(super) const MIB: u32 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Work {
    /// Handles only the data in the request.
    Create,
    /// Reads or changes one stored item, such as a link, which can be large.
    Single,
    /// A page of a list, of the dashboard or of an export, a batch, or a QR code.
    Page,
    /// Statistics, whose series can have 50,000 buckets. Work on images takes as much.
    Stats,
    /// The number of imports is bounded by `Uploads`, and their memory by their batches.
    Import,
}

impl Work {
    /// Classifies a route. An unlisted one counts as `Page`, unless it is a write through the API.
    pub fn of(method: &Method, route: &str) -> Self {
        let is_read = matches!(*method, Method::GET | Method::HEAD);
        match route {
            "/api/v1/import" | "/-/import" if !is_read => Self::Import,
            "/api/v1/links" | "/api/v1/shorten" if !is_read => Self::Create,
            "/api/v1/images" | "/-/images" if !is_read => Self::Stats,
            "/api/v1/tags/{tag}/qr.zip" | "/-/campaign/qr.zip" => Self::Stats,
            "/api/v1/tags/{tag}" | "/api/v1/campaigns" => Self::Page,
            _ if route.starts_with("/api/v1/batch") => Self::Page,
            "/api/v1/edge/clicks" | "/api/v1/workspaces/{id}/move" => Self::Page,
            "/api/v1/stats" | "/api/v1/links/{code}/stats" => Self::Stats,
            "/api/v1/stats.csv" | "/api/v1/links/{code}/stats.csv" => Self::Stats,
            "/-/shared/{token}" | "/-/shared/{token}/clicks.csv" | "/-/compare" => Self::Stats,
            "/api/v1/links/{code}" | "/api/v1/external-links/{id}" => Self::Single,
            "/v4/shorten" | "/v4/bitlinks" | "/v4/expand" => Self::Single,
            _ if is_read && (route.starts_with("/rest/") || route.starts_with("/v4/")) => {
                Self::Stats
            }
            // These can wait long for another host, which must not use up the budget for heavy work.
            _ if route.starts_with("/-/webhooks") && !is_read => Self::Single,
            _ if route == "/-/builder/page" || route.ends_with("/check") => Self::Single,
            "/-/icons/{id}" | "/-/private/{token}" => Self::Single,
            _ if route.starts_with("/api/") && !is_read => Self::Single,
            _ => Self::Page,
        }
    }

    /// Heavy work has a budget of its own, and runs off the threads that answer redirects.
    pub fn is_heavy(self) -> bool {
        matches!(self, Self::Page | Self::Stats)
    }

    /// Estimates the memory. `received` is what the connection holds, which parsing doubles.
    pub fn bytes(self, received: usize) -> usize {
        match self {
            Self::Create | Self::Import => 2 * received,
            Self::Single => 2 * received + MIB as usize / 2,
            Self::Page => 4 * MIB as usize,
            Self::Stats => 8 * MIB as usize,
        }
    }
}
