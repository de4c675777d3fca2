//! `hopwell domains`.

use std::{fs, io};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use hopwell_core::Domain;
use reqwest::Method;
use serde_json::{Map, Value};

use super::{
    api::Api,
    args::{Connection, given, unless_empty},
    branding::logo_id,
    names::workspace_id,
    tables::{self, text},
};
use crate::output;

#[derive(Args)]
pub struct Domains {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
enum Change {
    /// Add a domain, or bring a retired one back
    Add {
        #[command(flatten)]
        domain: DomainArgs,
        /// Add it even if it now answers with the default domain's links
        #[arg(long)]
        confirm: bool,
    },
    /// Set a domain's pages, brand and app files, or who may use it; this works for the default domain too
    Edit(DomainArgs),
    /// Remove a domain; one that ever had a link is retired, and answers 410
    Remove { host: String },
}

#[derive(Args)]
struct DomainArgs {
    /// Such as go.example.com
    host: String,
    /// Where the bare domain leads; an empty one for the dashboard
    #[arg(long, value_name = "URL")]
    home: Option<String>,
    /// Where an unknown code leads; an empty one for a plain 404
    #[arg(long, value_name = "URL")]
    not_found: Option<String>,
    /// Where an expired or used-up link without a fallback leads; an empty one for a plain 410
    #[arg(long, value_name = "URL")]
    gone: Option<String>,
    /// The name on visitors' pages; an empty one removes it, as with the next two
    #[arg(long, value_name = "NAME")]
    brand_name: Option<String>,
    /// The logo on visitors' pages: a PNG or JPEG file, or an image's id
    #[arg(long, value_name = "IMAGE")]
    brand_logo: Option<String>,
    /// The colour of visitors' pages, such as 1a2b3c
    #[arg(long, value_name = "COLOR")]
    brand_color: Option<String>,
    /// Reserve it for this workspace; repeat it for more, or give all to open it again
    #[arg(long = "workspace", value_name = "WORKSPACE")]
    workspaces: Vec<String>,
    /// Open its links only for signed-in users, who can all list them
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL")]
    private: Option<bool>,
    /// A JSON file for universal links on iOS; an empty name removes it, as with the next
    #[arg(long, value_name = "FILE")]
    apple_app_site_association: Option<String>,
    /// A JSON file for Android App Links
    #[arg(long, value_name = "FILE")]
    assetlinks: Option<String>,
}

impl Domains {
    /// Applies the change, if there is one, and returns the list of domains.
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let path = |host: &str| Domain::parse(host).map(|domain| format!("domains/{domain}"));
        match &self.change {
            None => {}
            Some(Change::Add { domain, confirm }) => {
                let mut body = domain.body(api).await?;
                body.insert("host".into(), domain.host.as_str().into());
                body.extend(confirm.then(|| ("confirm".into(), true.into())));
                api.send(Method::POST, "domains", &body.into()).await?;
            }
            Some(Change::Edit(domain)) => {
                let body = domain.body(api).await?;
                ensure!(
                    !body.is_empty(),
                    "say what to change; `hopwell domains edit --help` shows how"
                );
                api.send(Method::PATCH, &path(&domain.host)?, &body.into()).await?;
            }
            Some(Change::Remove { host }) => api.delete(&path(host)?).await?,
        }
        api.get("domains", &[]).await
    }
}

impl DomainArgs {
    async fn body(&self, api: &Api) -> Result<Map<String, Value>> {
        let pages = [
            ("home_url", &self.home),
            ("not_found_url", &self.not_found),
            ("gone_url", &self.gone),
        ];
        let (mut body, mut ids) = (given(pages), Vec::new());
        let logo = logo_id(api, None, self.brand_logo.as_deref()).await?;
        let brand =
            given([("name", &self.brand_name), ("logo", &logo), ("color", &self.brand_color)]);
        body.extend((!brand.is_empty()).then(|| ("brand".into(), brand.into())));
        body.extend(self.private.map(|is_private| ("private".into(), is_private.into())));
        for (field, file) in [
            ("apple_app_site_association", &self.apple_app_site_association),
            ("assetlinks", &self.assetlinks),
        ] {
            let text = match file.as_deref() {
                None => continue,
                Some("") => Vec::new(),
                Some(file) => fs::read(file).with_context(|| format!("cannot read {file}"))?,
            };
            body.insert(field.into(), unless_empty(&encoding_rs::UTF_8.decode(&text).0));
        }
        if self.workspaces == ["all"] {
            body.insert("workspaces".into(), Value::Null);
        } else if !self.workspaces.is_empty() {
            for name in &self.workspaces {
                ids.push(workspace_id(api, name).await?);
            }
            body.insert("workspaces".into(), ids.into());
        }
        Ok(body)
    }
}

pub fn print(list: &Value) -> io::Result<()> {
    let header =
        ["HOST", "STATE", "HOME", "UNKNOWN LINKS", "ENDED LINKS", "BRAND"].map(str::to_owned);
    let row = |domain: &Value, state: &str| {
        let field = |name: &str| text(&domain[name]);
        [
            field("host"),
            state.to_owned() + if domain["private"] == true { ", private" } else { "" },
            field("home_url"),
            field("not_found_url"),
            field("gone_url"),
            text(&domain["brand"]["name"]),
        ]
    };
    let state = |domain: &Value| match domain["workspaces"].is_array() {
        _ if domain["retired"] == true => "retired",
        true => "reserved",
        false => "active",
    };
    let added = tables::list(&list["domains"]).iter().map(|domain| row(domain, state(domain)));
    let rows = [header, row(&list["default"], "default")].into_iter().chain(added);
    output::table(rows)?;
    let all = [&list["default"]].into_iter().chain(tables::list(&list["domains"]));
    let certificates = Vec::from_iter(all.filter(|domain| domain["certificate"].is_object()));
    if certificates.is_empty() {
        return Ok(());
    }
    let row = |domain: &&Value| {
        let field = |name: &str| text(&domain["certificate"][name]);
        [text(&domain["host"]), field("state"), field("expires_at"), field("next_order_at")]
    };
    let header = ["HOST", "CERTIFICATE", "EXPIRES", "NEXT ORDER"].map(str::to_owned);
    output::line("")?;
    output::table([header].into_iter().chain(certificates.iter().map(row)))?;
    for domain in certificates {
        if let Some(problem) = domain["certificate"]["problem"].as_str() {
            output::line(format_args!(
                "\n{}: {}",
                text(&domain["host"]),
                output::printable(problem)
            ))?;
        }
    }
    Ok(())
}
