//! The UTM fields of a form. They are not saved themselves, and only edit the destination.

use hopwell_core::{InvalidValue, Label, Utm};
use hopwell_service::presets::UtmTemplate;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::dashboard) struct UtmFields {
    utm_source: String,
    utm_medium: String,
    utm_campaign: String,
    utm_term: String,
    utm_content: String,
    /// The values as they were last read from the destination, and its page, in JSON. A field that
    /// still has its value changes nothing, so the destination can be edited by hand too.
    pub utm_before: String,
}

impl UtmFields {
    pub fn of(url: &str) -> Self {
        // A browser would drop a line break, and the field would then seem to be edited.
        let utm = Utm(Utm::of(url.trim()).0.map(|value| value.replace(char::is_control, " ")));
        let utm_before = serde_json::json!([utm, Utm::page_of(url)]).to_string();
        Self { utm_before, ..utm.into() }
    }

    pub fn values(&self) -> Utm {
        let Self { utm_source, utm_medium, utm_campaign, utm_term, utm_content, .. } = self;
        Utm([utm_source, utm_medium, utm_campaign, utm_term, utm_content].map(String::clone))
    }

    pub fn as_template(&self, name: &str) -> Result<UtmTemplate, InvalidValue> {
        Ok(UtmTemplate {
            name: Label::name_of("template", name)?,
            utm: Utm::parse(self.values().0)?,
        })
    }

    /// Another page that has no UTM parameters of its own gets all the values.
    pub fn applied_to(&self, url: &str) -> String {
        let (before, page): (Utm, String) =
            serde_json::from_str(&self.utm_before).unwrap_or_default();
        match page != Utm::page_of(url) && Utm::of(url.trim()).is_empty() {
            true => self.values().added_to(url),
            false => self.values().changes_applied(&before, url),
        }
    }

    /// Returns each field's name, label, example and value.
    pub fn rows(&self) -> Vec<(&'static str, &'static str, &'static str, String)> {
        let labels = [
            ("Source", "newsletter"),
            ("Medium", "email"),
            ("Campaign", "spring-sale"),
            ("Term", "shoes"),
            ("Content", "banner"),
        ];
        let rows = Utm::NAMES.into_iter().zip(labels).zip(self.values().0);
        rows.map(|((name, (label, example)), value)| (name, label, example, value)).collect()
    }
}

impl From<Utm> for UtmFields {
    fn from(utm: Utm) -> Self {
        let Utm([utm_source, utm_medium, utm_campaign, utm_term, utm_content]) = utm;
        Self { utm_source, utm_medium, utm_campaign, utm_term, utm_content, ..Self::default() }
    }
}
