//! Carrying out a form once, however often and to whichever nodes it is sent, and keeping one that
//! arrived after its author's session had ended.
//!
//! The first copy of a form claims its id in the directory, and leaves its answer there for the
//! others. An answer may hold a key or a cookie, so it is encrypted with the form's own text.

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

/// Of an answer or a draft.
pub const MAX_CONTENT_BYTES: usize = 128 * 1024;
pub const DRAFT_LIFETIME: Duration = Duration::from_secs(3_600);
const ANSWER_LIFETIME: Duration = Duration::from_secs(120);
const MAX_FORMS_PER_SENDER: usize = 100;
/// Past these rates a form is carried out without being remembered, which spares the directory.
const PER_USER: Rate = Rate::new(600, 60);
const PER_NETWORK: Rate = Rate::new(60, 60);
const ALL_STRANGERS: Rate = Rate::new(1_200, 60);
const MAX_WAIT_FOR_ANSWER: Duration = Duration::from_secs(60);
const MAX_WAIT_FOR_DIRECTORY: Duration = Duration::from_secs(5);
const BACKOFF: Backoff = Backoff::new(Duration::from_millis(20), Duration::from_millis(500));
const SWEEP_EVERY: Duration = Duration::from_secs(600);

pub struct Forms {
    context: Arc<Context>,
    directory: Arc<dyn SentForms>,
    limiter: Limiter,
}

/// It has no `Debug`, so that the address cannot slip into a log.
#[derive(Clone, Copy)]
pub enum Sender {
    User(UserId),
    Stranger(IpAddr),
}

/// What is known of a form that has arrived.
pub enum Receipt {
    /// It is to be carried out, and then [`Forms::finish`] or [`Forms::abandon`] must follow.
    First,
    /// It is to be carried out, but cannot be remembered.
    Unrecorded,
    /// It was carried out, with this answer unless that has expired.
    Answered(Option<Vec<u8>>),
    /// Another copy is being carried out, or was when its node stopped.
    Unanswered,
}

impl Forms {
    pub(crate) fn start(wiring: &Wiring) -> Self {
        let directory: Arc<dyn SentForms> = wiring.ports.directory.clone();
        wiring
            .context
            .background
            .until_stopped(keep_sweeping(wiring.context.clone(), directory.clone()));
        Self {
            context: wiring.context.clone(),
            directory,
            limiter: Limiter::local(wiring.context.keyed_hasher, Counter::default()),
        }
    }

    /// While another copy is being carried out, this waits for its answer.
    pub async fn receive(&self, form: &FormSecret, sender: Sender) -> Receipt {
        let is_within_rate = self.take_token(sender).await;
        let (began, mut backoff) = (Instant::now(), BACKOFF);
        let (mut is_claimed, directory) = (false, &self.directory);
        while began.elapsed() < MAX_WAIT_FOR_ANSWER {
            match in_time(directory.sent_form(form.id())).await {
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
                    // A claim that failed may have been stored, so it too is finished.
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

    /// Without an answer, or with one that is too large, a copy learns only that there was one.
    pub async fn finish(&self, form: &FormSecret, answer: Option<Vec<u8>>) {
        let answer = answer.filter(|answer| answer.len() <= MAX_CONTENT_BYTES);
        let bytes = answer.and_then(|answer| form.seal(answer)).unwrap_or_default();
        if let Err(error) = self.store(form, bytes, ANSWER_LIFETIME).await {
            tracing::warn!(%error, "cannot note the answer to a form");
        }
    }

    /// For a form that was refused, so that its next copy is judged afresh.
    pub async fn abandon(&self, form: &FormSecret) {
        if let Err(error) = in_time(self.directory.remove_form(form.id())).await {
            tracing::warn!(%error, "cannot forget a form that was refused");
        }
    }

    /// What a user's forms carry to show who was given them. It outlasts a session, and lets
    /// nobody do more than leave that user a draft.
    pub fn author_mark(&self, user: UserId) -> String {
        let mut hasher = self.context.keyed_hasher;
        hasher.write(&user.to_bytes());
        // No text has this byte, so no other use of the key hashes the same input.
        hasher.write(&[0xFF]);
        format!("{user}.{:016x}", hasher.finish())
    }

    pub fn author(&self, mark: &str) -> Option<UserId> {
        let user = mark.split_once('.')?.0.parse().ok()?;
        // Tokens are compared in constant time.
        let token = |mark: &str| Token::derived("author", mark);
        (token(mark) == token(&self.author_mark(user))).then_some(user)
    }

    /// Gives the token that opens the draft for its author, or `None` if it cannot be kept.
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
            Sender::Stranger(address) => vec![
                limiter.bucket(reach::network(address), PER_NETWORK),
                limiter.bucket("strangers", ALL_STRANGERS),
            ],
        };
        limiter.buckets.take(&buckets, 1, self.context.now()).await.is_ok()
    }

    async fn claim(&self, form: &FormSecret, sender: Sender) -> StoreResult<Write> {
        let sender = match sender {
            Sender::User(user) => user.to_bytes(),
            // Strangers fall into 256 groups, which bounds their rows and names no address.
            Sender::Stranger(address) => {
                [self.context.pseudonym(reach::network(address), "forms") as u8; 16]
            }
        };
        let now = time::whole_microseconds(self.context.now());
        in_time(self.directory.claim_form(form.id(), sender, now, MAX_FORMS_PER_SENDER)).await
    }

    async fn store(
        &self,
        form: &FormSecret,
        bytes: Vec<u8>,
        lifetime: Duration,
    ) -> StoreResult<()> {
        let expires_at = time::whole_microseconds(time::after(self.context.now(), lifetime));
        let content = FormContent { bytes, expires_at };
        in_time(self.directory.set_form_content(form.id(), content)).await
    }

    /// Expiry is decided here. Sweeping only frees the room.
    fn open(&self, form: &FormSecret, content: FormContent) -> Option<Vec<u8>> {
        (content.expires_at > self.context.now()).then(|| form.open(content.bytes))?
    }
}

fn draft_secret(author: UserId, token: &Token) -> FormSecret {
    FormSecret::of(&[b"draft", &author.to_bytes(), token.reveal().as_bytes()])
}

/// A stranger's link needs no directory, so a slow one must not hold a form up for long.
async fn in_time<T>(step: impl Future<Output = StoreResult<T>>) -> StoreResult<T> {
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
