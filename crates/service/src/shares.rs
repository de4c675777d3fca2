//! Shared reports: a read-only address for a link or a tag.

use std::{net::IpAddr, sync::Arc, time::Duration};

use hopwell_core::{
    AuditAction, AuditEvent, Entry, InvalidValue, LinkFilter, LinkId, LinkKey, NewPassword,
    OwnerId, Password, Position, Rate, Share, ShareId, Shared, Tags, Token,
    ports::{self, Write},
    time,
};
use jiff::Timestamp;

use crate::{
    Context, Error, InvalidSetting, Result, Wiring,
    accounts::{Accounts, Action, Author, Caller, new_token},
    audit::Recorder,
    error::Limit,
    limits::Limiter,
    links::{Links, ListRequest},
    stats::Selection,
    transfer::TransferState,
    visits::Passwords,
};

const MAX_PER_WORKSPACE: usize = 1_000;
/// Each view is a whole report, and the address may have been passed on.
const VIEWS_PER_SHARE: Rate = Rate::new(300, 60);

pub struct Shares {
    context: Arc<Context>,
    store: Arc<dyn ports::Shares>,
    audit: Arc<Recorder>,
    transfer: Arc<TransferState>,
    accounts: Arc<Accounts>,
    links: Arc<Links>,
    passwords: Passwords,
    limiter: Limiter,
}

pub struct NewShare {
    pub subject: ToShare,
    /// A tag's workspace, or the one that a link must be in. By default a tag's is the caller's.
    pub owner: Option<OwnerId>,
    pub password: Option<NewPassword>,
    pub expires_at: Option<Timestamp>,
}

pub enum ToShare {
    Link(LinkKey),
    Tag(String),
}

impl Shares {
    pub(crate) fn new(wiring: &Wiring, accounts: &Arc<Accounts>, links: &Arc<Links>) -> Self {
        Self {
            context: wiring.context.clone(),
            store: wiring.ports.directory.clone(),
            audit: wiring.audit.clone(),
            transfer: wiring.transfer.clone(),
            accounts: accounts.clone(),
            links: links.clone(),
            passwords: Passwords::new(wiring, accounts.hasher.with_separate_queue()),
            limiter: wiring.limiter(),
        }
    }

    pub async fn create(&self, caller: &Caller, new: NewShare) -> Result<Share> {
        let (owner, subject) = self.subject(caller, new.subject, new.owner).await?;
        let now = self.context.now();
        if new.expires_at.is_some_and(|end| end <= now) {
            return Err(InvalidSetting::ExpiryInPast.into());
        }
        let password = match &new.password {
            Some(password) => Some(self.links.hash(&Author::User(caller.clone()), password).await?),
            None => None,
        };
        let (_write_guard, caller) = &self.accounts.begin_write_as(caller).await?;
        self.accounts.must_take_links(caller, owner).await?;
        self.audit.charge(caller).await?;
        let share = Share {
            id: ShareId::generate(),
            token: new_token()?,
            owner,
            subject,
            password,
            expires_at: new.expires_at.map(time::whole_microseconds),
            created_by: caller.user,
            created_at: time::whole_seconds(now),
        };
        if self.store.add_share(&share, MAX_PER_WORKSPACE).await? == Write::Conflict {
            return Err(InvalidValue(format!(
                "A workspace can have {MAX_PER_WORKSPACE} shared reports. Revoke one first."
            ))
            .into());
        }
        self.audit.record(self.event(caller, AuditAction::ShareCreated, &share)).await;
        Ok(share)
    }

    async fn subject(
        &self,
        caller: &Caller,
        wanted: ToShare,
        owner: Option<OwnerId>,
    ) -> Result<(OwnerId, Shared)> {
        match wanted {
            ToShare::Link(key) => {
                let link = self.links.read_for(caller, Action::Edit, &key).await?;
                let own = link.owner.ok_or(InvalidValue::new(
                    "Move the link to a workspace before you share its report.",
                ))?;
                if owner.is_some_and(|named| named != own) {
                    return Err(InvalidValue::new(
                        "The link is not in the workspace that `owner_id` names.",
                    )
                    .into());
                }
                Ok((own, Shared::Link(link.id, link.key)))
            }
            ToShare::Tag(tag) => {
                let owner = owner.unwrap_or(caller.default_workspace());
                caller.may(Action::Edit, owner)?;
                let tag = Tags::parse(&[tag])?
                    .folded()
                    .next()
                    .ok_or(InvalidValue::new("A tag needs a name."))?;
                let page = self.links.list(caller, ListRequest::of_tag(owner, &tag)).await?;
                let spelling =
                    page.links.first().and_then(|view| view.link.settings.tags.spelling_of(&tag));
                Ok((owner, Shared::Tag(spelling.ok_or(Error::NotFound("tag"))?.to_owned())))
            }
        }
    }

