//! What must hold for any bytes that reach one of our own parsers.
//!
//! This crate is internal: its interface may change in any release.

mod feed;
mod import;
mod redirect;
mod spool;

use anyhow::{Result, bail};

pub trait Target: Send + Sync {
    /// Returns whether the input was understood. Rejecting input is fine. An error or a panic is a
    /// bug.
    fn run(&self, input: &[u8]) -> Result<bool>;
}

pub fn start(name: &str) -> Result<Box<dyn Target>> {
    Ok(match name {
        "feed" => Box::new(feed::Feed::new()?),
        "import" => Box::new(import::Import),
        "redirect" => Box::new(redirect::Server::start()?),
        "spool" => Box::new(spool::Spool::open()?),
        _ => bail!("the targets are feed, import, redirect and spool"),
    })
}

#[cfg(test)]
mod tests;
