//! Checks the country and language codes in rules.
//!
//! Stored links may contain unknown codes, so parsing a rule does not run this check.

use isocountry::CountryCode;
use language_tags::LanguageTag;

use super::Rules;

/// ISO 3166 has no code for Kosovo, and GeoIP databases use this one.
const KOSOVO: &str = "XK";

/// A country or a language in a rule that no visitor can have.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnknownCode<'a> {
    /// The rule's number, counted from 1.
    pub rule: usize,
    pub code: &'a str,
    pub is_country: bool,
}

impl Rules {
    pub fn unknown_codes(&self) -> impl Iterator<Item = UnknownCode<'_>> {
        self.as_slice().iter().zip(1..).flat_map(|(conditions, rule)| {
            let countries = conditions.country.iter().filter(|code| !is_country(code));
            let languages = conditions.language.iter().filter(|code| !is_language(code));
            let unknown = |is_country| move |code| UnknownCode { rule, code, is_country };
            let countries = countries.map(String::as_str).map(unknown(true));
            countries.chain(languages.map(String::as_str).map(unknown(false)))
        })
    }
}

impl UnknownCode<'_> {
    pub fn message(&self) -> String {
        let Self { rule, code, is_country } = self;
        match is_country {
            true => {
                format!("Rule {rule}: No country has the code {code}. Use one such as DE or GB.")
            }
            false => format!(
                "Rule {rule}: No browser sends the language {code}. Use a code such as de or pt-BR."
            ),
        }
    }
}

/// Returns every code that a rule's country can have.
pub fn country_codes() -> impl Iterator<Item = &'static str> {
    CountryCode::iter().map(CountryCode::alpha2).chain([KOSOVO])
}

fn is_country(code: &str) -> bool {
    code == KOSOVO || CountryCode::for_alpha2(code).is_ok()
}

/// Browsers use IANA's registry, which has only the shortest code of each language.
fn is_language(code: &str) -> bool {
    LanguageTag::parse(code).is_ok_and(|tag| tag.is_valid())
}
