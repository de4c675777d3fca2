//! A server whose links `hopwell admin copy` has moved to another store. It no longer hears of
//! edits, blocks or revoked keys, so it redirects only for as long as a switch of traffic takes.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::time::sleep;

use crate::{Error, Node, Result, resolve::Resolver};

/// For how long after a move the old server goes on redirecting.
pub const REDIRECTS_AFTER_MOVE: Duration = Duration::from_secs(60);
const CHECK_EVERY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Moved {
    has_moved: AtomicBool,
    has_stopped_redirects: AtomicBool,
}

impl Moved {
    pub fn has_moved(&self) -> bool {
        self.has_moved.load(Relaxed)
    }

    pub fn must_not_have(&self) -> Result<()> {
        if self.has_moved() { Err(Error::Moved) } else { Ok(()) }
    }

    pub fn has_stopped_redirects(&self) -> bool {
        self.has_stopped_redirects.load(Relaxed)
    }
}

/// It goes on after a move, since `--abandon --force` can undo one.
pub(crate) async fn keep_watching(node: Arc<Node>, resolver: Arc<Resolver>) {
    let mut moved_at = None;
    loop {
        match node.ports.links.has_moved().await {
            Ok(true) if moved_at.is_none() => {
                tracing::warn!("{}", Error::Moved);
                moved_at = Some(node.clock.uptime());
            }
            Ok(false) => moved_at = None,
            Ok(true) | Err(_) => {}
        }
        let is_over = moved_at.is_some_and(|at| node.clock.uptime() >= at + REDIRECTS_AFTER_MOVE);
        node.moved.has_moved.store(moved_at.is_some(), Relaxed);
        node.moved.has_stopped_redirects.store(is_over, Relaxed);
        if is_over {
            // A cached redirect checks nothing, so that it pays nothing for this.
            resolver.empty_cache();
        }
        sleep(CHECK_EVERY).await;
    }
}
