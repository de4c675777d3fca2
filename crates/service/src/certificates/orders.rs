//! Orders and renews certificates, on the leader. Only the domains' own names are ever ordered.

use std::{collections::HashSet, sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    Rate,
    certificate::{Cause, Certificate, OrderFailure, Proof, can_be_ordered},
    ports::{CertificateAuthority, Checkpoints, Order, ProofPublisher, StoreResult, Write},
};
use tokio::{sync::Mutex, time::sleep};

use super::{host_of, schedule::Schedule, table::Table};
use crate::{Context, Wiring, cluster::Cluster, domains::DomainTable, token_bucket::TokenBucket};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const RETRY_STORAGE_AFTER: Duration = Duration::from_secs(5);
/// Let's Encrypt allows an account 300 orders in three hours.
const ORDERS: Rate = Rate::new(250, 3 * 3_600);

pub(super) struct Orders {
    context: Arc<Context>,
    cluster: Arc<Cluster>,
    domains: Arc<DomainTable>,
    accounts: Arc<dyn Checkpoints>,
    table: Arc<Table>,
    authority: Arc<dyn CertificateAuthority>,
    pace: TokenBucket,
}

/// An order that is under way.
struct Attempt<'a> {
    orders: &'a Orders,
    host: &'a str,
    schedule: Mutex<Schedule>,
}

impl Orders {
    pub fn start(wiring: &Wiring, table: &Arc<Table>, authority: Arc<dyn CertificateAuthority>) {
        let orders = Self {
            context: wiring.context.clone(),
            cluster: wiring.cluster.clone(),
            domains: wiring.domains.clone(),
            accounts: wiring.ports.directory.clone(),
            table: table.clone(),
            authority,
            pace: TokenBucket::new(ORDERS),
        };
        let work = async move { orders.cluster.while_leading(|| orders.run()).await };
        wiring.context.background.until_stopped(work);
    }

    async fn run(&self) {
        let (mut has_tidied, mut is_failing) = (false, false);
        loop {
            let step = async {
                if !has_tidied {
                    self.tidy().await?;
                    has_tidied = true;
                }
                self.step().await
            };
            let outcome = step.await;
            if let (Err(error), false) = (&outcome, is_failing) {
                tracing::warn!(%error, "certificates cannot be ordered while storage is failing");
            }
            is_failing = outcome.is_err();
            match outcome {
                Ok(true) => {}
                Ok(false) => sleep(LOOK_EVERY).await,
                Err(_) => sleep(RETRY_STORAGE_AFTER).await,
            }
        }
    }

    /// An operator who has mended a fault and restarted expects a new attempt. A removed domain's
    /// certificate is kept until it expires, in case the domain comes back.
    async fn tidy(&self) -> StoreResult<()> {
        self.table.refresh().await?;
        let (now, wanted) = (self.context.now(), HashSet::<_>::from_iter(self.hosts()));
        for host in self.table.hosts() {
            if wanted.contains(&host) {
                self.table.hurry(&host, now).await?;
            } else if !self.table.to_change(&host).1.has_valid_certificate(now) {
                self.table.remove(&host).await?;
            }
        }
        Ok(())
    }

    /// A retired domain keeps its certificate for as long as that can be renewed, so that its visitors
    /// are told that the links are gone.
    fn hosts(&self) -> Vec<String> {
        let (now, domains) = (self.context.now(), self.domains.all());
        let is_served =
            |host| self.table.get(host).is_some_and(|it| it.schedule.has_valid_certificate(now));
        let hosts = domains.iter().map(|it| (host_of(&self.domains, &it.domain), it.is_retired));
        let hosts = hosts
            .filter(|&(host, is_retired)| can_be_ordered(host) && (!is_retired || is_served(host)));
        hosts.map(|(host, _)| host.to_owned()).collect()
    }

    /// Does the most urgent piece of work, and returns whether there was one.
    async fn step(&self) -> StoreResult<bool> {
        let (now, hosts) = (self.context.now(), self.hosts());
        let due_at = |host| self.table.get(host).map(|entry| entry.schedule.due_at(now));
        let first = hosts.iter().map(|host| (due_at(host), host)).min_by_key(|(due_at, _)| *due_at);
        if let Some((due_at, host)) = first
            && due_at <= Some(now)
            && self.pace.take(0).is_ok()
        {
            return self.order(host).await.map(|()| true);
        }
        let wants_advice =
            |host: &&String| self.table.get(host).is_some_and(|it| it.schedule.wants_advice(now));
        match hosts.iter().find(wants_advice) {
            Some(host) => self.ask_for_advice(host).await.map(|()| true),
            None => Ok(false),
        }
    }

