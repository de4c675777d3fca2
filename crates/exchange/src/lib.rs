//! The files that links move in and out by.
//!
//! This crate is internal: its interface may change in any release.