    /// A viewer may not list them, since an address keeps working after its reader has left the team.
    pub async fn list(&self, caller: &Caller, owner: OwnerId) -> Result<Vec<Share>> {
        caller.may(Action::Edit, owner)?;
        Ok(self.store.shares(owner).await?)
    }

    pub async fn revoke(&self, caller: &Caller, id: ShareId) -> Result<()> {
        let (_write_guard, caller) = &self.accounts.begin_write_as(caller).await?;
        let share = self.store.share(id).await?.ok_or_else(no_such_share)?;
        caller.may(Action::Edit, share.owner)?;
        if self.store.remove_share(id).await? == Write::Conflict {
            return Err(no_such_share());
        }
        self.audit.record(self.event(caller, AuditAction::ShareRevoked, &share)).await;
        Ok(())
    }

    /// Returns what the holder of an address may see, or `None` until they have the `proof` that
    /// [`Self::unlock`] gives. Nothing is cached, so a revocation is in force on every node at once.
    pub async fn open(
        &self,
        token: &Token,
        proof: Option<&Token>,
    ) -> Result<Option<(Share, Selection)>> {
        let share = self.in_force(token).await?;
        if proof_of(&share).is_some_and(|right| proof != Some(&right)) {
            return Ok(None);
        }
        let limits = [(Limit::SharedReport, self.limiter.bucket(share.id, VIEWS_PER_SHARE))];
        self.limiter.charge(&limits, None, 1, self.context.now()).await?;
        let selection = match &share.subject {
            Shared::Tag(tag) if self.is_still_that_tag(&share, tag).await? => {
                Selection::of_workspace(share.owner, Some(tag.clone()))
            }
            Shared::Tag(_) => return Err(no_such_share()),
            Shared::Link(_, key) => match self.links.entries(vec![key]).await?.pop().flatten() {
                Some(Entry::Damaged(link)) => return Err(link.error().into()),
                Some(Entry::Live(link))
                    if link.owner == Some(share.owner)
                        && !link.is_binned()
                        && !self.links.is_past_retention(&link) =>
                {
                    Selection::of_link(link)
                }
                _ => return Err(no_such_share()),
            },
        };
        Ok(Some((share, selection.for_outsider())))
    }

    /// Returns the proof that opens the report, or `None` for a wrong password.
    pub async fn unlock(
        &self,
        token: &Token,
        typed: &Password,
        from: IpAddr,
    ) -> Result<Option<Token>> {
        let share = self.in_force(token).await?;
        let stored = share.password.as_ref().ok_or_else(no_such_share)?;
        let is_right = self
            .passwords
            .check(LinkId::from_bytes(share.id.to_bytes()), stored, typed, from)
            .await?;
        Ok(proof_of(&share).filter(|_| is_right))
    }

    /// Whether a link from before the sharing still has the tag. Otherwise the tag has vanished with
    /// its links, and its name may now be in use for somebody else's.
    async fn is_still_that_tag(&self, share: &Share, tag: &str) -> Result<bool> {
        // The minute allows for nodes whose clocks differ.
        let created_at = time::after(share.created_at, Duration::from_secs(60));
        let shared = Position { created_at, id: LinkId::from_bytes([0; 16]) };
        let filter = LinkFilter::default().tagged(Some(tag)).outside_bin();
        let page = self.links.page(share.owner.into(), filter, Some(shared), 1).await?;
        Ok(!page.links.is_empty() || !page.damaged.is_empty())
    }

    async fn in_force(&self, token: &Token) -> Result<Share> {
        self.transfer.must_not_be_transferred()?;
        let share = self.store.share_by_token(token).await?;
        share.filter(|share| !share.has_expired(self.context.now())).ok_or_else(no_such_share)
    }

    /// A tag is a link's content, which the audit log never holds.
    fn event(&self, caller: &Caller, action: AuditAction, share: &Share) -> AuditEvent {
        let event = self.audit.event(caller, action, share.id).within(share.owner);
        match &share.subject {
            Shared::Link(_, key) => event.with("link", key.name()),
            Shared::Tag(_) => event,
        }
    }
}

/// Only the server can derive it, because the hash has a random salt.
fn proof_of(share: &Share) -> Option<Token> {
    share.password.as_ref().map(|hash| Token::derived("shared report", &hash.0))
}

fn no_such_share() -> Error {
    Error::NotFound("shared report")
}
