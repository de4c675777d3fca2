//! From a batch of rows to links that have passed their checks.

use std::collections::BTreeSet;

use hopwell_core::{
    Alias, Code, Domain, Fate, FormerHost, Import, ImportedLink, InvalidValue, Link, LinkId,
    LinkKey, Origin, RetiredCode, Tombstone, time,
};
use hopwell_exchange::{MAX_ROWS, Row};
use jiff::Timestamp;
use tokio::task::yield_now;

use super::{
    ImportRequest, Importer, ROWS_BETWEEN_YIELDS,
    chains::Chains,
    codeless::{Occurrences, RowKeys},
    placement::{Claims, Host, Placement},
    source::Source,
};
use crate::{
    Result,
    accounts::{Author, Caller},
    cluster::WriteGuard,
    links::validation,
    safety::Trust,
};

/// Each is a write that takedowns wait for, and a few already make a score.
const MAX_STRIKES: u64 = 10;
const NAMED_HOSTS: usize = 5;
const NAMED_UNKNOWN_CODES: usize = 5;

pub(super) struct Drafter<'a> {
    importer: &'a Importer,
    caller: Caller,
    request: &'a ImportRequest,
    placement: Placement,
    claims: Claims,
    chains: Chains<'a>,
    occurrences: Occurrences,
    /// Some of those whose links go to the default domain.
    pub foreign_hosts: BTreeSet<Domain>,
    drafted: u64,
    refused: u64,
}

/// The numbers are those of rows.
pub(super) struct Drafts {
    pub rows: u64,
    pub links: Vec<(FromRow, Link)>,
    pub retired: Vec<(u64, Tombstone)>,
    pub problems: Vec<(u64, String)>,
    /// Each costs a token, so that the lists cannot be probed for nothing.
    pub refused: u64,
    /// From before the checks until the links are stored, so that a takedown waits for them.
    pub writing: WriteGuard,
}

/// What is known of a link besides itself.
pub(super) struct FromRow {
    pub number: u64,
    /// They are told only if the link is created.
    pub warnings: Vec<String>,
    /// How a row with no code is known again.
    pub keys: Option<RowKeys>,
}

/// A link with its domain and its last destination.
struct Placed {
    row: FromRow,
    domain: Domain,
    arrival: ImportedLink,
}

impl<'a> Drafter<'a> {
    pub async fn new(
        importer: &'a Importer,
        caller: Caller,
        request: &'a ImportRequest,
        source: &Source,
    ) -> Result<Self> {
        let placement = Placement::new(importer, request.domain.clone());
        Ok(Self {
            importer,
            caller,
            request,
            claims: Claims::of(source, placement.clone()).await?,
            chains: Chains::new(importer, caller.user, source.clone(), placement.clone()),
            placement,
            occurrences: Occurrences::default(),
            foreign_hosts: BTreeSet::new(),
            drafted: 0,
            refused: 0,
        })
    }

