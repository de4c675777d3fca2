//! Decodes an upload and encodes it anew, so that only its pixels are ever served. That drops the
//! place where a photo was taken, and anything hidden in the file.

use std::{fmt::Display, io::Cursor};

use hopwell_core::InvalidValue;
use image::{
    DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits,
    codecs::jpeg::JpegEncoder,
};

const MAX_MEGAPIXELS: u64 = 25;
const MAX_DECODED_BYTES: u64 = 128 << 20;
/// Social networks ask for cards that are 1,200 pixels wide. The smaller sizes are tried in turn if
/// the file is too large.
const SIDES: [u32; 3] = [1_200, 800, 400];
/// WhatsApp shows no larger image in a preview.
const MAX_STORED_BYTES: usize = 600_000;
const JPEG_QUALITY: u8 = 85;

pub(super) struct Reencoded {
    pub file: Vec<u8>,
    pub format: ImageFormat,
    pub width: u32,
    pub height: u32,
}

pub(super) fn reencode(file: &[u8]) -> Result<Reencoded, InvalidValue> {
    let format = image::guess_format(file).ok();
    let format = format.filter(|format| matches!(format, ImageFormat::Png | ImageFormat::Jpeg));
    let format =
        format.ok_or_else(|| InvalidValue::new("The image must be a PNG or a JPEG file."))?;
    let (mut reader, mut limits) =
        (ImageReader::with_format(Cursor::new(file), format), Limits::default());
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_MEGAPIXELS * 1_000_000
        || decoder.total_bytes() > MAX_DECODED_BYTES
    {
        return Err(InvalidValue(format!(
            "The image has {width} × {height} pixels. The limit is {MAX_MEGAPIXELS} megapixels, or 16 \
             with 16 bits to a channel."
        )));
    }
    let orientation = decoder.orientation().map_err(unreadable)?;
    let mut image = fitted(DynamicImage::from_decoder(decoder).map_err(unreadable)?, SIDES[0]);
    image.apply_orientation(orientation);
    smallest_needed(image, format).map_err(unreadable)
}

pub(super) fn unreadable(cause: impl Display) -> InvalidValue {
    InvalidValue(format!("The image cannot be read: {cause}."))
}

fn smallest_needed(image: DynamicImage, uploaded: ImageFormat) -> ImageResult<Reencoded> {
    let pixels = image.into_rgba8();
    let is_opaque = pixels.pixels().all(|pixel| pixel[3] == u8::MAX);
    let mut image = DynamicImage::from(pixels);
    if is_opaque {
        image = image.into_rgb8().into();
    }
    let mut encoded = encode(&image, uploaded)?;
    for side in SIDES {
        if encoded.file.len() > MAX_STORED_BYTES {
            image = fitted(image, side);
            encoded = encode(&image, if is_opaque { ImageFormat::Jpeg } else { ImageFormat::Png })?;
        }
    }
    Ok(encoded)
}

fn fitted(image: DynamicImage, side: u32) -> DynamicImage {
    if image.width().max(image.height()) > side { image.thumbnail(side, side) } else { image }
}

fn encode(image: &DynamicImage, format: ImageFormat) -> ImageResult<Reencoded> {
    let mut file = Vec::new();
    match format {
        ImageFormat::Jpeg => {
            image.write_with_encoder(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY))?
        }
        _ => image.write_with_encoder(image::codecs::png::PngEncoder::new(&mut file))?,
    }
    Ok(Reencoded { file, format, width: image.width(), height: image.height() })
}
