//! Which column holds which field.

mod choice;
mod meaning;
mod names;
mod notes;
mod profile;

pub(crate) use choice::no_destination;
pub(crate) use meaning::{Meaning, Rank, is_group, is_lifetime, is_wrapper, plain};
pub(crate) use profile::Profile;

use crate::product::Product;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Field {
    Destination,
    /// A heading such as `url`, which is the destination or the short link by what is beside it.
    Address,
    Code,
    ShortUrl,
    CustomLinks,
    /// The code or the title, by what is in it.
    Name,
    /// The short link if that is what is in it, and else of no use.
    Id,
    Domain,
    Title,
    Tags,
    CreatedAt,
    ExpiresAt,
    /// The expiry or a yes, by what is in it.
    Expired,
    StartsAt,
    /// Not kept, but it may show whether the day or the month comes first.
    OtherDate,
    Clicks,
    /// What a click limit was measured against, where the clicks are those of people alone.
    ClicksWithBots,
    MaxClicks,
    ClicksLeft,
    Password,
    Paused,
    Enabled,
    Status,
    IsPattern,
    ForwardQuery,
    RedirectStatus,
    Rules,
    Split,
    /// The destinations for one system, and for each of some countries.
    Ios,
    Android,
    Geo,
    /// The variants of an A/B test, and when that ends.
    TestVariants,
    TestEnd,
    Restrictions,
    IsCustom,
}

impl Field {
    const COUNT: usize = Self::IsCustom as usize + 1;
    /// Any column of these can pause a link, so all are read.
    const FLAGS: [Self; 5] =
        [Self::Password, Self::Paused, Self::Enabled, Self::Status, Self::Expired];

    /// In the API's words.
    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Self::Address | Self::Name | Self::Id | Self::OtherDate => return None,
            Self::IsPattern => "is_pattern",
            Self::Destination => "long_url",
            Self::Code => "short_code",
            Self::ShortUrl => "short_url",
            Self::CustomLinks => "custom_alias",
            Self::Domain => "domain",
            Self::Title => "title",
            Self::Tags => "tags",
            Self::CreatedAt => "created_at",
            Self::ExpiresAt => "expires_at",
            Self::StartsAt => "starts_at",
            Self::Clicks => "clicks",
            Self::MaxClicks => "max_clicks",
            Self::ClicksLeft | Self::ClicksWithBots => "clicks_left",
            Self::Password => "has_password",
            Self::Paused | Self::Enabled | Self::Expired => "paused",
            Self::Status => "status",
            Self::ForwardQuery => "forward_query",
            Self::RedirectStatus => "redirect_status",
            Self::Rules | Self::Ios | Self::Android | Self::Geo => "rules",
            Self::Split | Self::TestVariants | Self::TestEnd => "split",
            Self::Restrictions => "restrictions",
            Self::IsCustom => "is_custom",
        })
    }

    pub fn is_date(self) -> bool {
        use Field::*;
        matches!(self, CreatedAt | ExpiresAt | Expired | StartsAt | OtherDate)
    }
}

#[derive(Debug)]
pub(crate) struct Columns {
    pub headings: Vec<String>,
    /// What each column is read as.
    pub fields: Vec<Option<Field>>,
    /// The columns of each field, best first.
    by_field: [Vec<usize>; Field::COUNT],
    pub product: Product,
    /// The columns of features that we lack, each with what a link loses.
    pub losses: Vec<(usize, &'static str)>,
    /// Whether the column of codes holds short links with no scheme.
    pub codes_have_host: bool,
}

impl Columns {
    /// Whether this is our own export, whose values are taken to the letter.
    pub fn is_ours(&self) -> bool {
        self.product == Product::Hopwell
    }

    /// Whether links that were on different hosts, or a row's further links, may want one code.
    pub fn has_rival_codes(&self, profiles: &[Profile]) -> bool {
        let of = |field| self.of(field).iter().map(|&column| &profiles[column]);
        [Field::Domain, Field::ShortUrl, Field::Code]
            .into_iter()
            .any(|field| of(field).any(|values| values.has_several_hosts))
            || of(Field::Code).count() > 1
            || of(Field::CustomLinks).any(|values| !values.is_empty())
    }

    pub fn of(&self, field: Field) -> &[usize] {
        &self.by_field[field as usize]
    }

    fn assign(&mut self, column: usize, field: Field) {
        self.fields[column] = Some(field);
        self.by_field[field as usize].push(column);
    }
}
