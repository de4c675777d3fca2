//! Filtering and paging lists of links. Stores supply the links in order, and this module matches
//! them.

use std::{fmt, ops::ControlFlow, str::FromStr};

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Destination, Domain, Facet, InvalidValue, Link, LinkId, LinkKey, LinkSettings, OwnerId, Status,
    Tags, health, text,
};

/// A page of links or of history ends with the item that takes it to this size.
pub const MAX_PAGE_BYTES: usize = 1 << 20;

/// The mark of the links in the bin, whoever owns them.
const BIN_MARK: &str = "bin";
/// A workspace's bin and archive are kept in its index of tags, under names that no tag can have.
const BIN_TAG: &str = "\u{1}";
const ARCHIVE_TAG: &str = "\u{2}";
/// Every real tag sorts after this.
pub const BEFORE_ALL_TAGS: &str = ARCHIVE_TAG;

impl Link {
    /// Returns the words under which a store indexes the link across all workspaces.
    pub fn marks(&self) -> impl Iterator<Item = &str> {
        self.safety.marks().chain(self.is_binned().then_some(BIN_MARK))
    }

    /// Returns the folded tags under which a store indexes the link within its workspace.
    pub fn indexed_tags(&self) -> impl Iterator<Item = CompactString> {
        let place = match self.is_binned() {
            true => Some(BIN_TAG),
            false => self.settings.extra.archived.then_some(ARCHIVE_TAG),
        };
        let tags = self.settings.tags.folded().filter(|_| !self.is_binned());
        tags.chain(place.map(CompactString::const_new))
    }
}

/// A request for one page of links, newest first.
#[derive(Debug, Clone)]
pub struct LinkQuery {
    pub owners: Owners,
    pub filter: LinkFilter,
    /// Only links older than this.
    pub after: Option<Position>,
    pub limit: usize,
    /// How many links may be examined, which bounds the work for a filter that seldom matches. In a
    /// search, a long link counts as several.
    pub scan_limit: usize,
    /// The time at which statuses are judged.
    pub now: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owners {
    All,
    /// One workspace's links, or with `None` the anonymous links.
    Only(Option<OwnerId>),
}

impl Owners {
    /// Returns the workspace, unless these are all links or the anonymous ones.
    pub fn workspace(self) -> Option<OwnerId> {
        match self {
            Self::All => None,
            Self::Only(owner) => owner,
        }
    }

    pub fn include(self, owner: Option<OwnerId>) -> bool {
        self == Self::All || self == Self::Only(owner)
    }
}

impl From<OwnerId> for Owners {
    fn from(workspace: OwnerId) -> Self {
        Self::Only(Some(workspace))
    }
}

impl FromStr for Owners {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        match text {
            "all" => Ok(Self::All),
            "anonymous" => Ok(Self::Only(None)),
            id => id.parse::<OwnerId>().map(Self::from).map_err(|_| {
                InvalidValue::new("`owner` is a workspace's or a user's id, `anonymous` or `all`.")
            }),
        }
    }
}

impl fmt::Display for Owners {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Only(None) => f.write_str("anonymous"),
            Self::Only(Some(id)) => id.fmt(f),
        }
    }
}

/// A link's sort key in lists, which also serves as a cursor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub created_at: Timestamp,
    pub id: LinkId,
}

impl Position {
    /// No link is older than this.
    pub const MIN: Self = Self { created_at: Timestamp::MIN, id: LinkId::from_bytes([0; 16]) };
    /// Every link is older than this. It is in whole seconds, as every position is.
    pub const MAX: Self = Self {
        created_at: Timestamp::constant(253_402_207_200, 0),
        id: LinkId::from_bytes([0xFF; 16]),
    };

    pub fn of(link: &Link) -> Self {
        Self { created_at: link.created_at, id: link.id }
    }
}

