//! Tests of the files in `deploy` and the docs' examples. They run a real nginx and Caddy in front
//! of stub nodes, and Compose's own validation.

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