    pub async fn drafts(&mut self, rows: Vec<Row>) -> Result<Drafts> {
        let (count, refused_before) = (rows.len() as u64, self.refused);
        let (mut placed, mut retired, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        // This may read the file again, which no takedown should have to wait for.
        for (row, index) in rows.into_iter().zip(1..) {
            match row.retired.clone().map(|code| self.tombstone(row.number, code)) {
                Some(Ok(tombstone)) => retired.push((row.number, tombstone)),
                Some(Err(cause)) => problems.push((row.number, cause.to_string())),
                None => self.place(row, &mut placed, &mut problems).await?,
            }
            if index % ROWS_BETWEEN_YIELDS == 0 {
                yield_now().await;
            }
        }

        let writing = self.importer.accounts.begin_write(&self.caller).await?;
        let screen = &self.importer.screen;
        screen.lists.loaded().await?;
        let trust = screen.scores.trust(&self.caller).await?;
        let now = time::whole_seconds(self.importer.context.now());
        let mut links = Vec::with_capacity(placed.len());
        for (Placed { mut row, domain, arrival }, index) in placed.into_iter().zip(1..) {
            match self.draft(domain, arrival, trust, now, &mut row.warnings).await {
                Ok(link) => links.push((row, link)),
                Err(cause) => problems.push((row.number, cause.to_string())),
            }
            if index % ROWS_BETWEEN_YIELDS == 0 {
                yield_now().await;
            }
        }
        let refused = self.refused - refused_before;
        Ok(Drafts { rows: count, links, retired, problems, refused, writing })
    }

    async fn place(
        &mut self,
        Row { number, links, warnings, intended, .. }: Row,
        placed: &mut Vec<Placed>,
        problems: &mut Vec<(u64, String)>,
    ) -> Result<()> {
        let (context, owner) = (&self.importer.context, self.caller.user);
        if let Some(intended) = intended {
            let (domain, _) = self.placement.place(&intended.host, 0);
            self.occurrences.next(context, owner, &domain, &intended.settings);
        }
        let arrivals = links.unwrap_or_else(|InvalidValue(cause)| {
            problems.push((number, cause));
            Vec::new()
        });
        for (mut arrival, index) in arrivals.into_iter().zip(0..) {
            let domain =
                match self.domain_for((number, index), &arrival.host, arrival.code.as_ref()) {
                    Ok(domain) => domain,
                    Err(InvalidValue(cause)) => {
                        problems.push((number, cause));
                        continue;
                    }
                };
            let keys = (arrival.code.is_none())
                .then(|| self.occurrences.next(context, owner, &domain, &arrival.settings));
            let mut warnings = if index == 0 { warnings.clone() } else { Vec::new() };
            match self.chains.follow(&arrival.settings.destination).await? {
                Some(Ok(last)) => {
                    warnings.push(format!(
                        "It pointed at the short link {:.200}, and gets that link's destination.",
                        arrival.settings.destination.as_str()
                    ));
                    arrival.settings.destination = last;
                }
                Some(Err(InvalidValue(cause))) => {
                    problems.push((number, cause));
                    continue;
                }
                None => {}
            }
            placed.push(Placed { row: FromRow { number, warnings, keys }, domain, arrival });
        }
        Ok(())
    }

    async fn draft(
        &mut self,
        domain: Domain,
        arrival: ImportedLink,
        trust: Trust,
        now: Timestamp,
        warnings: &mut Vec<String>,
    ) -> Result<Link> {
        let (Importer { domains, screen, .. }, author) = (self.importer, Author::User(self.caller));
        let ImportedLink { code, ignores_case, settings, created_at, clicks, clicks_taken, .. } =
            arrival;
        self.drafted += 1;
        if self.drafted > MAX_ROWS {
            let advice = format!("One import makes {MAX_ROWS} links. Import the rest apart.");
            return Err(InvalidValue(advice).into());
        }
        validation::check_domain(domains, &domain)?;
        let origin = code.as_ref().map_or(Origin::Imported, |code| origin_of(code, ignores_case));
        let key = LinkKey { domain, code: code.unwrap_or(Code::from_stored("")) };
        if !key.code.as_str().is_empty() {
            self.check_code(&key.code)?;
            self.check_other_regions(&key).await?;
            validation::refuse_loops(domains, &key, settings.destinations())?;
        }
        validation::refuse_own_links(domains, settings.campaign.destinations())?;
        screen.check_policy(&author, &settings)?;
        let safety = screen.screen_in_bulk(&settings, trust);
        self.refused += u64::from(safety.is_err());
        if safety.is_err() && !self.request.dry_run && self.refused <= MAX_STRIKES {
            screen.note_refusal(&author, &settings).await;
        }
        let mut safety = safety?;
        arrival.restrictions.into_iter().for_each(|restriction| safety.impose(restriction));

        if ignores_case && origin != Origin::Alias {
            let code = &key.code;
            warnings
                .push(format!("`{code}` cannot be an alias, so its letter case must be exact."));
        }
        let unknown = settings.campaign.rules.unknown_codes().take(NAMED_UNKNOWN_CODES);
        warnings.extend(unknown.map(|code| code.message()));
        Ok(Link {
            id: LinkId::generate(),
            origin,
            key,
            version: 1,
            created_at: created_at.map_or(now, time::whole_seconds),
            owner: Some(self.caller.user),
            settings,
            safety,
            clicks_taken,
            import: Some(Import { at: now, clicks }),
        })
    }

    fn tombstone(&mut self, row: u64, retired: RetiredCode) -> Result<Tombstone> {
        if self.caller.must_be_admin().is_err() {
            let refusal = "Only an administrator can import the code of a deleted link.";
            return Err(InvalidValue::new(refusal).into());
        }
        let RetiredCode { code, host, ignores_case } = retired;
        let domain = self.domain_for((row, 0), &host, Some(&code))?;
        validation::check_domain(&self.importer.domains, &domain)?;
        let origin = origin_of(&code, ignores_case);
        Ok(Tombstone { key: LinkKey { domain, code }, origin, fate: Fate::Deleted })
    }

    /// Refuses a code that another row has more right to.
    fn domain_for(
        &mut self,
        (row, index): (u64, usize),
        host: &FormerHost,
        code: Option<&Code>,
    ) -> Result<Domain, InvalidValue> {
        let (domain, claim) = self.placement.place(host, index);
        let has_moved = claim.host != Host::Own && self.request.domain.is_none();
        if has_moved && self.foreign_hosts.len() < NAMED_HOSTS {
            self.foreign_hosts.insert(host.name.clone());
        }
        let Some(code) = code else { return Ok(domain) };
        let key = LinkKey { domain, code: code.clone() };
        match self.claims.rival(&self.importer.context, &key, claim).filter(|rival| rival.1 != row)
        {
            Some((stronger, rival)) if stronger.host == claim.host => {
                Err(InvalidValue(format!("Its further code `{code}` is taken by row {rival}.")))
            }
            Some((_, rival)) => Err(InvalidValue(format!(
                "The code `{code}` is taken by row {rival}, which was on another host. To keep \
                 both, add their hosts as domains, and let each link go to its own."
            ))),
            None => Ok(key.domain),
        }
    }

    async fn check_other_regions(&self, key: &LinkKey) -> Result<()> {
        let Importer { resolver, store, .. } = self.importer;
        if resolver.may_be_minted_elsewhere(key) && store.get(key).await?.is_none() {
            let refusal = format!("Another region may be about to generate `{}`.", key.code);
            return Err(InvalidValue(refusal).into());
        }
        Ok(())
    }

    /// Such a code would take over another link's preview, or its form in a chat.
    fn check_code(&self, code: &Code) -> Result<()> {
        if self.caller.must_be_admin().is_ok()
            || code.without_trailing_punctuation().or(code.previewed()).is_none()
        {
            return Ok(());
        }
        let refusal =
            format!("Only an administrator can import `{code}`, which ends in punctuation.");
        Err(InvalidValue(refusal).into())
    }
}

/// Only a code that could be an alias here can answer in any letter case.
fn origin_of(code: &Code, ignores_case: bool) -> Origin {
    let is_alias = ignores_case && Alias::parse(code.as_str()).is_ok();
    if is_alias { Origin::Alias } else { Origin::Imported }
}
