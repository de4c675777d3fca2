//! UTM parameters. They are stored only in the destination itself, which this module reads and edits.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::form_urlencoded;

use super::campaign::{Address, name_of};
use crate::{InvalidValue, Label, text};

/// Braces stay as they are, because advertising networks replace macros such as `{{ad.name}}`.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'{').remove(b'}');
const MAX_VALUE_CHARS: usize = 500;

/// A value for each of [`Utm::NAMES`]. An empty value means that the parameter is absent.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Utm(pub [String; 5]);

impl Utm {
    pub const NAMES: [&str; 5] =
        ["utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"];

    pub fn parse(typed: [impl AsRef<str>; 5]) -> Result<Self, InvalidValue> {
        let mut utm = Self::default();
        for (value, typed) in utm.0.iter_mut().zip(typed) {
            let label = Label::one_line("A UTM value", MAX_VALUE_CHARS, typed.as_ref())?;
            *value = label.map(Label::into_string).unwrap_or_default();
        }
        Ok(utm)
    }

    /// Reads the parameters of an address. If one is repeated, the first counts.
    pub fn of(url: &str) -> Self {
        let pairs = Address::split(url).pairs;
        Self(Self::NAMES.map(|name| {
            let pair = pairs.iter().find(|pair| name_of(pair) == name);
            let value = pair.and_then(|pair| form_urlencoded::parse(pair.as_bytes()).next());
            value.unwrap_or_default().1.into_owned()
        }))
    }

    pub fn source(&self) -> &str {
        &self.0[0]
    }

    pub fn medium(&self) -> &str {
        &self.0[1]
    }

    pub fn campaign(&self) -> &str {
        &self.0[2]
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(String::is_empty)
    }

    /// Sets the parameters that have a value, and leaves the rest of the address byte for byte.
    pub fn added_to(&self, url: &str) -> String {
        self.changes_applied(&Self::default(), url)
    }

    /// Sets or removes each parameter whose value differs from that in `before`, and leaves the rest
    /// of the address byte for byte.
    pub fn changes_applied(&self, before: &Self, url: &str) -> String {
        let (mut address, current) = (Address::split(text::trim(url)), Self::of(text::trim(url)));
        for (index, name) in Self::NAMES.into_iter().enumerate() {
            let value = text::trim(&self.0[index]);
            if [before, &current].iter().any(|utm| text::trim(&utm.0[index]) == value) {
                continue;
            }
            let place = address.pairs.iter().position(|pair| name_of(pair) == name);
            address.pairs.retain(|pair| name_of(pair) != name);
            let pair = format!("{name}={}", utf8_percent_encode(value, ESCAPED));
            match place {
                _ if value.is_empty() => {}
                Some(place) => address.pairs.insert(place, pair.into()),
                None => address.append(pair),
            }
        }
        address.joined()
    }

    /// Returns an address without its query and fragment, which tells one page from another.
    pub fn page_of(url: &str) -> &str {
        text::trim(url).split(['?', '#']).next().unwrap_or_default()
    }

    /// Makes a further destination of a link follow a change from `before` to these values. Its own
    /// values stay. It gets those that it lacks only if it `is_new`, since they may have been removed.
    pub fn followed_by(&self, before: &Self, url: &str, is_new: bool) -> String {
        let own = Self::of(text::trim(url));
        let values = std::array::from_fn(|index| match &own.0[index] {
            value if *value == before.0[index] || (is_new && value.is_empty()) => {
                self.0[index].clone()
            }
            value => value.clone(),
        });
        Self(values).changes_applied(&own, url)
    }

    /// Spells a name as a UTM value or an alias, such as `spring-sale` for "Spring Sale!". Analytics
    /// tools tell letter cases apart, so it is in lower case.
    pub fn slug(name: &str) -> String {
        let name = name.to_lowercase().replace(['\'', '’'], "");
        let is_separator = |c: char| c.is_whitespace() || (c.is_ascii_punctuation() && c != '_');
        Vec::from_iter(name.split(is_separator).filter(|word| !word.is_empty())).join("-")
    }
}

#[cfg(test)]
mod tests;
