//! The chips of the builder. Each stands for a group of fields, and shows their values in brief.

use jiff::civil::Date;
use serde::Serialize;

use crate::dashboard::{
    FieldErrors, Frame, format,
    link_form::{LinkFields, REDIRECTS},
};

#[derive(Serialize)]
pub(in crate::dashboard) struct Chip {
    pub name: &'static str,
    pub label: &'static str,
    /// Empty while its fields have their defaults.
    pub value: String,
    /// The names under which its fields' errors and notices come.
    #[serde(skip)]
    fields: &'static [&'static str],
}

#[derive(Serialize)]
pub(in crate::dashboard) struct Chips(pub Vec<Chip>);

impl Chips {
    /// `default_expiry` is the day on which a new link expires unless it is given another.
    pub fn of(typed: &LinkFields, has_password: bool, default_expiry: Option<&str>) -> Self {
        let when = |is_set: bool, text: &str| if is_set { text.to_owned() } else { String::new() };
        let count = |rows: usize, noun| when(rows > 0, &format::counted(rows as u64, noun));
        let expiry = match default_expiry {
            Some(day) if typed.expires_at.is_empty() => format!("until {day}"),
            _ => moment("until", &typed.expires_at, &typed.expires_at_time),
        };
        let password = match (has_password, !typed.link_password.is_empty()) {
            (true, true) => "new",
            (true, false) if !typed.remove_password.is_empty() => "to be removed",
            (false, false) => "",
            _ => "on",
        };
        let has_image = !typed.card_image_url.trim().is_empty();
        let card =
            [typed.card_title.trim(), typed.card_description.trim(), &when(has_image, "image")]
                .map(str::to_owned);
        let status = REDIRECTS[1..].iter().find(|(status, _)| *status == typed.redirect_status);
        let query = match (!typed.forward_query.is_empty(), !typed.override_query.is_empty()) {
            (true, true) => "query overrides",
            (true, false) => "query passed on",
            (false, true) => "query not passed on",
            (false, false) => "",
        };
        let path = match typed.path_template.trim() {
            "" => when(!typed.forward_path.is_empty(), "path passed on"),
            template => format::without_scheme(template).to_owned(),
        };
        let health = match () {
            () if !typed.skip_health_checks.is_empty() => "off",
            () if !typed.fallback_when_broken.is_empty() => "fallback while broken",
            () => "",
        };
        let chip = |name, label, fields, value: String| Chip { name, label, value, fields };
        Self(vec![
            chip("utm", "UTM", &[], joined(typed.utm.values().0, " / ")),
            chip("title", "Title", &["title"], typed.title.trim().to_owned()),
            chip(
                "card",
                "Social card",
                &["card"],
                card.into_iter().find(|it| !it.is_empty()).unwrap_or_default(),
            ),
            chip(
                "schedule",
                "Expiry",
                &["starts_at", "expires_at"],
                joined([moment("from", &typed.starts_at, &typed.starts_at_time), expiry], " "),
            ),
            chip("limit", "Click limit", &["max_clicks"], typed.max_clicks.trim().to_owned()),
            chip(
                "fallback",
                "Fallback",
                &["fallback_url"],
                format::without_scheme(typed.fallback_url.trim()).to_owned(),
            ),
            chip("password", "Password", &["link_password"], password.to_owned()),
            chip("rules", "Targeting", &["rules"], count(typed.rows.rules.len(), "rule")),
            chip("split", "A/B test", &["split"], count(typed.rows.split.len(), "variant")),
            chip(
                "conversions",
                "Conversions",
                &[],
                when(!typed.track_conversions.is_empty(), "on"),
            ),
            chip("path", "Go-link", &["path_template"], path),
            chip("health", "Health checks", &["fallback_when_broken"], health.to_owned()),
            chip(
                "redirect",
                "Redirect",
                &["redirect_status", "override_query"],
                joined([status.map_or("", |it| it.0), query], ", "),
            ),
            chip(
                "status",
                "Status",
                &[],
                joined(
                    [
                        when(!typed.paused.is_empty(), "paused"),
                        when(!typed.archived.is_empty(), "archived"),
                    ],
                    ", ",
                ),
            ),
        ])
    }
}

impl Chip {
    /// A chip that would do nothing on this server or for a new link is left out.
    pub fn is_offered(&self, frame: &Frame, is_saved: &bool) -> bool {
        match self.name {
            "status" => *is_saved,
            "health" => frame.fetches_destinations || !self.value.is_empty(),
            _ => true,
        }
    }

    pub fn has_error(&self, errors: &FieldErrors) -> bool {
        self.fields.iter().any(|field| errors.of(field).is_some())
    }

    /// Only one panel can be open, and it must be the one whose field gets the focus.
    pub fn has_first_error(&self, errors: &FieldErrors) -> bool {
        errors.first().is_some_and(|(field, _)| self.fields.contains(&field))
    }
}

fn joined(parts: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> String {
    let parts = parts.into_iter().map(|part| part.as_ref().trim().to_owned());
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join(separator)
}

fn moment(preposition: &str, day: &str, time: &str) -> String {
    if day.is_empty() {
        return String::new();
    }
    let day =
        day.parse::<Date>().map_or(day.to_owned(), |day| day.strftime("%-d %b %Y").to_string());
    joined([preposition, &joined([&*day, time], ", ")], " ")
}
