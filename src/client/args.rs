//! The client commands' arguments, and the requests that they stand for.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;
use hopwell_core::time;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{api::Api, branding::CardArgs, controls::Controls, names, utm::UtmArgs};
use crate::settings::positive_duration;

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The server's address, with its path if it has one
    #[arg(long, env = "HOPWELL_SERVER", default_value = "http://127.0.0.1:8080")]
    #[arg(value_name = "URL", hide_env_values = true, global = true)]
    pub server: String,
    /// An API key
    #[arg(long, env = "HOPWELL_KEY", hide_env_values = true, global = true)]
    pub key: Option<String>,
    /// Work on this one of the server's domains
    #[arg(long, value_name = "HOST")]
    pub domain: Option<String>,
    /// Print the API's JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Args)]
pub struct InWorkspace {
    /// The workspace, by name or id
    #[arg(long, value_name = "WORKSPACE", global = true)]
    owner: Option<String>,
}

impl InWorkspace {
    pub async fn id(&self, api: &Api) -> Result<Option<String>> {
        names::owner(api, self.owner.as_deref()).await
    }

    /// Returns `path` with the workspace in its query.
    pub async fn at(&self, api: &Api, path: &str) -> Result<String> {
        Ok(in_workspace(path, self.id(api).await?.as_deref()))
    }
}

pub fn in_workspace(path: &str, owner: Option<&str>) -> String {
    format!("{path}?owner={}", owner.unwrap_or_default())
}

/// Turns an empty value into `null`, which removes a setting.
pub fn unless_empty(text: &str) -> Value {
    (!text.is_empty()).then_some(text).into()
}

/// Returns the fields whose flags were given.
pub fn given<const N: usize>(flags: [(&str, &Option<String>); N]) -> Map<String, Value> {
    flags
        .into_iter()
        .filter_map(|(name, text)| Some((name.into(), unless_empty(text.as_ref()?))))
        .collect()
}

#[derive(Args)]
pub struct OneLink {
    /// A short code, an alias, or the whole short link
    pub code: String,
    #[command(flatten)]
    pub connection: Connection,
}

/// The fields that both `shorten` and `edit` can set.
#[derive(Args)]
pub struct Fields {
    /// An RFC 3339 time, a duration from now such as 30d, or never
    #[arg(long, value_name = "WHEN")]
    expires: Option<String>,
    /// A title; an empty one removes it
    #[arg(long)]
    title: Option<String>,
    /// A tag; repeat it for more. Together they replace the link's tags
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// 301, 302, 307 or 308
    #[arg(long, value_name = "STATUS")]
    redirect_status: Option<u16>,
    /// The workspace that the link is made in, or moves to, by name or id
    #[arg(long, value_name = "WORKSPACE")]
    owner: Option<String>,
    #[command(flatten)]
    controls: Controls,
    #[command(flatten)]
    card: CardArgs,
    #[command(flatten)]
    pub utm: UtmArgs,
}

impl Fields {
    pub async fn body(
        &self,
        api: &Api,
        link: Option<&Value>,
        url: Option<&str>,
        own: &[(&str, Option<Value>)],
    ) -> Result<Value> {
        let new_owner = names::owner(api, self.owner.as_deref()).await?;
        let owner = new_owner.as_deref().or(link.and_then(|link| link["owner_id"].as_str()));
        let long_url = match url.or(link.and_then(|link| link["long_url"].as_str())) {
            Some(url) if self.utm.is_given() => Some(self.utm.setter(api, owner).await?(url)),
            _ => url.map(str::to_owned),
        };
        let shared = [
            ("long_url", long_url.map(Value::from)),
            ("card", self.card.value(api, owner).await?),
            ("owner_id", new_owner.map(Value::from)),
            ("expires_at", self.expires.as_deref().map(|t| moment("--expires", t)).transpose()?),
            ("title", self.title.as_deref().map(Value::from)),
            ("tags", (!self.tags.is_empty()).then(|| json!(self.tags))),
            ("redirect_status", self.redirect_status.map(Value::from)),
        ];
        let all = own.iter().cloned().chain(shared).chain(self.controls.fields()?);
        let given = all.filter_map(|(name, value)| Some((name.to_owned(), value?)));
        Ok(Map::from_iter(given).into())
    }
}

pub fn moment(flag: &str, text: &str) -> Result<Value> {
    if ["never", "none"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Ok(Value::Null);
    }
    let in_future = |duration| time::after(Timestamp::now(), duration);
    let moment = positive_duration(text).map(in_future).or_else(|_| time::parse(text));
    let moment = moment.map_err(|cause| {
        anyhow::anyhow!("cannot read {flag} {text:?}: {cause}; a duration such as 30d will do too")
    })?;
    Ok(json!(moment))
}

