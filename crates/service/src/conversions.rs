//! Taking the sign-ups and sales that a shop reports.

mod token;

use std::sync::Arc;

use aws_lc_rs::hmac;
use hopwell_core::{
    InvalidValue, Label, Rate,
    conversion::{Conversion, Money},
    ports::{self, Added},
    tally::{MINUTES_PER_DAY, minute},
    time,
};
pub(crate) use token::ClickTokens;

use crate::{
    Context, Error, Result, Wiring,
    accounts::{Accounts, Action, Caller},
    error::Limit,
    limits::Limiter,
    links::Links,
    webhooks::Events,
};

const TOKEN_LIFETIME_DAYS: u32 = 90;
const MAX_EVENTS_PER_LINK: usize = 50;
const PER_ACCOUNT: Rate = Rate::new(6_000, 60);

pub struct Conversions {
    context: Arc<Context>,
    store: Arc<dyn ports::Conversions>,
    tokens: Arc<ClickTokens>,
    accounts: Arc<Accounts>,
    links: Arc<Links>,
    events: Events,
    limiter: Limiter,
    id_key: hmac::Key,
}

pub struct NewConversion<'a> {
    pub token: &'a str,
    pub event: Label,
    /// The shop's own id. Without one, each click counts once for each event.
    pub id: Option<Label>,
    pub value: Option<Money>,
}

impl Conversions {
    pub(crate) fn new(wiring: &Wiring, accounts: &Arc<Accounts>, links: &Arc<Links>) -> Self {
        Self {
            context: wiring.context.clone(),
            store: wiring.ports.directory.clone(),
            tokens: wiring.click_tokens.clone(),
            accounts: accounts.clone(),
            links: links.clone(),
            events: Events::new(wiring),
            limiter: wiring.limiter(),
            id_key: hmac::Key::new(hmac::HMAC_SHA256, &wiring.context.keyed_hasher.key()),
        }
    }

    /// Returns the stored conversion, and whether it is new. A repeat gets the first one back.
    pub async fn report(
        &self,
        caller: &Caller,
        new: NewConversion<'_>,
    ) -> Result<(Conversion, bool)> {
        let (_write_guard, caller) = &self.accounts.begin_write_as(caller).await?;
        let now = self.context.now();
        let limits = [(Limit::Conversions, self.limiter.bucket(caller.user, PER_ACCOUNT))];
        self.limiter.charge(&limits, None, 1, now).await?;
        let click = self.tokens.open(new.token.trim()).ok_or_else(|| {
            InvalidValue::new(
                "`click` is not a token of this server. Send the value of `hw_click`, unchanged.",
            )
        })?;
        // A link in the bin can be restored, and should then have all of its sales.
        let link = self.links.read_even_in_bin(caller, Action::Edit, &click.link).await?;
        if minute(now).saturating_sub(click.minute) > TOKEN_LIFETIME_DAYS * MINUTES_PER_DAY {
            return Err(InvalidValue(format!(
                "This token has expired. A token lasts {TOKEN_LIFETIME_DAYS} days."
            ))
            .into());
        }
        let owner = link.owner.ok_or(Error::NotFound("workspace"))?;
        let name = match &new.id {
            Some(id) => [b"id ", id.as_str().as_bytes()].concat(),
            None => [b"click ", &click.id[..], new.event.as_str().as_bytes()].concat(),
        };
        let digest = hmac::sign(&self.id_key, &name);
        let conversion = Conversion {
            id: std::array::from_fn(|index| digest.as_ref()[index]),
            link: link.id,
            click,
            event: new.event,
            value: new.value,
            reported_at: time::whole_seconds(now),
        };
        let jobs = self.events.of_conversion(owner, &conversion, new.id.as_ref());
        match self.store.add_conversion(owner, &conversion, MAX_EVENTS_PER_LINK, &jobs).await? {
            Added::New => Ok((conversion, true)),
            Added::Repeat(first) => Ok((first, false)),
            Added::TooManyEvents => Err(InvalidValue(format!(
                "A link can have {MAX_EVENTS_PER_LINK} different events. `event` names a kind, such as \
                 sale, and an order's number belongs in `id`."
            ))
            .into()),
        }
    }
}
