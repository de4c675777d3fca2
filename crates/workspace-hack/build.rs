//! Cargo counts build dependencies only in a crate that has a build script.

fn main() {}
