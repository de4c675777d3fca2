//! Against ClickHouse.
