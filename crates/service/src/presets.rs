//! What a workspace saves for reuse: its UTM templates and its style of QR code.

use std::{collections::HashMap, marker::PhantomData, sync::Arc};

use hopwell_core::{
    InvalidValue, Label, OwnerId, QrStyle, Tags, Utm,
    ports::{Directory, Write},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Error, Result, Wiring,
    accounts::{Accounts, Action, Caller},
    images::check_logo,
};

/// A kind of preset. Its name and the JSON of its values are a stored format.
pub(crate) struct Kind<T> {
    name: &'static str,
    /// How many a workspace can have.
    max: usize,
    value: PhantomData<fn() -> T>,
}

impl<T> Kind<T> {
    pub const fn new(name: &'static str, max: usize) -> Self {
        Self { name, max, value: PhantomData }
    }
}

const QR_STYLE: Kind<QrStyle> = Kind::new("QR style", 1);
const UTM_TEMPLATE: Kind<UtmTemplate> = Kind::new("UTM template", 200);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct UtmTemplate {
    pub name: Label,
    pub utm: Utm,
}

pub struct Presets {
    directory: Arc<dyn Directory>,
    accounts: Arc<Accounts>,
}

impl Presets {
    pub(crate) fn new(wiring: &Wiring, accounts: &Arc<Accounts>) -> Arc<Self> {
        Arc::new(Self { directory: wiring.ports.directory.clone(), accounts: accounts.clone() })
    }

    /// `None` stands for the anonymous links, which have the plain style.
    pub async fn qr_style(&self, caller: &Caller, owner: Option<OwnerId>) -> Result<QrStyle> {
        caller.may(Action::View, owner)?;
        let Some(owner) = owner else { return Ok(QrStyle::default()) };
        let mut style = self.get(&QR_STYLE, owner, "").await?.unwrap_or_default();
        // The logo may have been deleted since.
        if let Some(logo) = style.logo {
            style.logo = self.directory.image(logo).await?.map(|image| image.id);
        }
        Ok(style)
    }

    pub async fn set_qr_style(
        &self,
        caller: &Caller,
        owner: OwnerId,
        style: QrStyle,
    ) -> Result<()> {
        self.may_change(caller, owner).await?.may(Action::Manage, owner)?;
        check_logo(&*self.directory, style.logo).await?;
        self.put(&QR_STYLE, owner, "", &style.checked()?).await
    }

    /// Returns the templates in the order of their names.
    pub async fn utm_templates(&self, caller: &Caller, owner: OwnerId) -> Result<Vec<UtmTemplate>> {
        caller.may(Action::View, owner)?;
        let mut templates = Vec::from_iter(self.all(&UTM_TEMPLATE, owner).await?);
        templates.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(templates.into_iter().map(|(_, template)| template).collect())
    }

    /// Replaces the template of the same name, whatever its letter case.
    pub async fn save_utm_template(
        &self,
        caller: &Caller,
        owner: OwnerId,
        template: &UtmTemplate,
    ) -> Result<()> {
        self.may_change(caller, owner).await?;
        if template.utm.is_empty() {
            return Err(InvalidValue::new("A template needs at least one UTM value.").into());
        }
        self.put(&UTM_TEMPLATE, owner, template.name.as_str(), template).await
    }

    pub async fn delete_utm_template(
        &self,
        caller: &Caller,
        owner: OwnerId,
        name: &str,
    ) -> Result<()> {
        self.may_change(caller, owner).await?;
        let is_removed = self.remove(&UTM_TEMPLATE, owner, name).await?;
        if is_removed { Ok(()) } else { Err(Error::NotFound("template")) }
    }

    /// Checks that the caller is now an editor of a workspace that exists, and returns them as they
    /// are now.
    pub(crate) async fn may_change(&self, caller: &Caller, owner: OwnerId) -> Result<Caller> {
        let (_, caller) = self.accounts.begin_write_as(caller).await?;
        self.accounts.must_take_links(&caller, owner).await.map(|()| caller)
    }

    /// Returns the values by their folded names. One that cannot be read is left out.
    pub(crate) async fn all<T: DeserializeOwned>(
        &self,
        kind: &Kind<T>,
        owner: OwnerId,
    ) -> Result<HashMap<String, T>> {
        let stored = self.directory.presets(owner, kind.name).await?.into_iter();
        Ok(stored
            .filter_map(|(name, json)| Some((name, serde_json::from_str(&json).ok()?)))
            .collect())
    }

    pub(crate) async fn get<T: DeserializeOwned>(
        &self,
        kind: &Kind<T>,
        owner: OwnerId,
        name: &str,
    ) -> Result<Option<T>> {
        let stored = self.directory.preset(owner, kind.name, &key(name)).await?;
        Ok(stored.and_then(|json| serde_json::from_str(&json).ok()))
    }

    pub(crate) async fn put<T: Serialize>(
        &self,
        kind: &Kind<T>,
        owner: OwnerId,
        name: &str,
        value: &T,
    ) -> Result<()> {
        let (&Kind { name: kind, max, .. }, json) = (kind, serde_json::json!(value).to_string());
        match self.directory.put_preset(owner, kind, &key(name), &json, max).await? {
            Write::Applied => Ok(()),
            Write::Conflict => {
                Err(InvalidValue(format!("A workspace can have {max} {kind}s. Delete one first."))
                    .into())
            }
        }
    }

    /// Returns whether there was such a value.
    pub(crate) async fn remove<T>(
        &self,
        kind: &Kind<T>,
        owner: OwnerId,
        name: &str,
    ) -> Result<bool> {
        Ok(self.directory.remove_preset(owner, kind.name, &key(name)).await? == Write::Applied)
    }
}

/// PostgreSQL refuses a NUL in a text, and no valid name has one.
fn key(name: &str) -> String {
    Tags::fold(name).replace('\0', "\u{FFFD}")
}
