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
        Self(vec![(field, error.to_string())])
    }

    /// What gives a form its status when the fields' own errors say the rest.
    pub fn refusal() -> Error {
        InvalidValue::new("A field is wrong.").into()
    }

    /// Gives the value, or notes the error against `field`.
    pub fn check<T>(&mut self, field: &'static str, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.0.push((field, error.to_string()))).ok()
    }

    pub fn of(&self, field: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| *name == field).map(|(_, error)| error.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
