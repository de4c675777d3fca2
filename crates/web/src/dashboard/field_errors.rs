//! What is wrong with a form, by field, for the macros in `form.html` to show.

use std::fmt::Display;

use hopwell_core::InvalidValue;
use hopwell_service::Error;

#[derive(Debug, Default)]
pub(crate) struct FieldErrors(Vec<(&'static str, String)>);

impl FieldErrors {
    /// The name for an error that belongs to no one field.
    pub const FORM: &str = "";

    pub fn only(field: &'static str, error: impl Display) -> Self {
        Self(vec![(field, plain(error))])
    }

    /// What gives a form its status when the fields' own errors say the rest.
    pub fn refusal() -> Error {
        InvalidValue::new("A field is wrong.").into()
    }

    /// Gives the value, or notes the error against `field`.
    pub fn check<T>(&mut self, field: &'static str, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.0.push((field, plain(error)))).ok()
    }

    pub fn of(&self, field: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| *name == field).map(|(_, error)| error.as_str())
    }

    /// Returns the first error's field and message.
    pub fn first(&self) -> Option<(&'static str, &str)> {
        self.0.first().map(|(field, error)| (*field, error.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The API's messages put names in backticks.
pub(super) fn plain(error: impl Display) -> String {
    let text = error.to_string();
    // A single one is the character that the message is about.
    if text.matches('`').count().is_multiple_of(2) { text.replace('`', "") } else { text }
}
