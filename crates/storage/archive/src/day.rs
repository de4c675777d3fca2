use std::ops::{Range, RangeInclusive};

use futures_util::{StreamExt, TryStreamExt, stream};
use hopwell_core::{
    ports::{ArchivedClicks, ArchivedDay, StoreResult},
    tally::Minute,
};
use hopwell_object_store::Objects;
use jiff::civil::Date;
use object_store::{ObjectMeta, path::Path};

use crate::{
    ParquetArchive, REQUESTS_AT_ONCE, file::File, layout, outline::overlap, reader::Reader,
};

pub(crate) struct Day {
    archive: ParquetArchive,
    /// In the order of their names.
    files: Vec<Summary>,
}

/// What a day's listing keeps of a file. A busy day's footers would not fit in memory, so a reader
/// fetches again those that it needs.
#[derive(Clone)]
pub(crate) struct Summary {
    pub path: Path,
    pub size: u64,
    rows: u64,
    minutes: RangeInclusive<Minute>,
}

impl Day {
    pub async fn survey(archive: &ParquetArchive, day: Date) -> StoreResult<Self> {
        let objects = &archive.objects;
        let mut listed: Vec<_> = layout::files(objects, day).try_collect().await?;
        listed.sort_unstable_by(|a, b| a.location.cmp(&b.location));
        let files = stream::iter(listed).map(|file| Summary::of(objects, file));
        let files = files.buffered(REQUESTS_AT_ONCE).try_collect().await?;
        Ok(Self { archive: archive.clone(), files })
    }
}

impl Summary {
    async fn of(objects: &Objects, listed: ObjectMeta) -> StoreResult<Self> {
        let ObjectMeta { location: path, size, .. } = listed;
        let (mut rows, mut first, mut last) = (0, Minute::MAX, 0);
        for group in File::open(objects, &path, size).await?.groups {
            rows += group.outline.rows as u64;
            first = first.min(*group.outline.minutes.start());
            last = last.max(*group.outline.minutes.end());
        }
        Ok(Self { path, size, rows, minutes: first..=last })
    }
}

impl ArchivedDay for Day {
    fn clicks(&self) -> u64 {
        self.files.iter().map(|file| file.rows).sum()
    }

    fn read(&self, period: Range<Minute>) -> Box<dyn ArchivedClicks> {
        let files = self.files.iter().filter(|file| overlap(&file.minutes, &period));
        Box::new(Reader::new(self.archive.clone(), files.cloned().collect(), period))
    }
}
