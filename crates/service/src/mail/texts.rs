//! The text of each mail. No subject holds anything that a user wrote.

use hopwell_core::{
    Domain, Email, LinkKey, PublicUrl,
    ports::Mail,
    webhook::{Pause, Webhook},
};
use jiff::Timestamp;

use crate::accounts::PASSWORD_RESET_LIFETIME;

pub(super) fn invitation(
    to: Email,
    has_password: bool,
    by: Option<&Email>,
    server: &PublicUrl,
    link: &str,
    expires_at: Timestamp,
) -> Mail {
    let (by, host) = (by.map_or("An administrator", Email::as_str), host(server));
    let (subject, reason) = match has_password {
        true => ("Choose a new password for", "has sent you a link that sets a new password for"),
        false => ("You are invited to", "has invited you to"),
    };
    let until = expires_at.strftime("%-d %B %Y, %H:%M UTC");
    let text = format!(
        "{by} {reason} Hopwell, the link shortener at {host}.\n\n\
         To continue, open this link:\n\n{link}\n\nIt works once, until {until}.\n"
    );
    Mail { to, subject: format!("{subject} Hopwell at {host}"), text }
}

pub(super) fn password_reset(to: Email, server: &PublicUrl, link: &str) -> Mail {
    let (host, minutes) = (host(server), PASSWORD_RESET_LIFETIME.as_secs() / 60);
    let text = format!(
        "Somebody asked to reset your password for Hopwell, the link shortener at {host}.\n\n\
         To choose a new password, open this link:\n\n{link}\n\n\
         It works once, for {minutes} minutes. If you did not ask for it, ignore this mail. Your \
         password has not changed.\n"
    );
    Mail { to, subject: format!("Reset your password for Hopwell at {host}"), text }
}

/// It leaves out the destination and the reporter's words, which could themselves be phishing.
pub(super) fn abuse_report(to: Email, server: &PublicUrl, link: &LinkKey, waiting: usize) -> Mail {
    let (code, domain) = (link.code.in_path(), server.host_of(&link.domain));
    let text = format!(
        "A visitor has reported the link with the code {code} on {domain} for abuse.\n\n\
         Reported links that wait for review: {waiting}\n\n{server}/-/moderation\n"
    );
    Mail { to, subject: format!("A link on {} was reported for abuse", host(server)), text }
}

pub(super) fn backup_failure(to: Email, server: &PublicUrl, cause: &str) -> Mail {
    let text = format!(
        "Hopwell could not take a backup: {cause}\n\n\
         While backups keep failing, you get this mail once a day.\n\n{server}/-/backups\n"
    );
    Mail { to, subject: format!("A backup of Hopwell at {} failed", host(server)), text }
}

pub(super) fn webhook_paused(
    to: Email,
    server: &PublicUrl,
    webhook: &Webhook,
    reason: Pause,
) -> Mail {
    let (receiver, id, reason) = (webhook.host(), webhook.id, reason.label());
    let text = format!(
        "Hopwell has paused the webhook that sends events to {receiver}. {reason}\n\n\
         It gets no new events until you resume it:\n\n{server}/-/webhooks/{id}\n"
    );
    Mail { to, subject: format!("A webhook of Hopwell at {} was paused", host(server)), text }
}

fn host(server: &PublicUrl) -> &str {
    server.host_of(&Domain::DEFAULT)
}
