//! Detects destinations that are disguised as other sites.

use percent_encoding::percent_decode_str;
use unicode_security::{GeneralSecurityProfile, MixedScript, mixed_script::AugmentedScriptSet};
use url::Url;

use crate::{Destination, Disguise, link::scheme};

/// Letters of the scripts that are passed off as Latin: Cyrillic, Greek, Armenian and Cherokee.
const NEAR_LATIN: [char; 4] = ['ж', 'λ', 'ա', 'Ꭰ'];

/// A destination's host, as a visitor should see it.
pub struct ShownHost {
    /// For an app's address, its scheme.
    pub ascii: String,
    /// The decoded host, if it contains punycode.
    pub unicode: Option<String>,
}

impl ShownHost {
    pub fn of(destination: &str) -> Self {
        let url = Url::parse(destination).ok();
        let shown = |url: Url| match url.host_str() {
            Some(host) if scheme::is_web(url.scheme()) => host.to_owned(),
            _ => format!("{}:", url.scheme()),
        };
        let ascii = url.map(shown).unwrap_or_default();
        let unicode = ascii.contains("xn--").then(|| idna::domain_to_unicode(&ascii).0);
        Self { unicode: unicode.filter(|unicode| *unicode != ascii), ascii }
    }
}

impl Disguise {
    pub fn of(destination: &Destination) -> Option<Self> {
        let text = destination.as_str();
        let authority = text.split('/').nth(2).filter(|_| destination.is_web())?;
        if authority.rsplit_once('@').is_some_and(|(user, _)| looks_like_a_host(user)) {
            return Some(Self::UserInfo);
        }
        let host = authority.contains("xn--").then(|| ShownHost::of(text).unicode)??;
        // Under a top-level domain in another script, nobody expects Latin.
        let ends_in_latin = host.trim_end_matches('.').rsplit('.').next()?.is_ascii();
        let misleads = |label| mixes_scripts(label) || (ends_in_latin && passes_for_ascii(label));
        host.split('.').any(misleads).then_some(Self::LookAlike)
    }
}

/// Whether user info has a dot, in any spelling that a browser or a reader would take for one.
fn looks_like_a_host(user_info: &str) -> bool {
    let decoded = percent_decode_str(user_info).decode_utf8_lossy();
    // Unicode's table of look-alikes lacks the dots that browsers take for one in a host.
    decoded.chars().chain(unicode_security::skeleton(&decoded)).any(|c| ".。．｡﹒·".contains(c))
}

/// Words of two scripts may stand side by side, with a hyphen between them.
fn mixes_scripts(label: &str) -> bool {
    let is_near_latin = |letter| NEAR_LATIN.iter().any(|&sample| is_in_script_of(sample, letter));
    label.split('-').any(|word| !word.is_single_script() && word.chars().any(is_near_latin))
}

/// Whether a label imitates ASCII. Letters of real Latin alphabets, such as `æ` and `ı`, do not
/// count.
fn passes_for_ascii(label: &str) -> bool {
    let is_strange =
        |c: char| c.is_alphabetic() && !(is_in_script_of('a', c) && c.identifier_allowed());
    label.chars().any(is_strange) && unicode_security::skeleton(label).all(|c| c.is_ascii())
}

fn is_in_script_of(sample: char, letter: char) -> bool {
    AugmentedScriptSet::for_char(sample) == AugmentedScriptSet::for_char(letter)
}

#[cfg(test)]
mod tests;
