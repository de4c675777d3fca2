//! The watchdog fetches destinations: for their titles and icons, to see if they still work, and to
//! find what is behind them. It contacts nobody unless the operator has turned it on.

mod check;
mod content;
mod diversions;
mod fetcher;
mod hosts;
mod html;
mod mail;
mod network;
mod pictures;
mod queue;
mod reader;
mod robots;
mod schedule;

use std::{sync::Arc, time::Duration};

use check::{Checker, Trigger};
pub(crate) use diversions::Diversions;
use fetcher::Manner;
use hopwell_core::{
    Destination, IconId, LinkKey, LinkSettings, OwnerId, Rate,
    ports::{Directory, StoreError, VirusScanner},
};
pub(crate) use queue::CheckQueue;
pub(crate) use reader::HealthReader;
use tokio::time::timeout;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Action, Author, Caller},
    error::Limit,
    limits::Limiter,
    links::{LinkView, Links},
    safety::Screener,
};

const FETCHES_BY_HAND: Rate = Rate::new(120, 60);
/// A check that takes longer goes on in the background.
const MAX_WAIT: Duration = Duration::from_secs(25);

#[derive(Clone)]
pub struct WatchdogConfig {
    /// How often a destination is checked.
    pub every: Duration,
    pub host_rate: Rate,
    pub virus_scanner: Option<Arc<dyn VirusScanner>>,
}

/// The social card that a page gives itself.
#[derive(Debug, Default)]
pub struct PageCard {
    pub title: Option<String>,
    pub description: Option<String>,
    pub jpeg: Option<Vec<u8>>,
    /// Why the page could not be read.
    pub failure: Option<String>,
}

pub struct Watchdog {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    accounts: Arc<Accounts>,
    links: Arc<Links>,
    limiter: Limiter,
    /// `None` while the watchdog is off.
    checker: Option<Arc<Checker>>,
}

impl Watchdog {
    pub(crate) fn start(
        wiring: &Wiring,
        accounts: &Arc<Accounts>,
        links: &Arc<Links>,
        screener: &Arc<Screener>,
    ) -> Arc<Self> {
        let start = |config| {
            let checker = Arc::new(Checker::new(wiring, config, links, screener));
            queue::start_running(wiring, &checker);
            schedule::start(wiring, &checker);
            wiring.diversions.start(wiring);
            checker
        };
        Arc::new(Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            accounts: accounts.clone(),
            links: links.clone(),
            limiter: wiring.limiter(),
            checker: wiring.config.watchdog.clone().map(start),
        })
    }

    /// Returns `None` while the watchdog is off.
    pub fn config(&self) -> Option<&WatchdogConfig> {
        self.checker.as_ref().map(|checker| &checker.config)
    }

    pub async fn check_now(&self, caller: &Caller, key: &LinkKey) -> Result<LinkView> {
        let link = self.links.read_for(caller, Action::Edit, key).await?;
        let checker = self.admit(caller).await?.clone();
        let (sender, done) = tokio::sync::oneshot::channel();
        self.context.background.until_stopped(async move {
            let _ = sender.send(checker.check(&link, Trigger::ByHand).await);
        });
        if let Ok(outcome) = timeout(MAX_WAIT, done).await {
            outcome.map_err(StoreError::unavailable)??;
        }
        self.links.get(caller, key).await
    }

    /// Fetches a page that is about to become a destination in this workspace.
    pub async fn card_of(
        &self,
        caller: &Caller,
        owner: OwnerId,
        page: &Destination,
    ) -> Result<PageCard> {
        caller.may(Action::Edit, owner)?;
        let Checker { screener, fetcher, pictures, .. } = &**self.admit(caller).await?;
        screener
            .check_policy(&Author::User(caller.clone()), &LinkSettings::leading_to(page.clone()))?;
        screener.blocklists.loaded().await?;
        if let Some(finding) = screener.blocklists.findings_for([page]).first() {
            return Err(Error::Unsafe(finding.reason()));
        }
        let fetch = async {
            let fetched = fetcher.fetch(page, Manner::POLITE).await;
            let Some(page) = fetched.page else {
                return PageCard { failure: Some(fetched.detail), ..PageCard::default() };
            };
            let jpeg = pictures.card_image(fetcher, page.image.as_ref()).await;
            PageCard {
                title: page.card_title.or(page.title),
                description: page.description,
                jpeg,
                failure: None,
            }
        };
        let late =
            || PageCard { failure: Some("No answer came in time.".into()), ..PageCard::default() };
        Ok(timeout(MAX_WAIT, fetch).await.unwrap_or_else(|_| late()))
    }

    /// Returns a PNG file. Anybody who has an icon's id may fetch it.
    pub async fn icon(&self, id: IconId) -> Result<Vec<u8>> {
        self.directory.icon(id).await?.ok_or(Error::NotFound("icon"))
    }

    async fn admit(&self, caller: &Caller) -> Result<&Arc<Checker>> {
        drop(self.accounts.begin_write(caller).await?);
        let checker = self.checker.as_ref().ok_or(Error::WatchdogOff)?;
        let limits =
            [(Limit::Fetches, self.limiter.bucket(("fetches", caller.user), FETCHES_BY_HAND))];
        self.limiter.charge(&limits, None, 1, self.context.now()).await?;
        Ok(checker)
    }
}
