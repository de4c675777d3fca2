//! Giving each field its column, by the headings and then by the values under them.

use super::{Columns, Field, Meaning, Profile, Rank, meaning::plain, names};
use crate::{Unreadable, error::quoted};

/// Any column of these can pause a link, so all are read.
const FLAGS: [Field; 4] = [Field::Password, Field::Paused, Field::Enabled, Field::Status];

const SINGLE: [Field; 11] = [
    Field::Domain,
    Field::Tags,
    Field::ExpiresAt,
    Field::StartsAt,
    Field::Clicks,
    Field::MaxClicks,
    Field::ClicksLeft,
    Field::ForwardQuery,
    Field::RedirectStatus,
    Field::Rules,
    Field::Split,
];

struct Choice<'a> {
    columns: Columns,
    profiles: &'a [Profile],
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    column: usize,
    meaning: Meaning,
    values: &'a Profile,
}

impl Columns {
    pub fn choose(headings: Vec<String>, profiles: &[Profile]) -> Result<Self, Unreadable> {
        let columns = Self {
            fields: vec![None; headings.len()],
            by_field: Default::default(),
            is_ours: is_ours(&headings),
            codes_have_host: false,
            headings,
        };
        let mut choice = Choice { columns, profiles };
        // Only JSON with no links in it has no headings.
        if !profiles.is_empty() {
            choice.destination()?;
            choice.short_link();
            choice.the_rest();
        }
        Ok(choice.columns)
    }
}

impl<'a> Choice<'a> {
    /// The columns still free that may be one of these fields: the best first, the empty last.
    fn candidates(&self, fields: &[Field]) -> Vec<Candidate<'a>> {
        let candidate = |(column, values): (usize, &'a Profile)| {
            let meaning = values.meaning.filter(|meaning| fields.contains(&meaning.field))?;
            self.columns.fields[column].is_none().then_some(Candidate { column, meaning, values })
        };
        let mut found: Vec<_> = self.profiles.iter().enumerate().filter_map(candidate).collect();
        found.sort_by_key(|one| (one.values.is_empty(), one.meaning.rank));
        found
    }

    fn take(&mut self, candidate: Option<&Candidate>, field: Field) {
        if let Some(candidate) = candidate {
            self.columns.assign(candidate.column, field);
        }
    }

    fn has(&self, field: Field) -> bool {
        self.columns.of(field).iter().any(|&column| !self.profiles[column].is_empty())
    }

    fn destination(&mut self) -> Result<(), Unreadable> {
        let mut found = self.candidates(&[Field::Destination, Field::Address]);
        // A clear heading holds even over bad values, or the short links would take its place.
        let merit = |one: &Candidate| {
            let is_unfit = !one.values.is_mostly_addresses();
            (one.meaning.rank != Rank::Clear && is_unfit, one.meaning.rank, is_unfit)
        };
        let best = found.iter().map(merit).min();
        found.retain(|one| Some(merit(one)) == best);
        let chosen = match found.as_slice() {
            [] => return Err(no_destination(&self.columns.headings)),
            [only] => only,
            // With no values there is nothing to misread.
            [first, ..] if first.values.is_empty() => first,
            [one, other, more @ ..] => {
                let settled = more.is_empty().then(|| self.longer_of(one, other)).flatten();
                settled.ok_or_else(|| self.two_destinations(one, other))?
            }
        };
        self.take(Some(chosen), Field::Destination);
        Ok(())
    }

    /// Of `url` and `link`, the short links are those that are all on one host of their own.
    fn longer_of<'c>(
        &self,
        one: &'c Candidate<'a>,
        other: &'c Candidate<'a>,
    ) -> Option<&'c Candidate<'a>> {
        if one.meaning.field != Field::Address || one.values.host == other.values.host {
            return None;
        }
        let name = |candidate: &Candidate| plain(&self.columns.headings[candidate.column]);
        match (one.values.is_short_links(), other.values.is_short_links()) {
            _ if name(one) == name(other) => None,
            (false, true) => Some(one),
            (true, false) => Some(other),
            (true, true) => [one, other].into_iter().find(|candidate| name(candidate) == "url"),
            (false, false) => None,
        }
    }

    fn two_destinations(&self, one: &Candidate, other: &Candidate) -> Unreadable {
        let [one, other] = [one, other].map(|it| quoted(&self.columns.headings[it.column]));
        Unreadable::because(format!(
            "Both {one} and {other} could be the destination. Remove one of the columns, or name \
             the destination long_url and the short link short_url."
        ))
    }

    fn short_link(&mut self) {
        let mut links = self.candidates(&[Field::ShortUrl, Field::Address]);
        links.retain(|Candidate { meaning, values, .. }| {
            meaning.rank == Rank::Clear
                || values.is_mostly_addresses()
                || !(values.is_mostly_phrases() || values.is_repetitive())
        });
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
        let has_title = (self.candidates(&[Field::Title]).iter())
            .any(|title| title.meaning.rank == Rank::Clear);
        let mut names = self.candidates(&[Field::Name]);
        names.retain(|name| match has_title {
            true => !name.values.is_mostly_phrases(),
            false => !name.values.has_phrases(),
        });
        let is_fit = |one: &&Candidate| !one.values.is_empty() && !one.values.is_repetitive();
        let code = weak_codes.iter().chain(&names).find(is_fit);
        self.take(code, Field::Code);
    }

    fn the_rest(&mut self) {
        let mut titles = self.candidates(&[Field::Title, Field::Name]);
        // A name is more of a title than a description is.
        titles.sort_by_key(|one| {
            let is_clear = one.meaning.rank == Rank::Clear;
            (one.values.is_empty(), !is_clear, one.meaning.field != Field::Name)
        });
        self.take(titles.first(), Field::Title);
        let mut created = self.candidates(&[Field::CreatedAt]);
        // `data` is a date in Italian and Portuguese only.
        created.retain(|one| one.meaning.rank < Rank::Vague || one.values.is_mostly_times());
        self.take(created.first(), Field::CreatedAt);
        for field in SINGLE {
            self.take(self.candidates(&[field]).first(), field);
        }
        for flag in self.candidates(&FLAGS) {
            self.take(Some(&flag), flag.meaning.field);
        }
        if self.columns.is_ours {
            self.take(self.candidates(&[Field::IsCustom]).first(), Field::IsCustom);
        }
    }

    fn name(&self, candidate: &Candidate) -> String {
        plain(&self.columns.headings[candidate.column])
    }
}

fn is_ours(headings: &[String]) -> bool {
    let plain: Vec<_> = headings.iter().map(|heading| plain(heading)).collect();
    let has = |name: &str| plain.iter().any(|heading| heading == name);
    has("shortcode") && has("longurl") && names::OUR_OWN.into_iter().filter(|n| has(n)).count() >= 4
}

pub(crate) fn no_destination(headings: &[String]) -> Unreadable {
    let shown = headings.iter().filter(|heading| !heading.is_empty()).take(12);
    let shown: Vec<_> = shown.map(|heading| quoted(heading)).collect();
    Unreadable::because(format!(
        "No column for the destination was found among {}. Name that column long_url.",
        shown.join(", ")
    ))
}
