//! Colours and logos: for QR codes, for a domain's visitor pages, and for tags.

pub(crate) mod color;
pub(crate) mod image;

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Color, ImageId, InvalidValue, Label, Tags};

/// How a domain's visitor pages look.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Brand {
    pub name: Option<Label>,
    pub logo: Option<ImageId>,
    pub color: Option<Color>,
}

impl Brand {
    /// Parses a brand's name. Blank text gives `None`.
    pub fn name(typed: &str) -> Result<Option<Label>, InvalidValue> {
        Label::one_line("A brand's name", 100, typed)
    }
}

/// Stores keep this as JSON, so its shape is a stored format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct QrStyle {
    pub color: Color,
    pub background: Color,
    pub logo: Option<ImageId>,
}

impl Default for QrStyle {
    fn default() -> Self {
        Self { color: Color::BLACK, background: Color::WHITE, logo: None }
    }
}

impl QrStyle {
    /// The symbol contrast of grade C in ISO/IEC 15415, the usual pass mark for printed codes.
    const MIN_LUMINANCE_GAP: f64 = 0.4;
    /// What WCAG asks of graphics. It rules out pairs of two light colours.
    const MIN_CONTRAST: f64 = 3.0;

    /// Refuses colours that a phone may fail to scan.
    pub fn checked(self) -> Result<Self, InvalidValue> {
        let gap = self.background.luminance() - self.color.luminance();
        if gap.abs() < Self::MIN_LUMINANCE_GAP
            || self.color.contrast(self.background) < Self::MIN_CONTRAST
        {
            return Err(InvalidValue::new(
                "These colours have too little contrast to scan. Choose a darker colour or a \
                 lighter background.",
            ));
        }
        if gap < 0.0 {
            return Err(InvalidValue::new(
                "Many scanners cannot read a light code on a dark background. Swap the colours.",
            ));
        }
        Ok(self)
    }
}

/// One of [`TagColor::NAMES`]. Each has shades that are legible in the light and the dark theme.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TagColor(&'static str);

impl TagColor {
    pub const NAMES: [&str; 9] =
        ["gray", "red", "orange", "yellow", "green", "teal", "blue", "purple", "pink"];

    /// Returns the colour that a tag has until somebody chooses one.
    pub fn default_for(tag: &str) -> Self {
        let hash = siphasher::sip::SipHasher13::new().hash(Tags::fold(tag).as_bytes());
        Self(Self::NAMES[1 + (hash % (Self::NAMES.len() as u64 - 1)) as usize])
    }

    pub fn name(self) -> &'static str {
        self.0
    }
}

impl FromStr for TagColor {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let text = text.trim().to_ascii_lowercase().replace("grey", "gray");
        let known = Self::NAMES.into_iter().find(|name| *name == text).map(Self);
        known.ok_or_else(|| {
            InvalidValue(format!("A tag's colour is one of {}.", Self::NAMES.join(", ")))
        })
    }
}
