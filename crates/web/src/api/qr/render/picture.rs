//! Drawing a QR code, black on white, with sharp edges.

use png::{BitDepth, ColorType, Encoder, EncodingError};
use qrcode::{Color, QrCode};

pub(super) struct Picture {
    colors: Vec<Color>,
    width: usize,
    margin: usize,
}

impl Picture {
    pub fn new(code: &QrCode, margin: usize) -> Self {
        Self { colors: code.to_colors(), width: code.width(), margin }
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
        let side = self.modules();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{size}\" height=\"{size}\" \
             viewBox=\"0 0 {side} {side}\" shape-rendering=\"crispEdges\">\
             <rect width=\"{side}\" height=\"{side}\" fill=\"#fff\"/>\
             <path fill=\"#000\" d=\"{path}\"/></svg>\n"
        )
    }

    /// Every module gets the same whole number of pixels, and the margin takes what is left over.
    pub fn png(&self, size: usize) -> Result<Vec<u8>, EncodingError> {
        let scale = size / self.modules();
        let border = (size - scale * self.width) / 2;
        let white = vec![u8::MAX; size.div_ceil(8)];
        let mut pixels = white.repeat(border);
        for row in self.colors.chunks(self.width) {
            let mut line = white.clone();
            for x in (0..scale * self.width).filter(|x| row[x / scale] == Color::Dark) {
                line[(border + x) / 8] &= !(0x80 >> ((border + x) % 8));
            }
            pixels.extend(line.repeat(scale));
        }
        pixels.resize(size * white.len(), u8::MAX);

        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, size as u32, size as u32);
        encoder.set_color(ColorType::Grayscale);
        encoder.set_depth(BitDepth::One);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        writer.finish()?;
        Ok(file)
    }
}
