//! A workspace's QR style, and its uploaded images.

use askama::Template;
use bytesize::ByteSize;
use hopwell_core::{Image, ImageId, QrStyle};
use hopwell_service::{Error, Service};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, Scope, Section, SignedIn, builder, html, refused, urls::QueryParams,
};
use crate::{app::Context, problem::PageResult};

#[derive(Template)]
#[template(path = "dashboard/branding.html")]
struct Branding {
    frame: Frame,
    scope: Scope,
    done: Option<&'static str>,
    fields: Fields,
    errors: FieldErrors,
    images: Vec<Image>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    owner: String,
    color: String,
    background: String,
    /// An image's id, or `false`.
    logo: String,
    /// Deletes this image, in place of saving the style.
    delete: Option<ImageId>,
}

pub(super) async fn show(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let done = match params.text("done") {
        "save" => Some("Saved. QR codes that you download from now on have this style."),
        "delete" => Some("The image is deleted."),
        _ => None,
    };
    Ok(html(&Branding { done, ..Branding::read(&context.service, &user).await? }))
}

pub(super) async fn change(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (service, user) =
        (&context.service, user.within_named(&context.service, &fields.owner).await?);
    let owner = user.viewer.scope.workspace()?;
    let save = async || {
        let (color, background) = (fields.color.parse()?, fields.background.parse()?);
        let style = QrStyle { color, background, logo: fields.logo.parse().ok() };
        service.presets.set_qr_style(&user.caller, owner, style).await
    };
    let (done, outcome) = match fields.delete {
        Some(id) => ("delete", service.images.delete(&user.caller, id).await),
        None => ("save", save().await),
    };
    let Err(error) = outcome else {
        return Ok(user.redirect(&user.viewer.scope.params().with("done", done).at("/branding")));
    };
    let (page, errors) =
        (Branding::read(service, &user).await?, FieldErrors::only(FieldErrors::FORM, &error));
    let page = if fields.delete.is_some() { page } else { Branding { fields, ..page } };
    Ok(refused(error, &Branding { errors, ..page }))
}

impl Branding {
    async fn read(service: &Service, user: &SignedIn) -> Result<Self, Error> {
        let scope = user.scope()?.clone();
        let QrStyle { color, background, logo } =
            service.presets.qr_style(&user.caller, scope.owners.workspace()).await?;
        let images = match scope.owners.workspace() {
            Some(owner) => service.images.list(&user.caller, owner).await?,
            None => Vec::new(),
        };
        let logo = logo.map(|id| id.to_string()).unwrap_or_default();
        let fields = Fields {
            color: color.into(),
            background: background.into(),
            logo,
            ..Fields::default()
        };
        Ok(Self {
            frame: user.frame(Section::Branding),
            scope,
            done: None,
            fields,
            errors: FieldErrors::default(),
            images,
        })
    }

    fn sample(&self) -> String {
        builder::qr_path(&self.frame, "", "")
    }
}

fn size_of(image: &Image) -> String {
    format!("{} × {}, {}", image.width, image.height, ByteSize(image.bytes).display().si())
}
