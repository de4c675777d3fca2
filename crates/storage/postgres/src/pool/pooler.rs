//! Recognises a pooler that lends a session for only a transaction or a statement.
//!
//! Our settings, prepared statements and locks live in the session. Behind such a pooler they would
//! reach other programs, and be missing from our own statements.

use tokio_postgres::{Client, Error, SimpleQueryMessage};

pub(crate) const REFUSAL: &str = "it is behind a pooler in transaction or statement mode, and \
    Hopwell needs sessions of its own; give the server's direct address (on Neon, the host without \
    -pooler), or set pool_mode = session for this database";

/// Identifies a session. The start time tells apart servers whose process ids happen to be equal.
const SESSION: &str =
    "SELECT pg_backend_pid() || ' ' || extract(epoch FROM pg_postmaster_start_time())";
const ROUNDS: usize = 4;

/// Checks for shared sessions, without changing any. A direct client always gets the same session,
/// and never the other client's. A pooler breaks the first rule if it rotates its sessions, and the
/// second if it reuses the last one.
pub(crate) async fn shares_sessions(clients: [&Client; 2]) -> Result<bool, Error> {
    let mut own = [None, None];
    for index in [0, 0, 1, 1].repeat(ROUNDS) {
        let seen = session(clients[index]).await?;
        if *own[index].get_or_insert_with(|| seen.clone()) != seen || own[0] == own[1] {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Uses a simple query, since a prepared statement would stay in the session.
async fn session(client: &Client) -> Result<Option<String>, Error> {
    Ok(client.simple_query(SESSION).await?.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
        _ => None,
    }))
}
