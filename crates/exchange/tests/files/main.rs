//! Tests that read whole files through the crate's public interface.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

mod check;
mod columns;
mod dates;
mod json;
mod json_shapes;
mod layouts;
mod products;
mod round_trip;
mod samples;
mod tables;
mod values;
