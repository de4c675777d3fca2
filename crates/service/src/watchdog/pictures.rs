//! Sites' icons and card images. Only their pixels are kept, so that no browser loads another's file.

use std::{convert::Infallible, io::Cursor, sync::Arc, time::Duration};

use hopwell_core::{
    Destination, IconId,
    ports::{HealthRecords, StoreResult},
};
use image::{DynamicImage, ImageFormat, ImageReader, Limits};
use quick_cache::sync::Cache;
use siphasher::sip128::SipHasher13;
use tokio::{sync::Semaphore, task::spawn_blocking, time::Instant};

use super::fetcher::Fetcher;
use crate::{Context, Wiring};

const CACHED_ICONS: usize = 1_000;
const CACHED_FOR: Duration = Duration::from_secs(3_600);

struct Kind {
    max_file_bytes: usize,
    max_side: u32,
    /// The size of the result.
    side: u32,
    format: ImageFormat,
}

const ICON: Kind =
    Kind { max_file_bytes: 512 << 10, max_side: 1_024, side: 32, format: ImageFormat::Png };
const CARD: Kind =
    Kind { max_file_bytes: 5 << 20, max_side: 4_096, side: 600, format: ImageFormat::Jpeg };

pub(super) struct Pictures {
    context: Arc<Context>,
    store: Arc<dyn HealthRecords>,
    /// Keyed by a hash of the address. Each has the time of its download.
    icons: Cache<u64, (Option<Vec<u8>>, Instant)>,
    /// A decoded picture takes up to 64 MiB, so only one is handled at a time.
    decoding: Arc<Semaphore>,
}

impl Pictures {
    pub fn new(wiring: &Wiring) -> Self {
        Self {
            context: wiring.context.clone(),
            store: wiring.ports.directory.clone(),
            icons: Cache::new(CACHED_ICONS),
            decoding: Arc::new(Semaphore::new(1)),
        }
    }

    /// Downloads and stores an icon.
    pub async fn icon(
        &self,
        fetcher: &Fetcher,
        url: Option<&Destination>,
    ) -> StoreResult<Option<IconId>> {
        let Some(url) = url else { return Ok(None) };
        let key = self.context.hash(url.as_str());
        self.icons.remove_if(&key, |(_, at)| at.elapsed() > CACHED_FOR);
        let download =
            async { Ok::<_, Infallible>((self.get(fetcher, url, &ICON).await, Instant::now())) };
        let Ok((Some(png), _)) = self.icons.get_or_insert_async(&key, download).await else {
            return Ok(None);
        };
        let id = SipHasher13::new_with_key(&self.context.keyed_hasher.key()).hash(&png);
        let id = IconId::from_bytes(id.as_bytes());
        self.store.add_icon(id, png).await.map(|()| Some(id))
    }

    pub async fn card_image(
        &self,
        fetcher: &Fetcher,
        url: Option<&Destination>,
    ) -> Option<Vec<u8>> {
        self.get(fetcher, url?, &CARD).await
    }

    async fn get(
        &self,
        fetcher: &Fetcher,
        url: &Destination,
        kind: &'static Kind,
    ) -> Option<Vec<u8>> {
        let file = fetcher.download(url, kind.max_file_bytes).await?;
        let permit = self.decoding.clone().acquire_owned().await;
        spawn_blocking(move || (thumbnail(&file, kind), permit).0).await.ok()?
    }
}

fn thumbnail(file: &[u8], kind: &Kind) -> Option<Vec<u8>> {
    let mut reader = ImageReader::new(Cursor::new(file)).with_guessed_format().ok()?;
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(kind.max_side), Some(kind.max_side));
    limits.max_alloc = Some(4 * u64::from(kind.max_side).pow(2));
    reader.limits(limits);
    let mut picture = reader.decode().ok()?;
    if picture.width().max(picture.height()) > kind.side {
        picture = picture.thumbnail(kind.side, kind.side);
    }
    let picture: DynamicImage = match kind.format {
        ImageFormat::Png => picture.into_rgba8().into(),
        _ => picture.into_rgb8().into(),
    };
    let mut encoded = Cursor::new(Vec::new());
    picture.write_to(&mut encoded, kind.format).ok()?;
    Some(encoded.into_inner())
}
