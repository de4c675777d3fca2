//! What a row says of how its link behaves.

use hopwell_core::{
    Campaign, Destination, InvalidValue, Label, LinkSettings, PasswordHash, RedirectStatus, Tags,
    campaign::{ClickLimit, Rules, Split},
};
use serde::de::DeserializeOwned;

use super::Fields;
use crate::{
    columns::Field,
    value::{self, count, date::Tense, list},
};

const MOST_TITLE_CHARS: usize = 1_000;

impl Fields<'_> {
    pub(super) fn settings(&self) -> Result<LinkSettings, InvalidValue> {
        let destination = match self.get(Field::Destination) {
            Some(cell) => cell.read(Destination::parse)?,
            None => return Err(InvalidValue::new("The destination is empty.")),
        };
        let tags = self.text(Field::Tags).filter(|cell| cell.text != "[]");
        let tags = tags.map(|cell| cell.read(|text| Tags::parse(&list::parse(text)?)));
        let expires_at = self.time(Field::ExpiresAt, Tense::Future)?;
        // A link that had expired must not come back because the file leaves out when.
        let has_ended = expires_at.is_none()
            && (self.is_set(Field::Expired)
                || self.all(Field::Status).any(|cell| cell.text.eq_ignore_ascii_case("expired")));
        Ok(LinkSettings {
            destination,
            title: self.text(Field::Title).and_then(|cell| title(cell.text)),
            tags: tags.transpose()?.unwrap_or_default(),
            expires_at,
            paused: has_ended || self.is_paused(),
            redirect_status: self.if_ours(Field::RedirectStatus, redirect_status)?,
            campaign: Campaign {
                starts_at: self.time(Field::StartsAt, Tense::Future)?,
                forward_query: self.is_set(Field::ForwardQuery),
                max_clicks: self.max_clicks()?,
                // A password cannot be carried over, and without one the link would be open to all.
                password: self.is_set(Field::Password).then(PasswordHash::lost),
                rules: self.if_ours(Field::Rules, |text| Rules::parse(json(text)?))?,
                split: self.if_ours(Field::Split, |text| Split::parse(json(text)?))?,
            },
        })
    }

    fn is_paused(&self) -> bool {
        let is_stopped = || self.all(Field::Status).any(|cell| value::is_stopped(cell.text));
        self.is_set(Field::Paused)
            || self.is_set(Field::Password)
            || self.all(Field::Enabled).any(|cell| value::flag(cell.text) == Some(false))
            || (is_stopped() && self.withholding_status().is_none())
    }

    fn max_clicks(&self) -> Result<Option<ClickLimit>, InvalidValue> {
        let is_limit = |text: &str| text != "-1" && !text.eq_ignore_ascii_case("unlimited");
        let Some(cell) = self.value(Field::MaxClicks).filter(|cell| is_limit(cell.text)) else {
            return Ok(None);
        };
        cell.read(|text| match count::parse(text)? {
            0 => Ok(None),
            clicks => ClickLimit::try_from(clicks).map(Some),
        })
    }

    /// Reads a field in our own shape. Another product may use its name for something else, so a
    /// fault fails the row only in our own export.
    pub(super) fn if_ours<T: Default>(
        &self,
        field: Field,
        parse: impl FnOnce(&str) -> Result<T, InvalidValue>,
    ) -> Result<T, InvalidValue> {
        match self.value(field).filter(|cell| cell.text != "[]").map(|cell| cell.read(parse)) {
            Some(read) if read.is_ok() || self.columns.is_ours => read,
            _ => Ok(T::default()),
        }
    }
}

/// Titles are often scraped from pages, and a bad one should not cost the link.
fn title(text: &str) -> Option<Label> {
    let tidied = || {
        let visible = text.chars().filter(|c| !c.is_control() || c.is_whitespace());
        Label::title(&visible.take(MOST_TITLE_CHARS).collect::<String>())
    };
    Label::title(text).or_else(|_| tidied()).ok()?
}

fn redirect_status(text: &str) -> Result<RedirectStatus, InvalidValue> {
    u16::try_from(count::parse(text)?).unwrap_or(0).try_into()
}

pub(super) fn json<T: DeserializeOwned>(text: &str) -> Result<T, InvalidValue> {
    serde_json::from_str(text)
        .map_err(|fault| InvalidValue(format!("It is not in the API's shape: {fault}.")))
}
