//! The flags that `hopwell stats` and `hopwell clicks` share.

use anyhow::Result;
use clap::Args;
use hopwell_core::Dimension;
use hopwell_service::stats::{breakdown_named, breakdowns};

use super::{api::Api, args::past_moment, names};

pub type Query = Vec<(&'static str, Option<String>)>;

#[derive(Args)]
pub struct ClickFilters {
    /// A workspace's name or id; for administrators also all, for the whole server
    #[arg(long, value_name = "WORKSPACE")]
    pub owner: Option<String>,
    /// A day, an RFC 3339 time, or how long ago, such as 24h; by default a report has 30 days, and a list all
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    /// The last day, an RFC 3339 time, or how long ago; by default now
    #[arg(long, value_name = "WHEN")]
    to: Option<String>,
    /// The time zone of days and times, such as Europe/Berlin
    #[arg(long, env = "HOPWELL_TZ", default_value = "UTC", value_name = "ZONE")]
    pub tz: String,
    /// Only clicks with this value in a breakdown, such as country=GB; repeat it for more
    #[arg(long = "filter", short, value_name = "NAME=VALUE", value_parser = filter)]
    filters: Vec<(Dimension, String)>,
}

impl ClickFilters {
    /// Returns the path and the query that ask `route` about a link, a tag, or else all links.
    pub async fn request(
        &self,
        api: &Api,
        route: &str,
        code: Option<&str>,
        tag: Option<&str>,
    ) -> Result<(String, Query)> {
        let mut query = vec![
            ("tag", tag.map(str::to_owned)),
            ("from", self.from.as_deref().map(past_moment)),
            ("to", self.to.as_deref().map(past_moment)),
            ("tz", Some(self.tz.clone())),
        ];
        query.extend(self.filters.iter().map(|(by, value)| (by.name(), Some(value.clone()))));
        let Some(code) = code else {
            query.push(("owner", names::owner(api, self.owner.as_deref()).await?));
            return Ok((route.to_owned(), query));
        };
        Ok((api.link_path(code, &format!("/{route}")).await?, query))
    }
}

fn filter(text: &str) -> Result<(Dimension, String), String> {
    let pair = text.split_once('=').filter(|(_, value)| !value.trim().is_empty());
    let filter = pair.and_then(|(name, value)| {
        Some((breakdown_named(&name.trim().to_ascii_lowercase())?, value.to_owned()))
    });
    let names = Vec::from_iter(breakdowns().map(Dimension::name)).join(", ");
    filter.ok_or_else(|| format!("give NAME=VALUE, where NAME is one of {names}"))
}
