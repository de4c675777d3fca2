//! What a search can find a link by.
//!
//! The search index stores what these functions return. After a change to either, raise the format
//! in `hopwell-search`, so that every index is built again.

use compact_str::CompactString;
use percent_encoding::percent_decode_str;

use crate::{Code, Domain, Label, Link, OwnerId, text::fold};

/// A property that a filter can ask for, and that changes only with a link's version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Facet {
    Owner(Option<OwnerId>),
    Domain(Domain),
    /// In its folded form.
    Tag(CompactString),
    Mark(CompactString),
    Archived,
}

impl Link {
    /// Returns the folded texts in which a search looks for each word.
    pub fn searched_texts(&self) -> Vec<CompactString> {
        let names = self.settings.title.iter().map(Label::as_str).chain([self.key.code.as_str()]);
        let names = names.chain(self.settings.extra.aliases.iter().map(Code::as_str));
        let mut texts = Vec::from_iter(names.map(fold).chain(self.settings.tags.folded()));
        for destination in self.settings.destinations() {
            let address = destination.as_str();
            texts.push(fold(address));
            let decoded = percent_decode_str(address).decode_utf8_lossy();
            texts.extend((decoded != address).then(|| fold(&decoded)));
            texts.extend(with_unicode_host(&decoded).as_deref().map(fold));
        }
        texts
    }

    pub fn facets(&self) -> impl Iterator<Item = Facet> {
        [Facet::Owner(self.owner), Facet::Domain(self.key.domain.clone())]
            .into_iter()
            .chain(self.settings.tags.folded().map(Facet::Tag))
            .chain(self.marks().map(|mark| Facet::Mark(mark.into())))
            .chain(self.settings.extra.archived.then_some(Facet::Archived))
    }
}

/// Returns `None` unless the host is in punycode.
fn with_unicode_host(address: &str) -> Option<String> {
    let (scheme, rest) = address.split_once("://")?;
    let (host, rest) = rest.split_at(rest.find([':', '/', '?', '#']).unwrap_or(rest.len()));
    let is_punycode = host.as_bytes().windows(4).any(|start| start.eq_ignore_ascii_case(b"xn--"));
    is_punycode.then(|| format!("{scheme}://{}{rest}", idna::domain_to_unicode(host).0))
}
