use std::{collections::VecDeque, ops::Range};

use async_trait::async_trait;
use foldhash::HashMap;
use hopwell_core::{
    BatchId, Click,
    ports::{ArchivedClicks, StoreResult},
    tally::{Minute, minute},
};

use crate::{ParquetArchive, day::Summary, decode::Row, file::File, outline::overlap};

/// The position advances only after a step has succeeded, so `next` can be called again after an
/// error.
pub(crate) struct Reader {
    archive: ParquetArchive,
    period: Range<Minute>,
    files: VecDeque<Summary>,
    /// The open file, and how many of its row groups have been read.
    current: Option<(File, usize)>,
    /// For each batch, the index after its last click so far. Every copy of a batch is whole and in
    /// order, so a click with a lower index is a duplicate.
    reached: HashMap<BatchId, u64>,
}

impl Reader {
    pub fn new(archive: ParquetArchive, files: VecDeque<Summary>, period: Range<Minute>) -> Self {
        Self { archive, period, files, current: None, reached: HashMap::default() }
    }

    async fn next_group(&mut self) -> StoreResult<Option<Vec<Row>>> {
        loop {
            if let Some((file, done)) = &mut self.current
                && let Some(group) = file.groups.get(*done)
            {
                let rows = file.rows(group, self.archive.dimensions).await?;
                *done += 1;
                return Ok(Some(rows));
            }
            let Some(Summary { path, size, .. }) = self.files.front() else { return Ok(None) };
            let mut file = File::open(&self.archive.objects, path, *size).await?;
            file.groups.retain(|group| overlap(&group.outline.minutes, &self.period));
            self.current = Some((file, 0));
            self.files.pop_front();
        }
    }

    fn admit(&mut self, Row { batch, place, click }: Row) -> Option<Click> {
        if !self.period.contains(&minute(click.at)) {
            return None;
        }
        let reached = self.reached.entry(batch).or_default();
        (u64::from(place) >= *reached).then(|| {
            *reached = u64::from(place) + 1;
            click
        })
    }
}

#[async_trait]
impl ArchivedClicks for Reader {
    async fn next(&mut self) -> StoreResult<Option<Vec<Click>>> {
        while let Some(rows) = self.next_group().await? {
            let clicks: Vec<_> = rows.into_iter().filter_map(|row| self.admit(row)).collect();
            if !clicks.is_empty() {
                return Ok(Some(clicks));
            }
        }
        Ok(None)
    }
}
