//! The files in `deploy`: a real nginx before stand-ins for the nodes, and Compose's own check.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod cache;
mod clicks;
mod compose;
mod node;
mod proxy;
mod retries;
mod visitor;
