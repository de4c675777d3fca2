//! The directory's tables, which have the same names and columns in SQLite and in PostgreSQL.

use Kind::{Bytes, Flag, Number, Text};

pub(super) struct Table {
    pub name: &'static str,
    pub columns: &'static [(&'static str, Kind)],
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Bytes,
    Text,
    Number,
    Flag,
}

const fn table(name: &'static str, columns: &'static [(&'static str, Kind)]) -> Table {
    Table { name, columns }
}

/// Each comes after those that it refers to.
#[rustfmt::skip]
pub(super) const TABLES: [Table; 15] = [
    table("secrets", &[("name", Text), ("value", Bytes)]),
    table("high_water_mark", &[("only", Number), ("mark", Number)]),
    table("issuance", &[("only", Number), ("floor", Number), ("shortest_length", Number)]),
    table("sites", &[("domain", Text), ("home", Text), ("not_found", Text), ("retired", Flag)]),
    table("users", &[
        ("id", Bytes), ("email", Text), ("role", Text), ("created_at", Number), ("retired", Flag),
        ("password", Text), ("suspended", Number),
    ]),
    table("sessions", &[("hash", Bytes), ("user", Bytes), ("expires_at", Number)]),
    table("invitations", &[
        ("hash", Bytes), ("user", Bytes), ("expires_at", Number), ("made_by", Bytes),
    ]),
    table("api_keys", &[
        ("id", Bytes), ("user", Bytes), ("name", Text), ("hash", Bytes), ("read_only", Flag),
        ("created_at", Number), ("issuers", Bytes),
    ]),
    table("revoked_keys", &[("hash", Bytes)]),
    table("visitor_keys", &[("day", Number), ("value", Bytes)]),
    table("strikes", &[("user", Bytes), ("offence", Text), ("subject", Text), ("at", Number)]),
    table("blocklist", &[
        ("id", Bytes), ("pattern", Text), ("note", Text), ("added_by", Bytes),
        ("created_at", Number),
    ]),
    table("reports", &[
        ("id", Bytes), ("domain", Text), ("code", Text), ("long_url", Text), ("owner", Bytes),
        ("reason", Text), ("reporter", Number), ("created_at", Number),
    ]),
    table("checkpoints", &[("name", Text), ("bytes", Bytes)]),
    table("purges", &[
        ("id", Bytes), ("edge", Text), ("domain", Text), ("code", Text), ("due_at", Number),
    ]),
];

impl Table {
    /// Something for each column, with commas between.
    pub fn list(&self, each: impl Fn(usize, &str, Kind) -> String) -> String {
        let columns = self.columns.iter().enumerate();
        columns.map(|(place, (name, kind))| each(place, name, *kind)).collect::<Vec<_>>().join(", ")
    }

    pub fn names(&self) -> String {
        self.list(|_, name, _| format!(r#""{name}""#))
    }
}

impl Kind {
    pub fn postgres_type(self) -> &'static str {
        match self {
            Bytes => "bytea",
            Text => "text",
            Number => "bigint",
            Flag => "boolean",
        }
    }
}

#[cfg(test)]
mod tests;
