//! A click before anything has been worked out about it.

use std::{cell::RefCell, net::IpAddr};

use bytes::{Bytes, BytesMut};
use compact_str::CompactString;
use hopwell_core::{Country, LinkRef};
use jiff::Timestamp;

const MAX_AGENT: usize = 512;
/// Enough for a scheme, the longest host and a port.
const MAX_REFERRER: usize = 300;
const BLOCK_BYTES: usize = 32 * 1024;

thread_local! {
    /// What is left of the block from which this thread cuts [`Headers`].
    static ROOM: RefCell<BytesMut> = RefCell::default();
}

/// It has no `Debug`, so that the address cannot slip into a log.
pub struct Visit {
    pub link: LinkRef,
    pub at: Timestamp,
    pub address: IpAddr,
    /// What a trusted proxy says.
    pub country: Option<Country>,
    pub source: Source,
    pub headers: Headers,
    /// `None` for a plain link.
    pub passage: Option<Box<CampaignResult>>,
}

/// What a link's campaign controls found out.
pub struct CampaignResult {
    pub variant: Option<CompactString>,
    /// They sent a form, whatever their user agent says.
    pub is_person: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Source {
    Link,
    Qr,
}

/// The user agent and the referrer, in a block that many visits share.
pub struct Headers {
    both: Bytes,
    agent_length: usize,
}

impl Headers {
    /// One that a request lacks is empty.
    pub fn new(user_agent: &[u8], referrer: &[u8]) -> Self {
        let user_agent = &user_agent[..user_agent.len().min(MAX_AGENT)];
        let referrer = &referrer[..referrer.len().min(MAX_REFERRER)];
        let both = ROOM.with_borrow_mut(|room| {
            if room.capacity() < MAX_AGENT + MAX_REFERRER {
                *room = BytesMut::with_capacity(BLOCK_BYTES);
            }
            room.extend_from_slice(user_agent);
            room.extend_from_slice(referrer);
            room.split().freeze()
        });
        Self { both, agent_length: user_agent.len() }
    }

    pub(super) fn user_agent(&self) -> &[u8] {
        &self.both[..self.agent_length]
    }

    pub(super) fn referrer(&self) -> &[u8] {
        &self.both[self.agent_length..]
    }
}
