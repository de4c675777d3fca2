//! Hopwell over HTTP. Only this crate knows statuses, headers and the shapes on the wire.
//!
//! This crate is internal: its interface may change in any release.

mod api;
mod app;
mod compat;
mod cors;
mod dashboard;
mod domain_files;
mod edge_log;
mod page;
mod problem;
mod redirect;
mod server;

pub use api::{first_link_command, link_json};
pub use app::App;
pub use dashboard::operator_link;
pub use edge_log::receive_edge_log;
use server::client::Client;
pub use server::{
    Limits, Listeners, client::Proxies, connection_info::ConnectionInfo, serve,
    worker::serve_worker,
};

/// What the paths of our API and of the other products' start with.
const API_PREFIXES: [&str; 4] = ["api/", "rest/", "v4/", "yourls-api.php"];
