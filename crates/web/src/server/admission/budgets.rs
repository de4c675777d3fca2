//! The memory budgets for work in progress, and each caller's share of them.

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

/// The length of each budget's queue. One caller can fill half of it.
const QUEUE: usize = 512;

/// Whose share of a budget a request uses. All keys and sessions of a user count together. It has
/// no `Debug`, so that an address cannot end up in a log.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Requester {
    Admin(UserId),
    Member(UserId),
    Network(IpAddr),
}

impl From<&Caller> for Requester {
    fn from(caller: &Caller) -> Self {
        match caller.must_be_admin() {
            Ok(()) => Self::Admin(caller.user_id()),
            Err(_) => Self::Member(caller.user_id()),
        }
    }
}

impl From<IpAddr> for Requester {
    fn from(address: IpAddr) -> Self {
        Self::Network(reach::network(address))
    }
}

pub(crate) struct Budgets {
    members_light: Budget<Requester>,
    members_heavy: Budget<Requester>,
    /// Administrators have budgets of their own, so that they can act when the others are full.
    admins_light: Budget<Requester>,
    admins_heavy: Budget<Requester>,
    anonymous: Budget<Requester>,
    large_bodies: Budget<Requester>,
}

impl Budgets {
    pub fn new(refused: &Counter) -> Self {
        let budget = |total_mib: u32, per_caller_mib: u32| {
            let (total, per_caller) = (total_mib * MIB, per_caller_mib * MIB);
            Budget::new(Capacity { total, per_caller, queue: QUEUE }, refused.clone())
        };
        Self {
            members_light: budget(24, 8),
            members_heavy: budget(48, 16),
            admins_light: budget(16, 8),
            admins_heavy: budget(24, 16),
            anonymous: budget(8, 4),
            large_bodies: budget(48, 32),
        }
    }

    pub(super) async fn work(
        &self,
        requester: Requester,
        work: Work,
        held: usize,
    ) -> Result<Permit, Problem> {
        self.of(requester, work).acquire(requester, work.bytes(held)).await.map_err(refusal)
    }

    /// Waits for the permit for the next page of a response that has already started.
    pub(super) async fn more_work(
        &self,
        requester: Requester,
        work: Work,
    ) -> Result<Permit, Overload> {
        self.of(requester, work).acquire_next(requester, work.bytes(0)).await
    }

    pub(super) async fn large_body(
        &self,
        requester: Requester,
        bytes: usize,
    ) -> Result<Permit, Problem> {
        self.large_bodies.acquire(requester, bytes).await.map_err(refusal)
    }

    fn of(&self, requester: Requester, work: Work) -> &Budget<Requester> {
        match (requester, work.is_heavy()) {
            (Requester::Member(_), false) => &self.members_light,
            (Requester::Member(_), true) => &self.members_heavy,
            (Requester::Admin(_), false) => &self.admins_light,
            (Requester::Admin(_), true) => &self.admins_heavy,
            (Requester::Network(_), _) => &self.anonymous,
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