/// Turns a duration into the time that long ago. Other text is left for the server to parse.
pub fn past_moment(text: &str) -> String {
    let ago = |duration| time::before(Timestamp::now(), duration).to_string();
    positive_duration(text).map_or_else(|_| text.to_owned(), ago)
}

#[derive(Args)]
pub struct Edit {
    /// A new destination
    #[arg(long)]
    url: Option<String>,
    /// Make the link answer 404 until it is resumed
    #[arg(long, conflicts_with = "resume")]
    pause: bool,
    /// Undo --pause
    #[arg(long)]
    resume: bool,
    /// Hide the link from the dashboard's list; it keeps working
    #[arg(long, conflicts_with = "unarchive")]
    archive: bool,
    /// Undo --archive
    #[arg(long)]
    unarchive: bool,
    /// Add a tag, and keep the link's others; repeat it for more
    #[arg(long, value_name = "TAG")]
    add_tag: Vec<String>,
    /// Take a tag off; repeat it for more
    #[arg(long, value_name = "TAG")]
    remove_tag: Vec<String>,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    pub link: OneLink,
}

impl Edit {
    pub async fn body(&self, api: &Api) -> Result<Value> {
        let paused = (self.pause || self.resume).then_some(json!(self.pause));
        let archived = (self.archive || self.unarchive).then_some(json!(self.archive));
        let link = match self.fields.utm.is_given() || self.fields.card.has_image() {
            true => Some(api.get(&api.link_path(&self.link.code, "").await?, &[]).await?),
            false => None,
        };
        let [added, removed] =
            [&self.add_tag, &self.remove_tag].map(|tags| (!tags.is_empty()).then(|| json!(tags)));
        let own = [
            ("paused", paused),
            ("archived", archived),
            ("add_tags", added),
            ("remove_tags", removed),
        ];
        self.fields.body(api, link.as_ref(), self.url.as_deref(), &own).await
    }
}

#[derive(Args)]
pub struct LinkFilters {
    /// Words that must all be in the code, the destination, the title or the tags
    #[arg(long, short = 'q', value_name = "WORDS")]
    search: Option<String>,
    /// Only links with this tag
    #[arg(long)]
    tag: Option<String>,
    /// active, scheduled, paused, needs_password, expired, used_up, quarantined, blocked or in_bin
    #[arg(long)]
    status: Option<String>,
}

impl LinkFilters {
    pub fn query(&self) -> [(&'static str, Option<String>); 3] {
        [("q", &self.search), ("tag", &self.tag), ("status", &self.status)]
            .map(|(name, value)| (name, value.clone()))
    }
}

#[derive(Args)]
pub struct Filters {
    #[command(flatten)]
    links: LinkFilters,
    /// A workspace's name or id; for administrators also a user's id, anonymous or all
    #[arg(long, value_name = "WORKSPACE")]
    owner: Option<String>,
    /// Only links in this state of health
    #[arg(long, value_parser = ["unknown", "ok", "unsure", "broken"], ignore_case = true)]
    health: Option<String>,
    /// Only archived links, or with =false only the others
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL")]
    archived: Option<bool>,
    /// Only links made or changed since an RFC 3339 time, or a duration ago such as 7d
    #[arg(long, value_name = "WHEN")]
    updated_since: Option<String>,
    /// The order
    #[arg(long, value_parser = ["newest", "clicks"], ignore_case = true)]
    sort: Option<String>,
}

impl Filters {
    pub async fn query(&self, api: &Api) -> Result<Vec<(&str, Option<String>)>> {
        let owner = names::owner(api, self.owner.as_deref()).await?;
        Ok(self
            .links
            .query()
            .into_iter()
            .chain([
                ("owner", owner),
                ("health", self.health.clone()),
                ("archived", self.archived.map(|it| it.to_string())),
                ("updated_since", self.updated_since.as_deref().map(past_moment)),
                ("sort", self.sort.clone()),
            ])
            .collect())
    }
}

#[derive(Args)]
pub struct Links {
    #[command(flatten)]
    pub filters: Filters,
    /// How many to list
    #[arg(long, default_value = "50", value_name = "N")]
    pub limit: NonZeroUsize,
    /// List them all
    #[arg(long, conflicts_with = "limit")]
    pub all: bool,
    #[command(flatten)]
    pub connection: Connection,
}
