//! Runs a submitted form only once, however often and to whichever nodes it is sent. Also keeps a
//! form as a draft if it arrives after its author's session has ended.
//!
//! The first submission claims the form's id in the directory, and stores its response there for
//! any duplicates. A response may contain a key or a cookie, so it is encrypted with a key derived
//! from the form.

mod secret;

use std::{hash::Hasher, net::IpAddr, sync::Arc, time::Duration};

use hopwell_core::{
    Backoff, Rate, Token, UserId,
    ports::{FormContent, SentForm, SentForms, StoreError, StoreResult, Write},
    reach, time,
};
use prometheus_client::metrics::counter::Counter;
pub use secret::FormSecret;
use tokio::time::{Instant, sleep, timeout};

use crate::{
    Context, Wiring,
    accounts::{Caller, SESSION_LIFETIME, new_token},
    limits::Limiter,
};

/// The size limit of a stored response or draft.
pub const MAX_CONTENT_BYTES: usize = 128 * 1024;
pub const DRAFT_LIFETIME: Duration = Duration::from_secs(3_600);
const ANSWER_LIFETIME: Duration = Duration::from_secs(120);
const MAX_FORMS_PER_SENDER: usize = 100;
/// Above these rates a form runs without deduplication, to protect the directory.
const PER_USER: Rate = Rate::new(600, 60);
const PER_NETWORK: Rate = Rate::new(60, 60);
const ALL_ANONYMOUS: Rate = Rate::new(1_200, 60);
const MAX_WAIT_FOR_ANSWER: Duration = Duration::from_secs(60);
const MAX_WAIT_FOR_DIRECTORY: Duration = Duration::from_secs(5);
const BACKOFF: Backoff = Backoff::new(Duration::from_millis(20), Duration::from_millis(500));
const SWEEP_EVERY: Duration = Duration::from_secs(600);

pub struct Forms {
    context: Arc<Context>,
    directory: Arc<dyn SentForms>,
    limiter: Limiter,
}

/// This type has no `Debug`, so that the address cannot reach a log.
#[derive(Clone, Copy)]
pub enum Sender {
    User(UserId),
    Anonymous(IpAddr),
}

/// Whether a submitted form has been seen before.
pub enum Receipt {
    /// Run the form, and then call [`Forms::finish`] or [`Forms::abandon`].
    First,
    /// Run the form. It could not be recorded, so a duplicate would run too.
    Unrecorded,
    /// The form has already run. This holds its response, unless that has expired.
    Answered(Option<Vec<u8>>),
    /// A duplicate is still running, or was running when its node stopped.
    Unanswered,
}

impl Forms {
    pub(crate) fn start(wiring: &Wiring) -> Self {
        let (context, directory) = (wiring.context.clone(), wiring.ports.directory.clone());
        context.background.until_stopped(keep_sweeping(context.clone(), directory.clone()));
        let limiter = Limiter::local(context.keyed_hasher, Counter::default());
        Self { context, directory, limiter }
    }

    /// If a duplicate is running, this waits for its response.
    pub async fn receive(&self, form: &FormSecret, sender: Sender) -> Receipt {
        let is_within_rate = self.take_token(sender).await;
        let (began, mut backoff) = (Instant::now(), BACKOFF);
        let (mut is_claimed, directory) = (false, &self.directory);
        while began.elapsed() < MAX_WAIT_FOR_ANSWER {
            match with_timeout(directory.sent_form(form.id())).await {
                Ok(Some(SentForm { content: Some(content), .. })) => {
                    return Receipt::Answered(self.open(form, content));
                }
                Ok(Some(SentForm { sent_at, .. })) => {
                    let is_old = time::after(sent_at, MAX_WAIT_FOR_ANSWER) <= self.context.now();
                    if is_old || !is_within_rate {
                        break;
                    }
                }
                Err(_) if is_claimed => break,
                Ok(None) if is_within_rate => {
                    // A claim that returned an error may still have been stored, so it counts as
                    // the first.
                    if self.claim(form, sender).await != Ok(Write::Conflict) {
                        return Receipt::First;
                    }
                }
                Ok(None) | Err(_) => return Receipt::Unrecorded,
            }
            is_claimed = true;
            sleep(backoff.next_delay()).await;
        }
        Receipt::Unanswered
    }

    /// Stores the response. If it is missing or too large, a duplicate learns only that the form
    /// has run.
    pub async fn finish(&self, form: &FormSecret, answer: Option<Vec<u8>>) {
        let answer = answer.filter(|answer| answer.len() <= MAX_CONTENT_BYTES);
        let bytes = answer.and_then(|answer| form.seal(answer)).unwrap_or_default();
        if let Err(error) = self.store(form, bytes, ANSWER_LIFETIME).await {
            tracing::warn!(%error, "cannot note the answer to a form");
        }
    }

