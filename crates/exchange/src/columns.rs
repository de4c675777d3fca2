//! Which column holds which field.

mod choice;
mod meaning;
mod names;
mod notes;
mod profile;

pub(crate) use choice::no_destination;
pub(crate) use meaning::{Meaning, Rank, is_group, is_lifetime, is_wrapper};
pub(crate) use profile::Profile;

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
            Self::ClicksLeft => "clicks_left",
            Self::Password => "has_password",
            Self::Paused | Self::Enabled | Self::Expired => "paused",
            Self::Status => "status",
            Self::ForwardQuery => "forward_query",
            Self::RedirectStatus => "redirect_status",
            Self::Rules => "rules",
            Self::Split => "split",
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
    /// Whether this is our own export, whose values are taken to the letter.
    pub is_ours: bool,
    /// Whether the column of codes holds short links with no scheme.
    pub codes_have_host: bool,
}

impl Columns {
    pub fn of(&self, field: Field) -> &[usize] {
        &self.by_field[field as usize]
    }

    fn assign(&mut self, column: usize, field: Field) {
        self.fields[column] = Some(field);
        self.by_field[field as usize].push(column);
    }
}
