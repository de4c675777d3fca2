//! Renders links' QR codes, for both the API and the dashboard.

mod encode;
mod logo;
mod picture;

use axum::{
    http::{HeaderName, StatusCode, header},
    response::{IntoResponse, Response},
};
use hopwell_core::{LinkKey, OwnerId, QrStyle};
use hopwell_service::{Error, Service, accounts::Caller};
use logo::Logo;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use picture::Picture;
use qrcode::EcLevel;

use super::{QrOptions, options::Design};
use crate::problem::Problem;

/// Keeps a file name, with its extension, under the 255 bytes that file systems allow.
const MAX_FILE_NAME_CHARS: usize = 60;

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Svg,
    Png,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Svg => "svg",
            Self::Png => "png",
        }
    }
}

/// Draws codes in one design. QR routes are admitted as heavy work, so this does not block a thread
/// that serves redirects.
pub(crate) struct Painter {
    design: Design,
    logo: Option<Logo>,
}

impl Painter {
    pub async fn new(
        service: &Service,
        caller: &Caller,
        owner: Option<OwnerId>,
        options: &QrOptions,
    ) -> Result<Self, Problem> {
        let design = options.design(service.presets.qr_style(caller, owner).await?)?;
        let Some(id) = design.style.logo else { return Ok(Self { design, logo: None }) };
        let (_, file) = service.images.file(id).await.map_err(|error| match error {
            Error::NotFound(_) => Problem::invalid("There is no image with the id in `logo`."),
            other => other.into(),
        })?;
        let logo = Logo::new(&file, design.size, design.style.background).map_err(failed)?;
        Ok(Self { design, logo: Some(logo) })
    }

    pub fn draw(&self, short_url: &str, format: Format) -> Result<Vec<u8>, Problem> {
        let Design { size, margin, level, style } = self.design;
        let code =
            encode::encode(&format!("{short_url}?qr"), level).ok_or_else(|| match self.logo {
                Some(_) => Problem::invalid("This link is too long for a QR code with a logo."),
                None => Problem::invalid(
                    "This link is too long for a QR code with that `error_correction`.",
                ),
            })?;
        let picture = Picture::new(&code, margin, style, self.logo.as_ref());
        match format {
            Format::Svg => Ok(picture.svg(size).into_bytes()),
            Format::Png if size < picture.modules() => Err(Problem::invalid(format!(
                "This link needs a `size` of {} or more.",
                picture.modules()
            ))),
            Format::Png => picture.png(size).map_err(failed),
        }
    }

    pub fn respond(&self, short_url: &str, format: Format) -> Result<Response, Problem> {
        let media_type = match format {
            Format::Svg => "image/svg+xml",
            Format::Png => "image/png",
        };
        Ok(([(header::CONTENT_TYPE, media_type)], self.draw(short_url, format)?).into_response())
    }
}

pub(crate) async fn answer(
    service: &Service,
    caller: &Caller,
    key: &LinkKey,
    format: Format,
    options: QrOptions,
) -> Result<Response, Problem> {
    let link = service.links.get(caller, key).await?.link;
    let painter = Painter::new(service, caller, link.owner, &options).await?;
    // A code that is asked for by a further alias holds that alias.
    let alias = link.settings.extra.aliases.into_iter().find(|it| it.folded() == key.code.folded());
    let key = link.key.with_code(alias.unwrap_or(link.key.code.clone()));
    painter.respond(&service.public_url().short_url(&key), format)
}

/// Returns the header that makes a browser save the QR codes of a link or a tag.
pub(crate) fn attachment(subject: &str, extension: &str) -> [(HeaderName, String); 1] {
    let name: String = subject.replace('/', "-").chars().take(MAX_FILE_NAME_CHARS).collect();
    let name = utf8_percent_encode(&name, NON_ALPHANUMERIC);
    [(header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}-qr.{extension}"))]
}

/// Returns an `<svg>` element for a page, or `None` if the text is too long.
pub(crate) fn inline_svg(text: &str, size: usize) -> Option<String> {
    Some(Picture::new(&encode::encode(text, EcLevel::M)?, 4, QrStyle::default(), None).svg(size))
}

pub(super) fn failed(error: impl ToString) -> Problem {
    Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", error.to_string())
}
