//! Records strikes against accounts. Administrators never get one.

use std::{collections::HashMap, sync::Arc, time::Duration};

use hopwell_core::{
    Canonical, Destination, Offence, Role, Strike, User, UserId,
    ports::{Directory, StoreResult},
    time,
};
use jiff::Timestamp;
use quick_cache::sync::Cache;
use tokio::time::Instant;

use super::{
    Score, Trust,
    score::{STRIKE_LIFETIME, weight},
};
use crate::{Context, Wiring, accounts::Caller};

const CACHED_USERS: usize = 10_000;
/// A strike from another node can go unnoticed for this long.
const CACHED_FOR: Duration = Duration::from_secs(1);
const MAX_SUBJECT_CHARS: usize = 200;

pub(crate) struct Scores {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    has_rate_limits: bool,
    cached: Cache<UserId, (Arc<[Strike]>, Instant)>,
    /// The fallback while the directory is down.
    last_read: Cache<UserId, Arc<[Strike]>>,
}

impl Scores {
    pub(super) fn new(wiring: &Wiring) -> Self {
        Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            has_rate_limits: wiring.config.create_rates.is_some(),
            cached: Cache::new(CACHED_USERS),
            last_read: Cache::new(CACHED_USERS),
        }
    }

    pub async fn trust(&self, caller: &Caller) -> StoreResult<Trust> {
        if caller.must_be_admin().is_ok() {
            return Ok(Trust::Full);
        }
        let strikes = match caller.is_stale.then(|| self.last_read.get(&caller.user)) {
            Some(Some(last)) => last,
            _ => self.strikes(caller.user).await?,
        };
        Ok(self.score(&strikes, caller.joined).trust())
    }

    /// Whether a link's author has an account, and one whose score has no effect.
    pub async fn is_trusted(&self, author: Option<UserId>) -> StoreResult<bool> {
        let Some(author) = author else { return Ok(false) };
        let Some(user) = self.directory.user(author).await? else { return Ok(true) };
        Ok(self.of(&user).await?.is_none_or(|score| score.trust() == Trust::Full))
    }

    /// Returns `None` for an administrator.
    pub async fn of(&self, user: &User) -> StoreResult<Option<Score>> {
        let strikes = self.strikes(user.id).await?;
        Ok((user.role != Role::Admin).then(|| self.score(&strikes, user.created_at)))
    }

    /// Returns the scores of those `users` whose score has an effect, or who are suspended.
    pub async fn of_all(&self, users: Vec<User>) -> StoreResult<Vec<(User, Score)>> {
        let mut strikes: HashMap<_, Vec<_>> = HashMap::new();
        for (user, strike) in self.directory.strikes(None, self.since()).await? {
            strikes.entry(user).or_default().push(strike);
        }
        let scored = users.into_iter().filter(|user| user.role != Role::Admin).map(|user| {
            let score = self.score(&strikes.remove(&user.id).unwrap_or_default(), user.created_at);
            (user, score)
        });
        Ok(scored
            .filter(|(user, s)| s.trust() != Trust::Full || user.suspended_at.is_some())
            .collect())
    }

    /// Retrying the same destination adds no further strike.
    pub async fn record_refusal(&self, caller: &Caller, destination: &Destination) {
        let Some(Canonical { host, path, query }) = Canonical::of(destination) else { return };
        let query = query.map(|query| format!("?{query}")).unwrap_or_default();
        let subject = [host.as_str(), &path, &query].concat();
        let subject = subject.chars().take(MAX_SUBJECT_CHARS).collect();
        self.note(caller, Offence::RefusedDestination, subject).await;
    }

    /// Adds at most one strike for each hour in which a key hit its rate limit.
    pub async fn record_burst(&self, caller: &Caller) {
        let hour = self.context.now().strftime("%Y-%m-%d %H:00 UTC").to_string();
        self.note(caller, Offence::Burst, hour).await;
    }

    pub async fn add(&self, user: UserId, offence: Offence, subject: String) -> StoreResult<()> {
        let strike = Strike { offence, subject, at: time::whole_seconds(self.context.now()) };
        let added = self.directory.add_strike(user, &strike, weight(offence).1).await;
        self.cached.remove(&user);
        added
    }

    pub async fn remove(&self, user: UserId, subject: Option<&str>) -> StoreResult<()> {
        let removed = self.directory.remove_strikes(user, subject).await;
        self.cached.remove(&user);
        removed
    }

    /// A failure is only logged, because the caller's request is being refused anyway.
    async fn note(&self, caller: &Caller, offence: Offence, subject: String) {
        if caller.must_be_admin().is_err()
            && !caller.is_stale
            && let Ok(known) = self.strikes(caller.user).await
            && !known.iter().any(|strike| strike.subject == subject)
            && let Err(error) = self.add(caller.user, offence, subject).await
        {
            tracing::warn!(%error, "cannot record a strike");
        }
    }

    async fn strikes(&self, user: UserId) -> StoreResult<Arc<[Strike]>> {
        self.cached.remove_if(&user, |(_, at)| at.elapsed() >= CACHED_FOR);
        // If the entry is removed during this read, the read's result is not cached.
        let read = self.cached.get_or_insert_async(&user, async {
            let strikes = self.directory.strikes(Some(user), self.since()).await?;
            let strikes: Arc<[_]> = strikes.into_iter().map(|(_, strike)| strike).collect();
            self.last_read.insert(user, strikes.clone());
            Ok((strikes, Instant::now()))
        });
        read.await.map(|(strikes, _)| strikes)
    }

    fn score(&self, strikes: &[Strike], joined: Timestamp) -> Score {
        let since = self.since();
        let strikes: Vec<_> = strikes.iter().filter(|strike| strike.at > since).cloned().collect();
        let mut score = Score::of(&strikes, joined, self.context.now());

        score.parts.retain(|part| self.has_rate_limits || part.offence != Offence::Burst);
        score
    }

    fn since(&self) -> Timestamp {
        time::before(self.context.now(), STRIKE_LIFETIME)
    }
}
