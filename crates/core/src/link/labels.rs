//! Titles, tags, names and reasons: the free text that users enter.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::{InvalidValue, text};

/// Trimmed text of bounded length.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label(String);

impl Label {
    /// Parses a link's title. Blank text gives `None`.
    pub fn title(typed: &str) -> Result<Option<Self>, InvalidValue> {
        Self::parse("A title", 1_000, typed)
    }

    pub fn key_name(typed: &str) -> Result<Self, InvalidValue> {
        Self::parse("A key's name", 200, typed)?
            .ok_or_else(|| InvalidValue::new("A key needs a name that says what it is for."))
    }

    /// The name goes into menus, so it is kept to one line.
    pub fn workspace_name(typed: &str) -> Result<Self, InvalidValue> {
        let Self(name) = Self::name_of("workspace", typed)?;
        // The switcher and `--owner` give these a meaning of their own.
        if ["personal", "whole server", "all", "anonymous"].contains(&&*name.to_lowercase()) {
            return Err(InvalidValue(format!("“{name}” is reserved. Choose another name.")));
        }
        Ok(Self(name))
    }

    pub fn external_id(typed: &str) -> Result<Self, InvalidValue> {
        Self::parse("An external id", 200, typed)?
            .ok_or_else(|| InvalidValue::new("An external id cannot be empty."))
    }

    /// Parses the name of a thing that must have one, such as a campaign.
    pub fn name_of(thing: &str, typed: &str) -> Result<Self, InvalidValue> {
        Self::one_line(&format!("A {thing}'s name"), 100, typed)?
            .ok_or_else(|| InvalidValue(format!("A {thing} needs a name.")))
    }

    /// Joins the words with single spaces. Blank text gives `None`.
    pub fn one_line(
        what: &str,
        max_chars: usize,
        typed: &str,
    ) -> Result<Option<Self>, InvalidValue> {
        Self::parse(what, max_chars, &Vec::from_iter(typed.split_whitespace()).join(" "))
    }

    /// Parses the reason for an abuse report or a block. Blank text gives `None`.
    pub fn reason(typed: &str) -> Result<Option<Self>, InvalidValue> {
        // A browser counts a line break once, and then sends it as two characters.
        Self::parse("A reason", 2_000, &typed.replace("\r\n", "\n"))
    }

    fn parse(what: &str, max_chars: usize, typed: &str) -> Result<Option<Self>, InvalidValue> {
        let label = text::trim(typed);
        if label.chars().count() > max_chars {
            return Err(InvalidValue(format!("{what} can have at most {max_chars} characters.")));
        }
        if let Some(control) = label.chars().find(|c| c.is_control() && !c.is_whitespace()) {
            return Err(InvalidValue(format!("{what} cannot contain {control:?}.")));
        }
        Ok((!label.is_empty()).then(|| Self(label.to_owned())))
    }

    pub fn from_stored(label: String) -> Self {
        Self(label)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

/// A link's tags, in the order given. Two that differ by letter case alone are one tag.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tags(Vec<String>);

impl Tags {
    const MAX_COUNT: usize = 50;

    pub fn parse(typed: &[impl AsRef<str>]) -> Result<Self, InvalidValue> {
        if typed.len() > Self::MAX_COUNT {
            return Err(InvalidValue(format!("A link can have at most {} tags.", Self::MAX_COUNT)));
        }
        let mut tags = Self::default();
        for tag in typed {
            if let Some(Label(tag)) = Label::parse("A tag", 100, tag.as_ref())?
                && !tags.contains_folded(&text::fold(&tag))
            {
                tags.0.push(tag);
            }
        }
        Ok(tags)
    }

    pub fn from_stored(tags: Vec<String>) -> Self {
        Self(tags)
    }

    pub fn as_slice(&self) -> &[String] {
        &self.0
    }

    /// Returns the case-folded tags, which filters compare and stores index.
    pub fn folded(&self) -> impl Iterator<Item = CompactString> {
        self.0.iter().map(|tag| text::fold(tag))
    }

    /// Trims and case-folds one typed tag, for comparison in a filter.
    pub fn fold(typed: &str) -> CompactString {
        text::fold(text::trim(typed))
    }

    /// Returns this link's spelling of the tag with the given folded form.
    pub fn spelling_of(&self, folded: &str) -> Option<&str> {
        self.0.iter().map(String::as_str).find(|tag| text::fold(tag) == folded)
    }

    pub fn with(&self, more: &[String]) -> Result<Self, InvalidValue> {
        let new = more.iter().filter(|tag| !self.contains_folded(&Self::fold(tag)));
        Self::parse(&self.0.iter().chain(new).collect::<Vec<_>>())
    }

    pub fn without(&self, unwanted: &[String]) -> Self {
        let unwanted = Self(unwanted.iter().map(|tag| text::trim(tag).to_owned()).collect());
        let kept = self.0.iter().filter(|tag| !unwanted.contains_folded(&text::fold(tag)));
        Self(kept.cloned().collect())
    }

    /// Replaces a tag where it stands. If the link has `new` already, the two become one.
    pub fn renamed(&self, old: &str, new: &str) -> Result<Self, InvalidValue> {
        let old = Self::fold(old);
        let tags = self.0.iter().map(|tag| if text::fold(tag) == old { new } else { tag });
        Self::parse(&Vec::from_iter(tags))
    }

    pub(crate) fn contains_folded(&self, wanted: &str) -> bool {
        self.spelling_of(wanted).is_some()
    }
}

/// A tag, as the newest link with it spells it, and how many links have it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TagUse {
    pub name: String,
    pub links: usize,
}
