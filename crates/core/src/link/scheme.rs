//! The URL schemes that links may have.

use std::str::FromStr;

use crate::InvalidValue;

/// These run code, or read the visitor's files, in a browser or on Windows.
const DANGEROUS: &str = "about afp blob chrome chrome-extension content data file filesystem its jar \
    javascript jscript livescript mhtml mk mocha moz-extension ms-appinstaller ms-cxh-full ms-its \
    ms-msdt ms-officecmd ms-search nfs res resource search search-ms shell smb vbscript view-source \
    wyciwyg";

/// A scheme that an operator may allow, in lower case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scheme(String);

impl Scheme {
    pub fn web() -> Vec<Self> {
        vec![Self("http".into()), Self("https".into())]
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_web(&self) -> bool {
        is_web(&self.0)
    }
}

pub(crate) fn is_web(scheme: &str) -> bool {
    matches!(scheme, "http" | "https")
}

pub(super) fn is_dangerous(scheme: &str) -> bool {
    DANGEROUS.split(' ').any(|known| known == scheme)
}

/// Applies the grammar of RFC 3986.
pub(super) fn is_well_formed(scheme: &str) -> bool {
    scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

impl FromStr for Scheme {
    type Err = InvalidValue;

    fn from_str(typed: &str) -> Result<Self, InvalidValue> {
        let scheme = typed.trim_end_matches([':', '/']).to_ascii_lowercase();
        if !is_well_formed(&scheme) {
            return Err(InvalidValue(format!("{typed:?} is not a scheme, such as mailto")));
        }
        if is_dangerous(&scheme) {
            let cause = "can run code or read files, so it can never be allowed";
            return Err(InvalidValue(format!("the scheme {scheme} {cause}")));
        }
        Ok(Self(scheme))
    }
}
