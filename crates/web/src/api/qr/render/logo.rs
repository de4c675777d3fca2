//! The logo in the middle of a QR code.

use base64::{Engine, prelude::BASE64_STANDARD};
use hopwell_core::Color;
use image::{
    DynamicImage, ImageResult, RgbImage, Rgba, RgbaImage,
    codecs::png::PngEncoder,
    imageops::{self, FilterType},
};

/// A logo takes under a quarter of a code's width, so it needs at most that share of its pixels.
const SHARE_OF_WIDTH: u32 = 4;
/// An SVG may be printed at any size, so its logo has at least this many pixels a side.
const MIN_SIDE: u32 = 320;

pub(super) struct Logo {
    /// Flattened onto the code's background.
    image: DynamicImage,
    pub data_url: String,
}

impl Logo {
    pub fn new(
        file: &[u8],
        code_size: usize,
        Color([red, green, blue]): Color,
    ) -> ImageResult<Self> {
        let (mut image, side) =
            (image::load_from_memory(file)?, (code_size as u32 / SHARE_OF_WIDTH).max(MIN_SIDE));
        let mut flat =
            RgbaImage::from_pixel(image.width(), image.height(), Rgba([red, green, blue, u8::MAX]));
        imageops::overlay(&mut flat, &image.into_rgba8(), 0, 0);
        image = DynamicImage::from(flat).into_rgb8().into();
        if image.width().max(image.height()) > side {
            image = image.thumbnail(side, side);
        }
        let mut png = Vec::new();
        image.write_with_encoder(PngEncoder::new(&mut png))?;
        Ok(Self {
            image,
            data_url: format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png)),
        })
    }

    /// Returns the logo scaled to fit a square, in its own proportions.
    pub fn fitted(&self, side: usize) -> RgbImage {
        self.image.resize(side as u32, side as u32, FilterType::Triangle).into_rgb8()
    }
}