    async fn order(&self, host: &str) -> StoreResult<()> {
        let (revision, mut schedule) = self.table.to_change(host);
        schedule.begin(self.context.now());
        // A node that has just lost the lease may still be at work, and only one of the two may order.
        if self.table.put(host, &schedule, Some(revision)).await? == Write::Conflict {
            return Ok(());
        }
        let attempt = Attempt { orders: self, host, schedule: Mutex::new(schedule) };
        let outcome = attempt.run().await;
        let (mut schedule, metrics) = (attempt.schedule.into_inner(), &self.context.metrics);
        match outcome {
            Ok(certificate) => {
                tracing::info!(host, expires_at = %certificate.valid_until, "got a certificate");
                metrics.certificates_issued.inc();
                schedule.succeed(certificate, self.context.now());
            }
            Err(failure) => {
                let (advice, detail) = (failure.cause.advice(), &failure.detail);
                tracing::warn!(host, advice, detail, "cannot get a certificate");
                metrics.certificate_failures.inc();
                schedule.fail(failure, self.context.now());
            }
        }
        // An authority issues only a few certificates a week for one name, so this one must not be lost.
        while self.table.put(host, &schedule, None).await.is_err() {
            sleep(RETRY_STORAGE_AFTER).await;
        }
        Ok(())
    }

    async fn ask_for_advice(&self, host: &str) -> StoreResult<()> {
        let (revision, mut schedule) = self.table.to_change(host);
        let (mut advice, mut spread) = (None, 0.0);
        if let Some(certificate) = &schedule.certificate
            && let Some(account) = self.stored_account().await?
        {
            let answer = self.authority.renewal_advice(&account, certificate).await;
            advice = answer.unwrap_or_else(|failure| {
                tracing::info!(host, detail = failure.detail, "got no advice on when to renew");
                None
            });
            spread = self.context.hash(&certificate.pair.chain) as f64 / u64::MAX as f64;
        }
        schedule.follow(advice, spread, self.context.now());
        self.table.put(host, &schedule, Some(revision)).await.map(drop)
    }

    async fn account(&self) -> Result<Vec<u8>, OrderFailure> {
        let unavailable = |error| OrderFailure::new(Cause::Unavailable, error);
        if let Some(account) = self.stored_account().await.map_err(unavailable)? {
            return Ok(account);
        }
        let account = self.authority.register().await?;
        self.store_account(account.clone()).await.map_err(unavailable)?;
        Ok(account)
    }

    async fn stored_account(&self) -> StoreResult<Option<Vec<u8>>> {
        let stored = self.accounts.checkpoint(&self.account_name()).await?;
        Ok(stored.filter(|account| !account.is_empty()))
    }

    async fn store_account(&self, account: Vec<u8>) -> StoreResult<()> {
        self.accounts.save_checkpoint(&self.account_name(), account).await
    }

    /// Another authority or another email address gets an account of its own.
    fn account_name(&self) -> String {
        let contact = self.authority.contact().unwrap_or_default();
        format!("acme account {} {contact}", self.authority.name())
    }
}

impl Attempt<'_> {
    async fn run(&self) -> Result<Certificate, OrderFailure> {
        let Schedule { validation, certificate, .. } = self.schedule.lock().await.clone();
        let order =
            Order { host: self.host, validation, replaces: certificate.as_ref(), proofs: self };
        let account = self.orders.account().await?;
        let outcome = self.orders.authority.order(&account, order).await;
        match outcome.as_ref().map_err(|failure| failure.cause) {
            // If this fails, the next attempt ends here too.
            Err(Cause::AccountLost) => _ = self.orders.store_account(Vec::new()).await,
            Err(Cause::Unavailable) => {}
            _ => _ = self.orders.pace.take(1),
        }
        outcome
    }
}

#[async_trait]
impl ProofPublisher for Attempt<'_> {
    async fn publish(&self, proof: Proof) -> StoreResult<()> {
        let mut schedule = self.schedule.lock().await;
        schedule.proof = Some(proof);
        let _ = self.orders.table.put(self.host, &schedule, None).await?;
        self.orders.cluster.wait_for_propagation().await;
        Ok(())
    }
}