    /// Forgets a form that was refused, so that it can be submitted again.
    pub async fn abandon(&self, form: &FormSecret) {
        if let Err(error) = with_timeout(self.directory.remove_form(form.id())).await {
            tracing::warn!(%error, "cannot forget a form that was refused");
        }
    }

    /// Returns a signed value that identifies the user for whom a form was rendered. It outlives
    /// the session, and allows nothing more than saving a draft for that user.
    pub fn author_mark(&self, user: UserId) -> String {
        let mut hasher = self.context.keyed_hasher;
        hasher.write(&user.to_bytes());
        // UTF-8 never contains this byte, so no other use of the key hashes the same input.
        hasher.write(&[0xFF]);
        format!("{user}.{:016x}", hasher.finish())
    }

    pub fn author(&self, mark: &str) -> Option<UserId> {
        let user = mark.split_once('.')?.0.parse().ok()?;
        // Tokens are compared in constant time.
        let token = |mark: &str| Token::derived("author", mark);
        (token(mark) == token(&self.author_mark(user))).then_some(user)
    }

    /// Returns the token with which the author can open the draft, or `None` if it could not be
    /// saved.
    pub async fn keep_draft(&self, author: UserId, draft: Vec<u8>) -> Option<Token> {
        let (token, sender) = (new_token().ok()?, Sender::User(author));
        if draft.len() > MAX_CONTENT_BYTES || !self.take_token(sender).await {
            return None;
        }
        let form = draft_secret(author, &token);
        _ = self.claim(&form, sender).await.ok()?;
        self.store(&form, form.seal(draft)?, DRAFT_LIFETIME).await.ok().map(|()| token)
    }

    pub async fn draft(&self, caller: &Caller, token: &Token) -> crate::Result<Option<Vec<u8>>> {
        let form = draft_secret(caller.user, token);
        let sent = self.directory.sent_form(form.id()).await?;
        Ok(sent.and_then(|sent| self.open(&form, sent.content?)))
    }

    pub async fn discard_draft(&self, author: UserId, token: &Token) {
        self.abandon(&draft_secret(author, token)).await;
    }

    async fn take_token(&self, sender: Sender) -> bool {
        let limiter = &self.limiter;
        let buckets = match sender {
            Sender::User(user) => vec![limiter.bucket(user, PER_USER)],
            Sender::Anonymous(address) => vec![
                limiter.bucket(reach::network(address), PER_NETWORK),
                limiter.bucket("strangers", ALL_ANONYMOUS),
            ],
        };
        limiter.buckets.take(&buckets, 1, self.context.now()).await.is_ok()
    }

    async fn claim(&self, form: &FormSecret, sender: Sender) -> StoreResult<Write> {
        let sender = match sender {
            Sender::User(user) => user.to_bytes(),
            // Anonymous senders fall into 256 groups, which bounds their rows and reveals no
            // address.
            Sender::Anonymous(address) => {
                [self.context.pseudonym(reach::network(address), "forms") as u8; 16]
            }
        };
        let now = time::whole_microseconds(self.context.now());
        with_timeout(self.directory.claim_form(form.id(), sender, now, MAX_FORMS_PER_SENDER)).await
    }

    async fn store(
        &self,
        form: &FormSecret,
        bytes: Vec<u8>,
        lifetime: Duration,
    ) -> StoreResult<()> {
        let expires_at = time::whole_microseconds(time::after(self.context.now(), lifetime));
        let content = FormContent { bytes, expires_at };
        with_timeout(self.directory.set_form_content(form.id(), content)).await
    }

    /// Expiry is checked here. The sweep only frees storage.
    fn open(&self, form: &FormSecret, content: FormContent) -> Option<Vec<u8>> {
        (content.expires_at > self.context.now()).then(|| form.open(content.bytes))?
    }
}

fn draft_secret(author: UserId, token: &Token) -> FormSecret {
    FormSecret::of(&[b"draft", &author.to_bytes(), token.reveal().as_bytes()])
}

/// Creating a link anonymously works without the directory, so a slow directory must not delay a
/// form for long.
async fn with_timeout<T>(step: impl Future<Output = StoreResult<T>>) -> StoreResult<T> {
    timeout(MAX_WAIT_FOR_DIRECTORY, step).await.map_err(StoreError::unavailable)?
}

async fn keep_sweeping(context: Arc<Context>, directory: Arc<dyn SentForms>) {
    loop {
        let now = context.now();
        let cutoff = time::before(now, SESSION_LIFETIME);
        if let Err(error) = directory.sweep_forms(now, cutoff).await {
            tracing::debug!(%error, "old forms will be removed later");
        }
        sleep(SWEEP_EVERY).await;
    }
}