#[derive(Debug, Clone, Default)]
pub struct LinkFilter {
    words: Vec<CompactString>,
    tag: Option<CompactString>,
    status: Option<Status>,
    restriction: Option<&'static str>,
    domain: Option<Domain>,
    excluded_domains: Vec<Domain>,
    archived: Option<bool>,
    skips_bin: bool,
    destination: Option<Destination>,
    updated_since: Option<Timestamp>,
    health: Option<health::State>,
}

impl LinkFilter {
    const MAX_WORDS: usize = 32;

    /// Keeps the links that have every word somewhere in their code, destinations, title or tags.
    pub fn search(self, text: &str) -> Result<Self, InvalidValue> {
        let words: Vec<_> = text.split_whitespace().map(text::fold).collect();
        if words.len() > Self::MAX_WORDS {
            return Err(InvalidValue(format!("A search can have {} words.", Self::MAX_WORDS)));
        }
        Ok(Self { words, ..self })
    }

    /// Keeps the links with exactly this destination. It is also the word to search for, so that the
    /// search index finds them.
    pub fn leading_to(self, destination: &Destination) -> Self {
        let words = vec![text::fold(destination.as_str())];
        Self { words, destination: Some(destination.clone()), ..self }
    }

    /// Also keeps the links that [lack the time](Link::lacks_update_time), for the caller to check.
    pub fn updated_since(self, updated_since: Option<Timestamp>) -> Self {
        Self { updated_since, ..self }
    }

    /// Health is not stored in a link, so [`Self::matches`] leaves this condition to the caller.
    pub fn with_health(self, health: Option<health::State>) -> Self {
        Self { health, ..self }
    }

    pub fn health(&self) -> Option<health::State> {
        self.health
    }

    pub fn tagged(self, tag: Option<&str>) -> Self {
        Self { tag: tag.map(Tags::fold), ..self }
    }

    pub fn with_status(self, status: Option<Status>) -> Self {
        Self { status, ..self }
    }

    pub fn restricted_by(self, kind: Option<&'static str>) -> Self {
        Self { restriction: kind, ..self }
    }

    pub fn on_domain(self, domain: Option<Domain>) -> Self {
        Self { domain, ..self }
    }

    pub fn not_on_domains(self, excluded_domains: Vec<Domain>) -> Self {
        Self { excluded_domains, ..self }
    }

    pub fn archived(self, archived: Option<bool>) -> Self {
        Self { archived, ..self }
    }

    /// Leaves out the links in the bin, unless the filter asks for that status.
    pub fn outside_bin(self) -> Self {
        Self { skips_bin: true, ..self }
    }

