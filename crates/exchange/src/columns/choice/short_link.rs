//! Choosing the columns that say where a link answered.

use super::{Candidate, Choice};
use crate::columns::{Field, Profile, Rank, meaning::plain, names};

impl Choice<'_> {
    pub(super) fn short_link(&mut self) {
        let mut links = self.candidates(&[Field::ShortUrl, Field::Address]);
        links.retain(|Candidate { meaning, values, .. }| {
            meaning.rank == Rank::Clear
                || values.is_mostly_addresses()
                || !(values.is_mostly_phrases() || values.is_repetitive())
        });
        links.retain(|one| !self.is_campaign_source(one));
        // Kutt's `address` is the code and its `link` the short link.
        links.sort_by_key(|one| {
            (one.values.is_empty(), one.meaning.rank, !one.values.is_mostly_addresses())
        });
        let mut codes = self.candidates(&[Field::Code]);
        if codes.len() + links.len() > 1 {
            codes.retain(|one| one.meaning.rank == Rank::Clear || !one.values.is_http_statuses());
        }
        let (weak, codes): (Vec<_>, Vec<_>) =
            codes.into_iter().partition(|one| one.meaning.rank == Rank::LastResort);

        self.take(codes.first(), Field::Code);
        // Beside a code, a vague column of words, such as `source`, says nothing of the link.
        let is_of_use = |one: &&Candidate| {
            one.meaning.rank == Rank::Clear
                || one.values.is_mostly_addresses()
                || !self.has(Field::Code)
        };
        self.take(links.iter().find(is_of_use), Field::ShortUrl);
        for other in codes.iter().skip(1) {
            let is_alias = other.meaning.rank == codes[0].meaning.rank
                || ["alias", "custom", "vanity"].iter().any(|word| self.name(other).contains(word));
            self.take(is_alias.then_some(other), Field::CustomLinks);
        }
        for custom in self.candidates(&[Field::CustomLinks]) {
            self.take(Some(&custom), Field::CustomLinks);
        }
        if !self.has(Field::Code) && !self.has(Field::ShortUrl) {
            self.last_resort(&weak);
        }
        self.columns.codes_have_host = self.columns.of(Field::Code).iter().any(|&column| {
            self.profiles[column].is_short_links() && self.profiles[column].has_several()
        });
    }

    fn last_resort(&mut self, weak_codes: &[Candidate]) {
        let ids = self.candidates(&[Field::Id]);
        if let Some(id) = ids.iter().find(|id| id.values.is_mostly_addresses()) {
            return self.take(Some(id), Field::ShortUrl);
        }
        if let Some(column) = self.short_links_of_unknown_name() {
            return self.columns.assign(column, Field::ShortUrl);
        }
        let has_title = (self.candidates(&[Field::Title]).iter())
            .any(|title| title.meaning.rank == Rank::Clear);
        let mut names = self.candidates(&[Field::Name]);
        names.retain(|name| match has_title {
            true => !name.values.is_mostly_phrases(),
            false => !name.values.has_phrases(),
        });
        let is_fit = |one: &&Candidate| !one.values.is_empty() && !one.values.is_repetitive();
        let ids = ids.iter().filter(|id| id.values.is_mostly_tokens());
        let code = weak_codes.iter().chain(&names).chain(ids).find(is_fit);
        self.take(code, Field::Code);
    }

    fn short_links_of_unknown_name(&self) -> Option<usize> {
        let destinations = &self.profiles[*self.columns.of(Field::Destination).first()?];
        let fits = |(_, values): &(usize, &Profile)| {
            values.meaning.is_none()
                && values.is_one_word_links()
                && !values.is_repetitive()
                && values.host != destinations.host
        };
        let mut found = self.profiles.iter().enumerate().filter(fits);
        found.next().filter(|_| found.next().is_none()).map(|(column, _)| column)
    }

    fn is_campaign_source(&self, candidate: &Candidate) -> bool {
        let is_of_campaign =
            |heading: &String| names::CAMPAIGN_HEADINGS.contains(&&*plain(heading));
        self.name(candidate) == "source"
            && !(candidate.values.is_mostly_paths() || candidate.values.is_short_links())
            && self.columns.headings.iter().any(is_of_campaign)
    }
}
