//! Mails a workspace's broken links to its managers, and to whoever made the link that broke last.

use std::{fmt::Write, sync::Arc, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    Domain, Link, LinkFilter, OwnerId, PublicUrl, Rate, User, UserId, WorkspaceRole,
    health::{State, broken_summary},
    ports::{Directory, Job, Mail, Mailer, StoreResult},
};
use serde::{Deserialize, Serialize};

use crate::{
    Context, Wiring,
    jobs::{Failure, JobQueue, Runner, job_id},
    limits::Limiter,
    links::{LinkView, Links},
    summaries::address_of,
};

const KIND: &str = "broken links mail";
/// Links that break together go into one mail.
const GATHERED_FOR: Duration = Duration::from_secs(5);
const PROMPT_MAILS: Rate = Rate::new(3, 86_400);
/// Beyond that rate, one mail covers a period of this length.
const PERIOD: Duration = Duration::from_secs(6 * 3_600);
const LIFETIME: Duration = Duration::from_secs(2 * 86_400);
const OPENING: &str = "These links lead to pages that no longer work:\n\n";
const MAX_LINKS_READ: usize = 200;
const MAX_LINKS_NAMED: usize = 20;
const MAX_PAGES: usize = 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Recipient {
    user: UserId,
    workspace: OwnerId,
}

pub(super) struct BrokenLinkMail {
    context: Arc<Context>,
    directory: Arc<dyn Directory>,
    queue: JobQueue,
    links: Arc<Links>,
    limiter: Limiter,
    mailer: Arc<dyn Mailer>,
    public_url: PublicUrl,
}

impl BrokenLinkMail {
    /// Returns `None` if the server sends no mail.
    pub fn start(wiring: &Wiring, links: &Arc<Links>) -> Option<Arc<Self>> {
        let mail = Arc::new(Self {
            context: wiring.context.clone(),
            directory: wiring.ports.directory.clone(),
            queue: JobQueue::new(wiring),
            links: links.clone(),
            limiter: wiring.limiter(),
            mailer: wiring.config.mailer.clone()?,
            public_url: wiring.config.public_url.clone(),
        });
        mail.queue.start(mail.clone());
        Some(mail)
    }

    pub async fn jobs_for(&self, broken: &Link) -> StoreResult<Vec<Job>> {
        let Some(workspace) = broken.owner else { return Ok(Vec::new()) };
        let (now, bucket) =
            (self.context.now(), self.limiter.bucket((KIND, workspace), PROMPT_MAILS));
        let is_prompt = self.limiter.buckets.take(&[bucket], 1, now).await.is_ok();
        let passed = Duration::from_secs(now.as_second().unsigned_abs() % PERIOD.as_secs());
        let delay = if is_prompt { GATHERED_FOR } else { PERIOD - passed };
        let job = |(user, _): (User, _)| Job {
            id: job_id(KIND, &format!("{} {workspace} {is_prompt}", user.id)),
            expires_at: Some(self.queue.after(LIFETIME)),
            ..self.queue.job(KIND, &Recipient { user: user.id, workspace }, delay)
        };
        let is_told = |(user, role): &(User, _)| {
            *role == WorkspaceRole::Manager || broken.authors().all().any(|id| id == user.id)
        };
        Ok(self.members(workspace).await?.into_iter().filter(is_told).map(job).collect())
    }

    async fn members(&self, workspace: OwnerId) -> StoreResult<Vec<(User, WorkspaceRole)>> {
        let members = self.directory.members(workspace).await?.into_iter();
        let own = self.directory.user(workspace.as_user()).await?;
        Ok(members
            .map(|it| (it.user, it.role))
            .chain(own.zip(Some(WorkspaceRole::Manager)))
            .collect())
    }

    /// Returns `None` if the links have been mended, or if the user has left.
    async fn compose(
        &self,
        &Recipient { user, workspace }: &Recipient,
    ) -> StoreResult<Option<Mail>> {
        let members = self.members(workspace).await?;
        let to = members.iter().find(|it| it.0.id == user).and_then(|it| address_of(&it.0));
        let Some(to) = to.cloned() else { return Ok(None) };
        let mut broken = self.broken_links(workspace).await?;
        broken.sort_by_key(|view| std::cmp::Reverse(view.health.broken_since));
        let (server, mut text) = (&self.public_url, OPENING.to_owned());
        broken.iter().take(MAX_LINKS_NAMED).for_each(|view| self.describe(view, &mut text));
        let more = if broken.len() > MAX_LINKS_NAMED { "There are more. " } else { "" };
        let _ = writeln!(
            text,
            "{more}See and mend them here:\n\n{server}/-/?owner={workspace}&view=all&health=broken"
        );
        let what = if broken.len() == 1 { "A link is" } else { "Links are" };
        let subject = format!("{what} broken in Hopwell at {}", server.host_of(&Domain::DEFAULT));
        Ok((!broken.is_empty()).then_some(Mail { to, subject, text }))
    }

    async fn broken_links(&self, workspace: OwnerId) -> StoreResult<Vec<LinkView>> {
        let filter = LinkFilter::default().outside_bin().with_health(Some(State::Broken));
        let (mut broken, mut after) = (Vec::new(), None);
        for _ in 0..MAX_PAGES {
            let page =
                self.links.page(workspace.into(), filter.clone(), after, MAX_LINKS_READ).await?;
            for link in page.links {
                broken.push(self.links.view_with_clicks(link).await);
            }
            after = page.next;
            if after.is_none() || broken.len() >= MAX_LINKS_READ {
                break;
            }
        }
        Ok(broken)
    }

    fn describe(&self, LinkView { link, health, .. }: &LinkView, text: &mut String) {
        let summary = broken_summary(health.broken_since.unwrap_or_default(), health.clicks_since);
        let (short_url, to) = (self.public_url.short_url(&link.key), &link.settings.destination);
        let (to, cause) = (to.as_str(), health.detail.as_deref().unwrap_or_default());
        let _ = writeln!(text, "{short_url} → {to:.300}\n{summary}\n{cause}\n");
    }
}

#[async_trait]
impl Runner for Arc<BrokenLinkMail> {
    type Payload = Recipient;

    fn kind(&self) -> &str {
        KIND
    }

    fn batch_limit(&self) -> usize {
        1
    }

    fn drops_expired(&self) -> bool {
        true
    }

    async fn run(&self, batch: &[Recipient]) -> Result<(), Failure> {
        for recipient in batch {
            if let Some(mail) = self.compose(recipient).await? {
                crate::mail::send(&*self.mailer, &mail, &self.context).await?;
            }
        }
        Ok(())
    }
}
