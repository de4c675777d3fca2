//! The files in `deploy` and the docs' examples: a real nginx and Caddy before stand-ins for the
//! nodes, and Compose's own check.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod cache;
mod caddy;
mod clicks;
mod compose;
mod node;
mod proxy;
mod renewal;
mod retries;
mod visitor;
