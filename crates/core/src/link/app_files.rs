//! The files with which a domain lets phone apps open its links.

use std::sync::Arc;

use serde_json::Value;

use crate::InvalidValue;

/// iOS ignores a larger file.
const MAX_BYTES: usize = 128 * 1_024;
const APPLE_SERVICES: [&str; 4] =
    ["applinks", "webcredentials", "appclips", "activitycontinuation"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AppFile {
    /// For Apple's universal links.
    Apple,
    /// For Android App Links.
    Android,
}

/// JSON, as it is served.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AppFileText(Arc<str>);

impl AppFile {
    /// Returns the file's name under `/.well-known/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Apple => "apple-app-site-association",
            Self::Android => "assetlinks.json",
        }
    }

    /// Checks the file's outline. Blank text gives `None`.
    pub fn parse(self, typed: &str) -> Result<Option<AppFileText>, InvalidValue> {
        let (name, text) = (self.name(), crate::text::trim(typed));
        if text.is_empty() {
            return Ok(None);
        }
        if text.len() > MAX_BYTES {
            return Err(InvalidValue(format!("{name} can take {} KB.", MAX_BYTES / 1_024)));
        }
        let json: Value = serde_json::from_str(text)
            .map_err(|error| InvalidValue(format!("{name} is not JSON: {error}.")))?;
        let is_statement = |it: &Value| {
            (it["relation"].is_array() && it["target"].is_object()) || it["include"].is_string()
        };
        let expected = match self {
            Self::Apple if !APPLE_SERVICES.iter().any(|service| json[service].is_object()) => {
                "an object with \"applinks\", \"webcredentials\" or \"appclips\""
            }
            Self::Android if !json.as_array().is_some_and(|all| all.iter().all(is_statement)) => {
                "a list of statements, each with a \"relation\" and a \"target\""
            }
            _ => return Ok(Some(AppFileText(text.into()))),
        };
        Err(InvalidValue(format!("{name} must be {expected}.")))
    }
}

impl AppFileText {
    pub fn from_stored(text: String) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
