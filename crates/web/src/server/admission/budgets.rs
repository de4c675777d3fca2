//! The memory for work in progress, and who may take how much of it.

use std::net::IpAddr;

use axum::http::StatusCode;
use hopwell_core::{UserId, reach};
use hopwell_service::{
    accounts::Caller,
    budget::{Budget, Capacity, Overload, Permit},
};
use prometheus_client::metrics::counter::Counter;

use super::cost::{MIB, Work};
use crate::problem::Problem;

/// One caller can have half of these waiting.
const QUEUE: usize = 512;

const MEMBERS_LIGHT: Capacity = capacity(24, 8);
const MEMBERS_HEAVY: Capacity = capacity(48, 16);
/// Administrators have budgets of their own, so that they can deal with whoever fills the others.
const ADMINS_LIGHT: Capacity = capacity(16, 8);
const ADMINS_HEAVY: Capacity = capacity(24, 16);
const STRANGERS: Capacity = capacity(8, 4);
const LARGE_BODIES: Capacity = capacity(48, 32);

const fn capacity(total_mib: u32, per_caller_mib: u32) -> Capacity {
    Capacity { total: total_mib * MIB, per_caller: per_caller_mib * MIB, queue: QUEUE }
}

/// All keys and sessions of a user count together. It has no `Debug`, so that an address cannot
/// slip into a log.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Who {
    Admin(UserId),
    Member(UserId),
    Network(IpAddr),
}

impl From<&Caller> for Who {
    fn from(caller: &Caller) -> Self {
        match caller.must_be_admin() {
            Ok(()) => Self::Admin(caller.user_id()),
            Err(_) => Self::Member(caller.user_id()),
        }
    }
}

impl From<IpAddr> for Who {
    fn from(address: IpAddr) -> Self {
        Self::Network(reach::network(address))
    }
}

pub(crate) struct Budgets {
    members_light: Budget<Who>,
    members_heavy: Budget<Who>,
    admins_light: Budget<Who>,
    admins_heavy: Budget<Who>,
    strangers: Budget<Who>,
    large_bodies: Budget<Who>,
}

impl Budgets {
    pub fn new(refused: &Counter) -> Self {
        let budget = |capacity| Budget::new(capacity, refused.clone());
        Self {
            members_light: budget(MEMBERS_LIGHT),
            members_heavy: budget(MEMBERS_HEAVY),
            admins_light: budget(ADMINS_LIGHT),
            admins_heavy: budget(ADMINS_HEAVY),
            strangers: budget(STRANGERS),
            large_bodies: budget(LARGE_BODIES),
        }
    }

    pub(super) async fn work(&self, who: Who, work: Work, held: usize) -> Result<Permit, Problem> {
        self.of(who, work).acquire(who, work.bytes(held)).await.map_err(refusal)
    }

    /// For the next page of an answer that has begun.
    pub(super) async fn more_work(&self, who: Who, work: Work) -> Result<Permit, Overload> {
        self.of(who, work).acquire_next(who, work.bytes(0)).await
    }

    pub(super) async fn large_body(&self, who: Who, bytes: usize) -> Result<Permit, Problem> {
        self.large_bodies.acquire(who, bytes).await.map_err(refusal)
    }

    fn of(&self, who: Who, work: Work) -> &Budget<Who> {
        match (who, work.is_heavy()) {
            (Who::Member(_), false) => &self.members_light,
            (Who::Member(_), true) => &self.members_heavy,
            (Who::Admin(_), false) => &self.admins_light,
            (Who::Admin(_), true) => &self.admins_heavy,
            (Who::Network(_), _) => &self.strangers,
        }
    }
}

fn refusal(overload: Overload) -> Problem {
    match overload {
        Overload::TooManyOfCaller => {
            let detail = "You have as many requests waiting as the server allows one caller. Send \
                          fewer at once.";
            Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail)
        }
        Overload::ServerBusy => {
            let detail = "The server has too many requests waiting, so this one was not started.";
            Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
        }
    }
}
