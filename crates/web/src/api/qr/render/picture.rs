//! Drawing a QR code with sharp edges.

use std::io::Write;

use hopwell_core::QrStyle;
use png::{BitDepth, ColorType, Encoder, EncodingError};
use qrcode::{Color, QrCode};

use super::Logo;

pub(super) struct Picture<'a> {
    colors: Vec<Color>,
    width: usize,
    margin: usize,
    style: QrStyle,
    /// The logo, and the side of the blank square around it, in modules.
    logo: Option<(&'a Logo, usize)>,
}

impl<'a> Picture<'a> {
    pub fn new(code: &QrCode, margin: usize, style: QrStyle, logo: Option<&'a Logo>) -> Self {
        let (mut colors, width) = (code.to_colors(), code.width());
        // The square covers at most 8% of the code, which leaves most of the error correction for
        // dirt and bad light. Both sides are odd, so that it is in the very middle.
        let logo = logo.map(|logo| (logo, (width * 28 / 100 - 1) | 1));
        if let Some((_, hole)) = logo {
            let start = (width - hole) / 2;
            for row in colors.chunks_mut(width).skip(start).take(hole) {
                row[start..start + hole].fill(Color::Light);
            }
        }
        Self { colors, width, margin, style, logo }
    }

    /// Returns the number of modules along one side, including both margins.
    pub fn modules(&self) -> usize {
        self.width + 2 * self.margin
    }

    /// Draws all modules as one path, because separate shapes get hairlines between them when
    /// scaled.
    pub fn svg(&self, size: usize) -> String {
        let mut path = String::new();
        for (row, y) in self.colors.chunks(self.width).zip(self.margin..) {
            let mut x = self.margin;
            for run in row.chunk_by(PartialEq::eq) {
                if run[0] == Color::Dark {
                    path += &format!("M{x} {y}h{0}v1h-{0}z", run.len());
                }
                x += run.len();
            }
        }
        let (side, QrStyle { color, background, .. }) = (self.modules(), self.style);
        // Some design programs know only the older `xlink:href`, and all browsers still know it.
        let logo = self.logo.map(|(logo, hole)| {
            format!(
                "<image xmlns:xlink=\"http://www.w3.org/1999/xlink\" x=\"{0}.5\" y=\"{0}.5\" \
                 width=\"{1}\" height=\"{1}\" xlink:href=\"{2}\"/>",
                (side - hole) / 2,
                hole - 1,
                logo.data_url
            )
        });
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{size}\" height=\"{size}\" \
             viewBox=\"0 0 {side} {side}\" shape-rendering=\"crispEdges\">\
             <rect width=\"{side}\" height=\"{side}\" fill=\"#{background}\"/>\
             <path fill=\"#{color}\" d=\"{path}\"/>{}</svg>\n",
            logo.unwrap_or_default()
        )
    }

    /// Every module gets the same whole number of pixels, and the margin takes what is left over.
    pub fn png(&self, size: usize) -> Result<Vec<u8>, EncodingError> {
        let scale = size / self.modules();
        let border = (size - scale * self.width) / 2;
        let palette = [self.style.color.0, self.style.background.0];
        let logo = self.logo.map(|(logo, hole)| logo.fitted((hole - 1) * scale));
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, size as u32, size as u32);
        if logo.is_some() {
            encoder.set_color(ColorType::Rgb);
        } else {
            encoder.set_color(ColorType::Indexed);
            encoder.set_depth(BitDepth::One);
            encoder.set_palette(palette.as_flattened());
        }
        // A row of modules becomes one line of pixels, and `&[]` a line of the margin.
        let line_of = |row: &[Color]| -> Vec<u8> {
            let is_light =
                |x: usize| x < border || row.get((x - border) / scale) != Some(&Color::Dark);
            let byte = |at: usize| {
                (0..8).fold(0, |byte, bit| byte << 1 | u8::from(is_light(8 * at + bit)))
            };
            match logo {
                Some(_) => (0..size).flat_map(|x| palette[usize::from(is_light(x))]).collect(),
                None => (0..size.div_ceil(8)).map(byte).collect(),
            }
        };
        let (blank, lines) =
            (line_of(&[]), Vec::from_iter(self.colors.chunks(self.width).map(line_of)));
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer()?;
        let middle = border + scale * self.width / 2;
        for y in 0..size {
            let mut line =
                y.checked_sub(border).and_then(|y| lines.get(y / scale)).unwrap_or(&blank).clone();
            if let Some(logo) = &logo {
                let (width, height) = (logo.width() as usize, logo.height() as usize);
                let row = (y + height / 2)
                    .checked_sub(middle)
                    .and_then(|y| logo.chunks(3 * width).nth(y));
                let start = 3 * (middle - width / 2);
                row.into_iter().for_each(|row| line[start..start + row.len()].copy_from_slice(row));
            }
            stream.write_all(&line)?;
        }
        stream.finish()?;
        writer.finish()?;
        Ok(file)
    }
}
