//! Giving each field its column, by the headings and then by the values under them.

mod short_link;

use super::{Columns, Field, Meaning, Profile, Rank, is_lifetime, plain};
use crate::{
    Unreadable,
    error::quoted,
    json::{KEY_HEADING, LIST_HEADING, VALUE_HEADING},
    product::Product,
};

const SINGLE: [Field; 10] = [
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
        // Only JSON with no links in it has no headings.
        if !profiles.is_empty() {
            choice.columns_of_layout();
            choice.destination()?;
            choice.short_link()?;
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

    /// Those that the format or the product settles.
    fn columns_of_layout(&mut self) {
        for column in 0..self.profiles.len() {
            let field = match self.columns.headings[column].as_str() {
                KEY_HEADING if !self.keys_only_number_rows(column) => Some(Field::Code),
                VALUE_HEADING => Some(Field::Destination),
                LIST_HEADING => Some(Field::Status),
                heading => self.columns.product.field_of(heading),
            };
            field.into_iter().for_each(|field| self.columns.assign(column, field));
        }
    }

    /// The keys of a map may be a database's ids, if its links have codes of their own. But a
    /// `slug` beside numbers may be a page's, and so leaves them codes unless an `id` is there too.
    fn keys_only_number_rows(&self, keys: usize) -> bool {
        let own = self.candidates(&[Field::Code, Field::ShortUrl]);
        let has_id = !self.candidates(&[Field::Id]).is_empty();
        let is_code =
            |one: &Candidate| one.meaning.is_plainly_code() && (has_id || self.name(one) != "slug");
        self.profiles[keys].is_row_ids() && own.iter().any(is_code)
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
            [] if !self.columns.of(Field::Destination).is_empty() => return Ok(()),
            [] => return Err(no_destination(&self.columns.headings)),
            [only] => only,
            // With no values there is nothing to misread.
            [first, ..] if first.values.is_empty() => first,
            [one, other, more @ ..] => {
                let settled = more.is_empty().then(|| self.longer_of(one, other)).flatten();
                settled.ok_or_else(|| self.two_destinations(one.column, other.column))?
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

    fn two_destinations(&self, one: usize, other: usize) -> Unreadable {
        let [one, other] = [one, other].map(|column| quoted(&self.columns.headings[column]));
        Unreadable::because(format!(
            "Both {one} and {other} could be the destination. Remove one of the columns, or name \
             the destination long_url and the short link short_url."
        ))
    }

    fn the_rest(&mut self) {
        let mut titles = self.candidates(&[Field::Title, Field::Name]);
        // A name is more of a title than a description is.
        titles.sort_by_key(|one| {
            let is_clear = one.meaning.rank == Rank::Clear;
            (one.values.is_empty(), !is_clear, one.meaning.field != Field::Name)
        });
        self.take(titles.first(), Field::Title);
        self.take(self.dates(&[Field::CreatedAt]).first(), Field::CreatedAt);
        self.bound(&[Field::ExpiresAt, Field::Expired]);
        self.bound(&[Field::StartsAt]);
        for field in SINGLE {
            self.take(self.candidates(&[field]).first(), field);
        }
        for flag in self.candidates(&Field::FLAGS) {
            // A `state` may be that of an address, and an unknown status would pause every link.
            let is_status = flag.meaning.field == Field::Status;
            if !is_status || flag.meaning.rank == Rank::Clear || flag.values.has_known_status() {
                self.take(Some(&flag), flag.meaning.field);
            }
        }
    }

    fn dates(&self, fields: &[Field]) -> Vec<Candidate<'a>> {
        let mut found = self.candidates(fields);
        // `data` is a date in Italian and Portuguese only, and `end` may be anything.
        found.retain(|one| one.meaning.rank < Rank::Vague || one.values.is_mostly_times());
        found
    }

    /// Takes all the columns for a start or an expiry, which is the first of these fields, since
    /// each row may use another.
    fn bound(&mut self, fields: &[Field]) {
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
