//! Chooses a column for each field, first by the headings and then by the values.

mod short_link;

use super::{Columns, Field, Meaning, Profile, Rank, is_lifetime, plain};
use crate::{
    Unreadable,
    error::quoted,
    json::{KEY_HEADING, LIST_HEADING, VALUE_HEADING},
    product::Product,
};

const SINGLE: [Field; 23] = [
    Field::Domain,
    Field::Tags,
    Field::IsPattern,
    Field::Clicks,
    Field::MaxClicks,
    Field::ClicksLeft,
    Field::ForwardQuery,
    Field::RedirectStatus,
    Field::Rules,
    Field::Split,
    Field::Fallback,
    Field::OverrideQuery,
    Field::Card,
    Field::CardTitle,
    Field::CardDescription,
    Field::CardImage,
    Field::Archived,
    Field::TrackConversions,
    Field::ExternalId,
    Field::ForwardPath,
    Field::PathTemplate,
    Field::SkipHealthChecks,
    Field::FallbackWhenBroken,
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
        let product = Product::recognise(&headings, profiles);
        let loss = |(column, heading): (usize, &String)| Some((column, product.loss_of(heading)?));
        let columns = Self {
            fields: vec![None; headings.len()],
            by_field: std::array::from_fn(|_| Vec::new()),
            product,
            losses: headings.iter().enumerate().filter_map(loss).collect(),
            codes_have_host: false,
            headings,
        };
        let mut choice = Choice { columns, profiles };
        // A JSON document without links has no columns to choose from.
        if !profiles.is_empty() {
            choice.columns_of_layout();
            choice.destination()?;
            choice.short_link()?;
            choice.remaining_fields();
        }
        Ok(choice.columns)
    }
}

impl<'a> Choice<'a> {
    /// Returns the unassigned columns that may hold one of `fields`, best first and empty ones
    /// last.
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

    /// Assigns the columns whose meaning follows from the file's format or product.
    fn columns_of_layout(&mut self) {
        for column in 0..self.profiles.len() {
            let field = match self.columns.headings[column].as_str() {
                KEY_HEADING if !self.keys_are_row_ids(column) => Some(Field::Code),
                VALUE_HEADING => Some(Field::Destination),
                LIST_HEADING => Some(Field::Status),
                heading => self.columns.product.field_of(heading),
            };
            field.into_iter().for_each(|field| self.columns.assign(column, field));
        }
    }

    /// Whether the keys of a JSON map are database ids, because the links have codes of their own.
    /// A `slug` may be a page's slug, so it counts as a code only if there is an `id` too.
    fn keys_are_row_ids(&self, keys: usize) -> bool {
        let own = self.candidates(&[Field::Code, Field::ShortUrl]);
        let has_id = !self.candidates(&[Field::Id]).is_empty();
        let is_code =
            |one: &Candidate| one.meaning.is_plainly_code() && (has_id || self.name(one) != "slug");
        self.profiles[keys].is_row_ids() && own.iter().any(is_code)
    }

    fn destination(&mut self) -> Result<(), Unreadable> {
        let mut found = self.candidates(&[Field::Destination, Field::Address]);
        // A clear heading wins even if its values are bad. Otherwise the column of short links
        // could be taken for the destination.
        let score = |one: &Candidate| {
            let is_unfit = !one.values.is_mostly_addresses();
            (one.meaning.rank != Rank::Clear && is_unfit, one.meaning.rank, is_unfit)
        };
        let best = found.iter().map(score).min();
        found.retain(|one| Some(score(one)) == best);
        let chosen = match found.as_slice() {
            [] if !self.columns.of(Field::Destination).is_empty() => return Ok(()),
            [] => return Err(no_destination(&self.columns.headings)),
            [only] => only,
            // The columns are empty, so the choice does not matter.
            [first, ..] if first.values.is_empty() => first,
            [one, other, more @ ..] => {
                let settled = more.is_empty().then(|| self.pick_destination(one, other)).flatten();
                settled.ok_or_else(|| self.two_destinations(one.column, other.column))?
            }
        };
        self.take(Some(chosen), Field::Destination);
        Ok(())
    }

    /// Decides which of two columns such as `url` and `link` is the destination. The other one
    /// holds the short links, which are all on one host.
    fn pick_destination<'c>(
        &self,
        one: &'c Candidate<'a>,
        other: &'c Candidate<'a>,
    ) -> Option<&'c Candidate<'a>> {
        if one.meaning.field != Field::Address || one.values.host == other.values.host {
            return None;
        }
        match (one.values.is_short_links(), other.values.is_short_links()) {
            _ if self.name(one) == self.name(other) => None,
            (false, true) => Some(one),
            (true, false) => Some(other),
            (true, true) => {
                [one, other].into_iter().find(|candidate| self.name(candidate) == "url")
            }
            (false, false) => None,
        }
    }

    fn two_destinations(&self, one: usize, other: usize) -> Unreadable {
        let [one, other] = [one, other].map(|column| quoted(&self.columns.headings[column]));
        Unreadable::because(format!(
            "Both {one} and {other} could be the destination. Remove one of the columns, or name \
             the destination long_url and the short link short_url."
        ))
    }

    fn remaining_fields(&mut self) {
        let mut titles = self.candidates(&[Field::Title, Field::Name]);
        // A name makes a better title than a description does.
        titles.sort_by_key(|one| {
            let is_clear = one.meaning.rank == Rank::Clear;
            (one.values.is_empty(), !is_clear, one.meaning.field != Field::Name)
        });
        self.take(titles.first(), Field::Title);
        self.take(self.dates(&[Field::CreatedAt]).first(), Field::CreatedAt);
        self.assign_time_columns(&[Field::ExpiresAt, Field::Expired]);
        self.assign_time_columns(&[Field::StartsAt]);
        for field in SINGLE {
            self.take(self.candidates(&[field]).first(), field);
        }
        for flag in self.candidates(&Field::FLAGS) {
            // A vague `state` column may be part of a postal address. Reading it as a status would
            // pause every link.
            let is_status = flag.meaning.field == Field::Status;
            if !is_status || flag.meaning.rank == Rank::Clear || flag.values.has_known_status() {
                self.take(Some(&flag), flag.meaning.field);
            }
        }
    }

    fn dates(&self, fields: &[Field]) -> Vec<Candidate<'a>> {
        let mut found = self.candidates(fields);
        // A vague heading needs dates under it: `data` means "date" only in Italian and Portuguese,
        // and `end` may mean anything.
        found.retain(|one| one.meaning.rank < Rank::Vague || one.values.is_mostly_times());
        found
    }

    /// Assigns all the columns that hold a start or an expiry to `fields[0]`, because different
    /// rows may use different columns.
    fn assign_time_columns(&mut self, fields: &[Field]) {
        for (place, one) in self.dates(fields).iter().enumerate() {
            let heading = &self.columns.headings[one.column];
            if place == 0 || one.values.has_times() || is_lifetime(heading) {
                self.take(Some(one), fields[0]);
            }
        }
    }

    fn name(&self, candidate: &Candidate) -> String {
        plain(&self.columns.headings[candidate.column])
    }
}

pub(crate) fn no_destination(headings: &[String]) -> Unreadable {
    let shown = headings.iter().filter(|heading| !heading.is_empty()).take(12);
    let shown: Vec<_> = shown.map(|heading| quoted(heading)).collect();
    Unreadable::because(format!(
        "No column for the destination was found among {}. Name that column long_url.",
        shown.join(", ")
    ))
}
