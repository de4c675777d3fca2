//! How a QR code is to be drawn, as a request gives it.

use std::ops::RangeInclusive;

use hopwell_core::{Color, QrStyle};
use qrcode::EcLevel;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{api::image_id, problem::Problem};

const SIZES: RangeInclusive<usize> = 64..=4_096;
const MARGINS: RangeInclusive<usize> = 0..=16;

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct QrOptions {
    /// The width and height in pixels.
    #[param(value_type = Option<u32>, minimum = 64, maximum = 4096, default = 512)]
    pub size: Option<String>,
    /// The blank border, in modules. Some scanners need 4.
    #[param(value_type = Option<u32>, minimum = 0, maximum = 16, default = 4)]
    pub margin: Option<String>,
    /// `L`, `M`, `Q` or `H`, which survive the loss of about 7, 15, 25 or 30% of the code. A code with
    /// a logo always has `H`.
    #[param(default = "M")]
    pub error_correction: Option<String>,
    /// The colour of the modules, such as `1a2b3c`. It must be much darker than `background`. This and
    /// the next two default to the workspace's QR style.
    pub color: Option<String>,
    pub background: Option<String>,
    /// The id of an uploaded image to put in the middle, `true` for the workspace's logo, or `false`
    /// for none.
    pub logo: Option<String>,
}

pub(super) struct Design {
    pub size: usize,
    pub margin: usize,
    pub level: EcLevel,
    pub style: QrStyle,
}

impl QrOptions {
    pub(super) fn design(&self, usual: QrStyle) -> Result<Design, Problem> {
        let style = self.style(usual)?;
        let level = level(self.error_correction.as_deref().unwrap_or("M"))?;
        Ok(Design {
            size: number("size", "pixels", self.size.as_deref(), SIZES)?.unwrap_or(512),
            margin: number("margin", "modules", self.margin.as_deref(), MARGINS)?.unwrap_or(4),
            level: if style.logo.is_some() { EcLevel::H } else { level },
            style,
        })
    }

    /// Returns `usual` with the colours and the logo that are given.
    pub fn style(&self, usual: QrStyle) -> Result<QrStyle, Problem> {
        let color =
            |typed: &Option<String>, usual| typed.as_deref().map_or(Ok(usual), str::parse::<Color>);
        let logo = match self.logo.as_deref().map(str::to_ascii_lowercase).as_deref() {
            None => usual.logo,
            Some("false" | "none") => None,
            Some("true") => Some(usual.logo.ok_or_else(|| {
                Problem::invalid("This workspace's QR style has no logo. Set one, or give an image's id as `logo`.")
            })?),
            Some(id) => Some(image_id("logo", id)?),
        };
        let (color, background) =
            (color(&self.color, usual.color)?, color(&self.background, usual.background)?);
        Ok(QrStyle { color, background, logo }.checked()?)
    }
}

fn number(
    name: &str,
    unit: &str,
    text: Option<&str>,
    allowed: RangeInclusive<usize>,
) -> Result<Option<usize>, Problem> {
    let Some(text) = text else { return Ok(None) };
    text.parse().ok().filter(|number| allowed.contains(number)).map(Some).ok_or_else(|| {
        let (least, most) = allowed.into_inner();
        Problem::invalid(format!("`{name}` is a number of {unit} from {least} to {most}."))
    })
}

fn level(name: &str) -> Result<EcLevel, Problem> {
    match name {
        "L" | "l" => Ok(EcLevel::L),
        "M" | "m" => Ok(EcLevel::M),
        "Q" | "q" => Ok(EcLevel::Q),
        "H" | "h" => Ok(EcLevel::H),
        _ => Err(Problem::invalid("`error_correction` is L, M, Q or H.")),
    }
}
