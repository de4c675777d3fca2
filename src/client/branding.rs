//! Images, and what uses them: social cards, `hopwell qr`, `hopwell qr-style` and `hopwell images`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use hopwell_core::ImageId;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    api::Api,
    args::{Connection, InWorkspace, given, in_workspace},
    names::in_path,
    tables::{self, text},
};
use crate::output;

#[derive(Args)]
#[command(next_help_heading = "Social card")]
pub struct CardArgs {
    /// The title in link previews; an empty one removes it, as with the next two
    #[arg(long, value_name = "TEXT")]
    card_title: Option<String>,
    /// The description in link previews
    #[arg(long, value_name = "TEXT")]
    card_description: Option<String>,
    /// The image in link previews: a URL, or a PNG or JPEG file to upload
    #[arg(long, value_name = "IMAGE")]
    card_image: Option<String>,
    /// Remove the card
    #[arg(long, conflicts_with_all = ["card_title", "card_description", "card_image"])]
    no_card: bool,
}

impl CardArgs {
    pub fn has_image(&self) -> bool {
        self.card_image.is_some()
    }

    pub async fn value(&self, api: &Api, owner: Option<&str>) -> Result<Option<Value>> {
        let image = match self.card_image.as_deref() {
            Some(file) if !file.is_empty() && !file.contains("://") => {
                Some(text(&upload(api, owner, file.as_ref()).await?["url"]))
            }
            url => url.map(str::to_owned),
        };
        let card = given([
            ("title", &self.card_title),
            ("description", &self.card_description),
            ("image_url", &image),
        ]);
        Ok(if card.is_empty() { self.no_card.then_some(Value::Null) } else { Some(card.into()) })
    }
}

async fn upload(api: &Api, owner: Option<&str>, file: &Path) -> Result<Value> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {file:?}"))?;
    api.upload(&in_workspace("images", owner), bytes).await
}

/// Uploads a logo that is given as a file, and returns its id. An id or an empty text stays as it is.
pub async fn logo_id(api: &Api, owner: Option<&str>, logo: Option<&str>) -> Result<Option<String>> {
    match logo {
        Some(file) if !file.is_empty() && file.parse::<ImageId>().is_err() => {
            Ok(Some(text(&upload(api, owner, file.as_ref()).await?["id"])))
        }
        id => Ok(id.map(str::to_owned)),
    }
}

#[derive(Args)]
struct Style {
    /// The colour of the modules, such as 1a2b3c
    #[arg(long)]
    color: Option<String>,
    /// The colour behind them
    #[arg(long, value_name = "COLOR")]
    background: Option<String>,
    /// A PNG or JPEG file, or an image's id; an empty one for no logo
    #[arg(long, value_name = "IMAGE")]
    logo: Option<String>,
}

#[derive(Args)]
pub struct Qr {
    /// A short code, an alias, or the whole short link
    #[arg(required_unless_present = "tag", conflicts_with = "tag")]
    code: Option<String>,
    /// Save the codes of all links with this tag, or of this campaign, as a .zip file
    #[arg(long)]
    tag: Option<String>,
    /// The file to write, whose name ends in .png, .svg or .zip
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The width and height in pixels
    #[arg(long, value_name = "N")]
    size: Option<String>,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    workspace: InWorkspace,
    #[command(flatten)]
    pub connection: Connection,
}

impl Qr {
    pub async fn run(&self, api: &Api) -> Result<()> {
        let ending = self.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let (path, media_type) = match (&self.code, &self.tag, ending.as_str()) {
            (Some(code), _, "png") => (api.link_path(code, "/qr.png").await?, "image/png"),
            (Some(code), _, "svg") => (api.link_path(code, "/qr.svg").await?, "image/svg+xml"),
            (_, Some(tag), "zip") => (
                self.workspace.at(api, &format!("tags/{}/qr.zip", in_path(tag))).await?,
                "application/zip",
            ),
            _ => bail!("the file's name must end in .png or .svg, or with --tag in .zip"),
        };
        let Style { color, background, logo } = &self.style;
        let logo = logo_id(api, self.workspace.id(api).await?.as_deref(), logo.as_deref()).await?;
        let logo = logo.map(|id| if id.is_empty() { "false".into() } else { id });
        let options =
            [("size", &self.size), ("color", color), ("background", background), ("logo", &logo)];
        let file = api
            .stream(api.request(Method::GET, &path).query(&options), media_type)
            .await?
            .bytes()
            .await?;
        fs::write(&self.output, file).with_context(|| format!("cannot write {:?}", self.output))
    }
}

#[derive(Args)]
pub struct QrStyle {
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    workspace: InWorkspace,
    #[command(flatten)]
    pub connection: Connection,
}

impl QrStyle {
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let (owner, Style { color, background, logo }) =
            (self.workspace.id(api).await?, &self.style);
        let logo = logo_id(api, owner.as_deref(), logo.as_deref()).await?;
        let (path, body) = (
            in_workspace("qr-style", owner.as_deref()),
            given([("color", color), ("background", background), ("logo", &logo)]),
        );
        if body.is_empty() {
            api.get(&path, &[]).await
        } else {
            api.send(Method::PATCH, &path, &body.into()).await
        }
    }
}

pub fn print_style(style: &Value) -> io::Result<()> {
    let rows = [("Color", "color"), ("Background", "background"), ("Logo", "logo")];
    output::table(rows.map(|(label, field)| [label.to_owned(), text(&style[field])]))
}

#[derive(Args)]
pub struct Images {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    workspace: InWorkspace,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
enum Change {
    /// Upload a PNG or JPEG file of up to 10 MiB
    Upload { file: PathBuf },
    /// Delete an image; cards and QR codes that use it are then shown without it
    Delete { id: ImageId },
}

impl Images {
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let owner = self.workspace.id(api).await?;
        match &self.change {
            None => {}
            Some(Change::Upload { file }) => {
                return Ok(json!({ "images": [upload(api, owner.as_deref(), file).await?] }));
            }
            Some(Change::Delete { id }) => api.delete(&format!("images/{id}")).await?,
        }
        api.get(&in_workspace("images", owner.as_deref()), &[]).await
    }
}

pub fn print_images(list: &Value) -> io::Result<()> {
    tables::columns(
        &list["images"],
        [("ID", "id"), ("WIDTH", "width"), ("HEIGHT", "height"), ("URL", "url")],
    )
}
