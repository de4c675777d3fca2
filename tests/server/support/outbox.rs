//! A mailer that keeps what it is given.

use std::sync::Mutex;

use async_trait::async_trait;
use hopwell_core::ports::{Mail, MailError, Mailer};

use super::eventually;

#[derive(Default)]
pub struct Outbox {
    /// The recipient and the text of each mail.
    pub sent: Mutex<Vec<(String, String)>>,
    pub fault: Mutex<Option<MailError>>,
}

#[async_trait]
impl Mailer for Outbox {
    async fn send(&self, mail: &Mail) -> Result<(), MailError> {
        self.fault.lock().unwrap().clone().map_or(Ok(()), Err)?;
        self.sent.lock().unwrap().push((mail.to.as_str().into(), mail.text.clone()));
        Ok(())
    }
}

impl Outbox {
    pub async fn next_to(&self, recipient: &str) -> String {
        eventually("a mail is sent", async || !self.sent.lock().unwrap().is_empty()).await;
        let (to, text) = self.sent.lock().unwrap().remove(0);
        assert_eq!(to, recipient, "{text}");
        text
    }

    /// Returns the dashboard's page that the next mail links to.
    pub async fn next_link_to(&self, recipient: &str) -> String {
        let text = self.next_to(recipient).await;
        text.lines().find_map(|line| line.strip_prefix("https://sho.rt/-/")).unwrap().to_owned()
    }
}
