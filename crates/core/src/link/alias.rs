//! Codes that people choose.

use icu_properties::{
    CodePointMapData, CodePointSetData,
    props::{
        DefaultIgnorableCodePoint, EmojiComponent, ExtendedPictographic, GeneralCategory,
        GeneralCategoryGroup,
    },
};

use crate::{Code, text};

const JOINERS: [char; 2] = ['\u{200C}', '\u{200D}'];

/// A code that a person may choose. It answers in any letter case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Alias(Code);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InvalidAlias {
    #[error("An alias has 1 to {} characters; this one has {}.", Code::MAX_CHARS, .0)]
    Length(usize),
    #[error(
        "An alias cannot contain {:?}. Use letters, digits, emoji, - _ . ~ & and / between segments.",
        .0.to_string()
    )]
    Character(char),
    #[error("An alias cannot start or end with /, or have an empty segment or one of dots alone.")]
    Segment,
    #[error("An alias cannot end with a dot, because chat programs would cut it off.")]
    TrailingDot,
    #[error("Paths that start with /{0} belong to the server. Choose another alias.")]
    Reserved(&'static str),
}

impl Alias {
    pub fn parse(typed: &str) -> Result<Self, InvalidAlias> {
        let alias = text::nfc(typed);
        let length = alias.chars().count();
        if !(1..=Code::MAX_CHARS).contains(&length) {
            return Err(InvalidAlias::Length(length));
        }
        let mut previous = '/';
        for character in alias.chars() {
            if !may_follow(previous, character) {
                return Err(InvalidAlias::Character(character));
            }
            previous = character;
        }
        if alias.split('/').any(|segment| segment.chars().all(|c| c == '.')) {
            return Err(InvalidAlias::Segment);
        }
        if alias.ends_with('.') {
            return Err(InvalidAlias::TrailingDot);
        }
        let code = Code::from_stored(&alias);
        match code.reserved_segment() {
            Some(word) => Err(InvalidAlias::Reserved(word)),
            None => Ok(Self(code)),
        }
    }

    pub fn code(&self) -> &Code {
        &self.0
    }
}

pub(crate) fn has_hidden_character(code: &str) -> bool {
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    std::iter::once('/').chain(code.chars()).zip(code.chars()).any(|(previous, character)| {
        character.is_control()
            || (!character.is_ascii()
                && (character.is_whitespace() || ignorable.contains(character))
                && !may_follow(previous, character))
    })
}

/// Invisible characters are allowed only where a script or an emoji needs them, since elsewhere
/// they would make one alias look like another.
fn may_follow(previous: char, character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric() || "-_.~&/".contains(character);
    }
    if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character) {
        let is_keycap = previous.is_ascii_digit() && character == text::EMOJI_PRESENTATION;
        let binds = JOINERS.contains(&character) || is_emoji_component(character);
        return is_keycap || (binds && !previous.is_ascii());
    }
    let category = CodePointMapData::<GeneralCategory>::new().get(character);
    if GeneralCategoryGroup::Mark.contains(category) {
        return previous.is_alphanumeric() || !previous.is_ascii();
    }
    GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).contains(category)
        || CodePointSetData::new::<ExtendedPictographic>().contains(character)
        || is_emoji_component(character)
}

fn is_emoji_component(character: char) -> bool {
    CodePointSetData::new::<EmojiComponent>().contains(character)
}

#[cfg(test)]
mod tests;
