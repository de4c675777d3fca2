mod app;
mod caller;
mod examples;
mod outbox;
mod program;
mod session;
mod storage;

use std::time::Duration;

pub use app::{Setup, TestApp};
pub use caller::{Answer, BROWSER, Caller};
pub use examples::{Example, unescaped};
pub use outbox::Outbox;
pub use program::{Program, Server};
pub use reqwest::Method;
pub use serde_json::{Value, json};
pub use session::{ADMIN_EMAIL, PASSWORD, Session};

pub const URL: &str = "https://example.com/";
pub const OTHER_URL: &str = "https://example.org/other";
pub const ADMIN_KEY: &str = "the-administrators-key";

pub const SECOND: Duration = Duration::from_secs(1);
pub const HOUR: Duration = Duration::from_secs(3_600);
pub const DAY: Duration = Duration::from_secs(86_400);

/// Waits for work in the background. The deadline only ends a test that has failed.
pub async fn eventually(what: &str, condition: impl AsyncFn() -> bool) {
    for _ in 0..6_000 {
        if condition().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("gave up waiting until {what}");
}

/// Returns a PNG file that is red all over.
pub fn png(width: u32, height: u32) -> Vec<u8> {
    let (picture, mut file) =
        (image::RgbImage::from_pixel(width, height, image::Rgb([200, 0, 0])), Vec::new());
    picture.write_with_encoder(image::codecs::png::PngEncoder::new(&mut file)).unwrap();
    file
}