    /// Returns a [mark](Link::marks) that every match has, so that a store can use its
    /// index.
    pub fn mark(&self) -> Option<&'static str> {
        let status = self.status.filter(|s| matches!(s, Status::Quarantined | Status::Blocked));
        self.restriction.or(status.map(Status::name)).or(self.wants_bin().then_some(BIN_MARK))
    }

    /// Returns an [indexed tag](Link::indexed_tags) that every match has. A workspace's links in
    /// the bin are found by tag only if the filter asks for the bin.
    pub fn indexed_tag(&self) -> Option<&str> {
        let is_archive = self.archived == Some(true);
        (self.wants_bin().then_some(BIN_TAG))
            .or(self.tag.as_deref())
            .or(is_archive.then_some(ARCHIVE_TAG))
    }

    /// Returns the folded words of the search.
    pub fn words(&self) -> &[CompactString] {
        &self.words
    }

    /// Returns [facets](Link::facets) that every match has.
    pub fn facets(&self) -> impl Iterator<Item = Facet> {
        let facets = [
            self.tag.clone().map(Facet::Tag),
            self.domain.clone().map(Facet::Domain),
            self.mark().map(|mark| Facet::Mark(mark.into())),
            (self.archived == Some(true)).then_some(Facet::Archived),
        ];
        facets.into_iter().flatten()
    }

    fn wants_bin(&self) -> bool {
        self.status == Some(Status::InBin)
    }

    pub fn matches(&self, link: &Link, now: Timestamp) -> bool {
        self.status.is_none_or(|status| status == link.status(now))
            && (!self.skips_bin || self.wants_bin() || !link.is_binned())
            && self.archived.is_none_or(|archived| archived == link.settings.extra.archived)
            && self.domain.as_ref().is_none_or(|domain| *domain == link.key.domain)
            && self.destination.as_ref().is_none_or(|to| *to == link.settings.destination)
            && (self.updated_since)
                .is_none_or(|since| link.updated_at() >= since || link.lacks_update_time())
            && !self.excluded_domains.contains(&link.key.domain)
            && self.restriction.is_none_or(|kind| link.safety.has(kind))
            && self.tag.as_ref().is_none_or(|tag| link.settings.tags.contains_folded(tag))
            && (self.words.is_empty() || self.has_every_word(link))
    }

    /// Estimates the work of matching a link. A link of the usual size costs 1.
    fn cost(&self, link: &Link) -> usize {
        let LinkSettings { title, tags, .. } = &link.settings;
        let tags: usize = tags.as_slice().iter().map(String::len).sum();
        let addresses: usize = link.settings.destinations().map(|to| to.as_str().len()).sum();
        let rest = addresses + title.as_ref().map_or(0, |t| t.as_str().len());
        let bytes_read = match (self.words.is_empty(), &self.tag) {
            (true, None) => 0,
            (true, Some(_)) => tags,
            (false, _) => tags + rest,
        };
        1 + bytes_read / 256
    }

    fn has_every_word(&self, link: &Link) -> bool {
        let texts = link.searched_texts();
        self.words.iter().all(|word| texts.iter().any(|text| text.contains(word.as_str())))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Page {
    pub links: Vec<Link>,
    /// The unreadable links in this page's range. It is not known whether they match.
    pub damaged: Vec<LinkKey>,
    /// The cursor for the next page. A short or empty page may have one too.
    pub next: Option<Position>,
}

/// Fills a page from a store's links. The store must offer only the requested owners' links, newest
/// first.
pub struct PageBuilder<'a> {
    query: &'a LinkQuery,
    page: Page,
    bytes: usize,
    examined: usize,
    last_examined: Option<Position>,
}

impl<'a> PageBuilder<'a> {
    pub fn new(query: &'a LinkQuery) -> Self {
        Self { query, page: Page::default(), bytes: 0, examined: 0, last_examined: None }
    }

    pub fn offer(&mut self, link: Link) -> ControlFlow<()> {
        let query = self.query;
        let is_wanted = query.filter.matches(&link, query.now);
        let is_full = self.page.links.len() == query.limit || self.bytes >= MAX_PAGE_BYTES;
        if self.examined >= query.scan_limit || (is_wanted && is_full) {
            self.page.next = self.last_examined;
            return ControlFlow::Break(());
        }
        self.examined += query.filter.cost(&link);
        self.last_examined = Some(Position::of(&link));
        if is_wanted {
            self.bytes += link.settings.bytes();
            self.page.links.push(link);
        }
        ControlFlow::Continue(())
    }

    /// Skips a link that cannot be read. Its position may be unreadable too.
    pub fn skip_damaged(&mut self, key: LinkKey, position: Option<Position>) -> ControlFlow<()> {
        if self.examined >= self.query.scan_limit && self.last_examined.is_some() {
            self.page.next = self.last_examined;
            return ControlFlow::Break(());
        }
        self.examined += 1;
        self.last_examined = position.or(self.last_examined);
        self.page.damaged.push(key);
        ControlFlow::Continue(())
    }

    /// Offers the links of a page that begins where this one has got to.
    pub fn append(&mut self, page: Page) -> ControlFlow<()> {
        self.page.damaged.extend(page.damaged);
        page.links.into_iter().try_for_each(|link| self.offer(link))
    }

    /// Ends a page that is not full, after every link down to `position` has been dealt with.
    pub fn finish_at(self, position: Option<Position>) -> Page {
        Page { next: position, ..self.page }
    }

    pub fn finish(self) -> Page {
        self.page
    }
}
