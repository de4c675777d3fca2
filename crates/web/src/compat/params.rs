//! The parameters of a query or a form. A handler takes those that it knows, and the rest are refused.

use std::{convert::Infallible, str::FromStr};

use axum::{extract::FromRequestParts, http::request::Parts};
use hopwell_core::{InvalidValue, time};
use jiff::Timestamp;

use crate::{api::stats::query::with_plus, app::Context};

/// A parameter with an empty value counts as absent.
#[derive(Default)]
pub(super) struct Params(Vec<(String, String)>);

impl FromRequestParts<Context> for Params {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> Result<Self, Infallible> {
        Ok(Self::of_query(parts))
    }
}

impl Params {
    pub fn of_query(request: &Parts) -> Self {
        let mut params = Self::default();
        params.add_encoded(request.uri.query().unwrap_or_default().as_bytes());
        params
    }

    pub fn add_encoded(&mut self, pairs: &[u8]) {
        let pairs: Vec<_> = serde_urlencoded::from_bytes(pairs).unwrap_or_default();
        pairs.into_iter().for_each(|(name, value)| self.add(name, value));
    }

    pub fn add(&mut self, name: String, value: String) {
        if !value.is_empty() {
            self.0.push((name, value));
        }
    }

    /// Returns every value of a list, which PHP writes as `tags[]=a` or `tags[0]=a`.
    pub fn all(&mut self, name: &str) -> Vec<String> {
        let is_wanted = |pair: &mut (String, String)| pair.0.split('[').next() == Some(name);
        self.0.extract_if(.., is_wanted).map(|(_, value)| value).collect()
    }

    /// The last value wins, as in PHP.
    pub fn text(&mut self, name: &str) -> Option<String> {
        self.all(name).pop()
    }

    pub fn number<T: FromStr>(&mut self, name: &str) -> Result<Option<T>, InvalidValue> {
        let parsed = self.text(name).map(|text| text.trim().parse()).transpose();
        parsed.map_err(|_| InvalidValue(format!("`{name}` must be a whole number in its range.")))
    }

    pub fn time(&mut self, name: &str) -> Result<Option<Timestamp>, InvalidValue> {
        self.text(name).map(|text| timestamp(name, &with_plus(&text))).transpose()
    }

    /// Returns the value that stands beside the chosen word.
    pub fn choice<T: Copy>(
        &mut self,
        name: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, InvalidValue> {
        let Some(text) = self.text(name) else { return Ok(None) };
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&text));
        chosen.map(|&(_, value)| Some(value)).ok_or_else(|| {
            let words = Vec::from_iter(choices.iter().map(|(word, _)| *word));
            InvalidValue(format!("`{name}` must be one of {}.", words.join(", ")))
        })
    }

    pub fn flag(&mut self, name: &str) -> Result<bool, InvalidValue> {
        let choices = [("true", true), ("false", false), ("1", true), ("0", false)];
        self.choice(name, &choices).map(Option::unwrap_or_default)
    }

    pub fn refuse_rest(&self) -> Result<(), InvalidValue> {
        let refusal = |name| InvalidValue(format!("Hopwell cannot honour `{name:.60}` here."));
        self.0.first().map_or(Ok(()), |(name, _)| Err(refusal(name)))
    }
}

pub(super) fn timestamp(name: &str, text: &str) -> Result<Timestamp, InvalidValue> {
    time::parse(text).map_err(|cause| InvalidValue(format!("Cannot read `{name}`: {cause}.")))
}
