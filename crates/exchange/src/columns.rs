//! Maps a file's columns to the fields of a link.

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
    /// A heading such as `url`. The other columns decide whether it is the destination or the short
    /// link.
    Address,
    Code,
    ShortUrl,
    CustomLinks,
    /// Either the code or the title, depending on the values.
    Name,
    /// Used as the short link or the code if the values look like one, and otherwise ignored.
    Id,
    Domain,
    Title,
    Tags,
    CreatedAt,
    ExpiresAt,
    /// Either the expiry time or a flag, depending on the values.
    Expired,
    StartsAt,
    /// Not imported, but its values may show whether the day or the month comes first.
    OtherDate,
    Clicks,
    /// The count that the old service compared with the click limit, if `Clicks` excludes bots.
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
    /// `Ios`, `Android` and `Geo` hold destinations by operating system and by country.
    Ios,
    Android,
    Geo,
    /// The variants of an A/B test.
    TestVariants,
    TestEnd,
    Fallback,
    OverrideQuery,
    /// The card as one JSON object. The next three hold its parts.
    Card,
    CardTitle,
    CardDescription,
    CardImage,
    /// Dub stores every page's own preview too, and uses it only if this flag is set.
    HasCard,
    Archived,
    TrackConversions,
    ExternalId,
    /// Further aliases. Another product's custom links become links of their own.
    Aliases,
    ForwardPath,
    PathTemplate,
    SkipHealthChecks,
    FallbackWhenBroken,
    Restrictions,
    IsCustom,
}

impl Field {
    const COUNT: usize = Self::IsCustom as usize + 1;
    /// Each of these fields can pause a link, so all of their columns are read.
    const FLAGS: [Self; 5] =
        [Self::Password, Self::Paused, Self::Enabled, Self::Status, Self::Expired];

    /// Returns the field's name in the API.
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
            Self::Fallback => "fallback_url",
            Self::OverrideQuery => "override_query",
            Self::Card
            | Self::CardTitle
            | Self::CardDescription
            | Self::CardImage
            | Self::HasCard => "card",
            Self::Archived => "archived",
            Self::TrackConversions => "track_conversions",
            Self::ExternalId => "external_id",
            Self::Aliases => "aliases",
            Self::ForwardPath => "forward_path",
            Self::PathTemplate => "path_template",
            Self::SkipHealthChecks => "skip_health_checks",
            Self::FallbackWhenBroken => "fallback_when_broken",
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
    /// The field that each column is read as.
    pub fields: Vec<Option<Field>>,
    /// The columns of each field, best first.
    by_field: [Vec<usize>; Field::COUNT],
    pub product: Product,
    /// The columns of features that Hopwell lacks, each with a warning for the links that use it.
    pub losses: Vec<(usize, &'static str)>,
    /// Whether the column of codes holds short links with no scheme.
    pub codes_have_host: bool,
}

impl Columns {
    /// Whether the file is Hopwell's own export, whose values are read literally.
    pub fn is_own_export(&self) -> bool {
        self.product == Product::Hopwell
    }

    /// Whether two links may claim the same code, because the file has several hosts or several
    /// codes in a row.
    pub fn may_have_code_conflicts(&self, profiles: &[Profile]) -> bool {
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
