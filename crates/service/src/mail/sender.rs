//! The job that writes a mail and hands it to the mail server.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    Challenge, ChallengeKind, Email, PublicUrl, TokenHash, User, UserId, WebhookId, WorkspaceRole,
    ports::{Directory, Mail, MailError, Mailer, StoreResult, Write},
};

use super::{KIND, Message, Notice, Outbox, texts};
use crate::{
    Context, Wiring,
    accounts::{MAX_CHALLENGES, PASSWORD_RESET_LIFETIME, invitation_link, new_pass, new_token},
    jobs::{Failure, Runner},
};

/// Providers lock out a client that keeps failing, for example with a wrong password.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(2);
const MAX_REPORTED_COUNTED: usize = 1_000;

pub(super) struct Sender {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    mailer: Arc<dyn Mailer>,
    outbox: Arc<Outbox>,
    public_url: PublicUrl,
}

impl Sender {
    pub fn new(wiring: &Wiring, mailer: Arc<dyn Mailer>, outbox: Arc<Outbox>) -> Self {
        let (context, directory) = (wiring.context.clone(), wiring.ports.directory.clone());
        Self { context, directory, mailer, outbox, public_url: wiring.config.public_url.clone() }
    }

    /// Returns `None` if there is nothing to send, for example because an invitation was cancelled.
    async fn compose(&self, message: &Message) -> StoreResult<Option<Mail>> {
        match message {
            Message::Invitation { invitation, by } => {
                self.invitation(TokenHash(*invitation), *by).await
            }
            Message::PasswordReset { email } => {
                self.password_reset(Email::from_stored(email.clone())).await
            }
            Message::WebhookPaused { webhook, to } => self.webhook_paused(*webhook, *to).await,
            Message::Notice { notice, to: Some(admin) } => self.notice(notice, *admin).await,
            Message::Notice { notice, to: None } => {
                let users = self.directory.users().await?;
                let message =
                    |admin: &User| Message::Notice { notice: notice.clone(), to: Some(admin.id) };
                let admins = users.iter().filter(|user| user.is_active_admin());
                let jobs = Vec::from_iter(admins.map(|admin| self.outbox.job(&message(admin))));
                self.outbox.queue.store.put_jobs(&jobs).await.map(|()| None)
            }
        }
    }

    async fn invitation(&self, invitation: TokenHash, by: UserId) -> StoreResult<Option<Mail>> {
        let Some((pass, user)) = self.directory.invitation(invitation).await? else {
            return Ok(None);
        };
        let (Some(to), token) = (user.email, new_token()?) else { return Ok(None) };
        if self.directory.set_mailed_token(invitation, token.hash()).await? == Write::Conflict {
            return Ok(None);
        }
        let (link, by) =
            (invitation_link(&self.public_url, &token), self.directory.email_of(by).await?);
        Ok(Some(texts::invitation(
            to,
            user.has_password,
            by.as_ref(),
            &self.public_url,
            &link,
            pass.expires_at,
        )))
    }

    /// A user without a password gets no mail. Otherwise a mailbox would be a way around single
    /// sign-on, or around a cancelled invitation.
    async fn password_reset(&self, to: Email) -> StoreResult<Option<Mail>> {
        let Some(login) = self.directory.login(&to).await? else { return Ok(None) };
        let (token, pass) = new_pass(login.user.id, self.context.now(), PASSWORD_RESET_LIFETIME)?;
        let challenge = Challenge { pass, kind: ChallengeKind::PasswordReset };
        let added =
            self.directory.add_challenge(challenge, Some(&login.password), MAX_CHALLENGES).await?;
        let link = invitation_link(&self.public_url, &token);
        Ok((added == Write::Applied).then(|| texts::password_reset(to, &self.public_url, &link)))
    }

    async fn webhook_paused(&self, id: WebhookId, to: Option<UserId>) -> StoreResult<Option<Mail>> {
        let Some(webhook) = self.directory.webhook(id).await? else { return Ok(None) };
        let Some(reason) = webhook.pause else { return Ok(None) };
        let members = self.directory.members(webhook.owner).await?.into_iter();
        let managers = members.filter(|it| it.role == WorkspaceRole::Manager).map(|it| it.user);
        let mut managers = (managers.chain(self.directory.user(webhook.owner.as_user()).await?))
            .filter(|user| !user.disabled);
        if to.is_none() {
            let message = |user: User| Message::WebhookPaused { webhook: id, to: Some(user.id) };
            let jobs = Vec::from_iter(managers.map(|user| self.outbox.job(&message(user))));
            return self.outbox.queue.store.put_jobs(&jobs).await.map(|()| None);
        }
        let address = managers.find(|user| Some(user.id) == to).and_then(|user| user.email);
        Ok(address.map(|to| texts::webhook_paused(to, &self.public_url, &webhook, reason)))
    }

    async fn notice(&self, notice: &Notice, admin: UserId) -> StoreResult<Option<Mail>> {
        let admin = self.directory.user(admin).await?.filter(User::is_active_admin);
        let Some(to) = admin.and_then(|admin| admin.email) else { return Ok(None) };
        Ok(match notice {
            Notice::BackupFailed(cause) => Some(texts::backup_failure(to, &self.public_url, cause)),
            Notice::AbuseReport(link) => {
                let waiting = self.directory.count_reported_links(MAX_REPORTED_COUNTED).await?;
                (waiting > 0)
                    .then(|| texts::abuse_report(to, &self.public_url, &link.to_key(), waiting))
            }
        })
    }
}

#[async_trait]
impl Runner for Sender {
    type Payload = Message;

    fn kind(&self) -> &str {
        KIND
    }

    /// Each mail is retried by itself, so that one busy mailbox delays no other.
    fn batch_limit(&self) -> usize {
        1
    }

    fn drops_expired(&self) -> bool {
        true
    }

    async fn run(&self, batch: &[Message]) -> Result<(), Failure> {
        for message in batch {
            if let Some(mail) = self.compose(message).await? {
                send(&*self.mailer, &mail, &self.context).await?;
            }
        }
        Ok(())
    }
}

/// Fails only if a later attempt could succeed.
pub(crate) async fn send(
    mailer: &dyn Mailer,
    mail: &Mail,
    context: &Context,
) -> Result<(), Failure> {
    let metrics = &context.metrics;
    match mailer.send(mail).await.inspect_err(|_| _ = metrics.mail_failures.inc()) {
        Ok(()) => _ = metrics.mails_sent.inc(),
        Err(MailError::Refused(cause)) => {
            metrics.shed.mail.inc();
            tracing::warn!(cause, "a mail was refused, and will not be tried again");
        }
        Err(MailError::Unavailable(cause)) => {
            return Err(Failure {
                cause,
                done: Vec::new(),
                retry_after: Some(PAUSE_AFTER_FAILURE),
            });
        }
    }
    Ok(())
}
