//! The UTM fields of a form. They are not saved themselves, and only edit the destination.

use hopwell_core::Utm;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::dashboard) struct UtmFields {
    utm_source: String,
    utm_medium: String,
    utm_campaign: String,
    utm_term: String,
    utm_content: String,
    /// The values as they were last read from the destination, in JSON. A field that still has its
    /// value changes nothing, so the destination can be edited by hand too.
    pub utm_before: String,
}

impl UtmFields {
    pub fn of(url: &str) -> Self {
        // A browser would drop a line break, and the field would then seem to be edited.
        Utm(Utm::of(url.trim()).0.map(|value| value.replace(char::is_control, " "))).into()
    }

    pub fn values(&self) -> Utm {
        let Self { utm_source, utm_medium, utm_campaign, utm_term, utm_content, .. } = self;
        Utm([utm_source, utm_medium, utm_campaign, utm_term, utm_content].map(String::clone))
    }

    pub fn applied_to(&self, url: &str) -> String {
        self.values()
            .changes_applied(&serde_json::from_str(&self.utm_before).unwrap_or_default(), url)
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
        let utm_before = serde_json::to_string(&utm).unwrap_or_default();
        let Utm([utm_source, utm_medium, utm_campaign, utm_term, utm_content]) = utm;
        Self { utm_source, utm_medium, utm_campaign, utm_term, utm_content, utm_before }
    }
}
