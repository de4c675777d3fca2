//! A click before anything has been worked out about it.

use std::net::IpAddr;

use compact_str::CompactString;
use hopwell_core::{Country, LinkRef};
use jiff::Timestamp;

const LONGEST_AGENT: usize = 512;
/// Enough for a scheme, the longest host and a port.
const LONGEST_REFERRER: usize = 300;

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
    pub passage: Option<Box<Passage>>,
}

/// What a link's campaign controls found out.
pub struct Passage {
    pub variant: Option<CompactString>,
    /// They sent a form, whatever their user agent says.
    pub is_person: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Source {
    Link,
    Qr,
}

/// The user agent and the referrer, in one allocation.
pub struct Headers {
    both: Box<[u8]>,
    agent_length: usize,
}

impl Headers {
    /// One that a request lacks is empty.
    pub fn new(user_agent: &[u8], referrer: &[u8]) -> Self {
        let user_agent = &user_agent[..user_agent.len().min(LONGEST_AGENT)];
        let referrer = &referrer[..referrer.len().min(LONGEST_REFERRER)];
        Self { both: [user_agent, referrer].concat().into(), agent_length: user_agent.len() }
    }

    pub(super) fn user_agent(&self) -> &[u8] {
        &self.both[..self.agent_length]
    }

    pub(super) fn referrer(&self) -> &[u8] {
        &self.both[self.agent_length..]
    }
}
