//! The dashboard in real Chromium, against the built binary. Run by `cargo test --test browser`.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod abuse;
mod accounts;
mod backups;
mod branding;
mod builder;
mod campaigns;
mod forms;
mod go_links;
mod harness;
mod harness_checks;
mod https;
mod import;
mod links;
mod list;
mod reports;
mod shlink;
mod single_sign_on;
mod teams;
mod webhooks;

#[path = "../server"]
#[allow(dead_code, unused_imports, reason = "the server's tests use the rest of it")]
mod server {
    pub mod support;
}
