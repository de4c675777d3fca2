//! The files' names: `date=YYYY-MM-DD/UUID.parquet`. Files with other names are ignored.

use std::future::ready;

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use hopwell_core::ports::StoreResult;
use hopwell_object_store::Objects;
use jiff::civil::Date;
use object_store::{ObjectMeta, path::Path};
use uuid::Uuid;

use crate::REQUESTS_AT_ONCE;

/// The name is a version 7 UUID, so that files sort by the time of their creation.
pub(crate) fn new_file(day: Date) -> Path {
    folder(day).join(format!("{}.parquet", Uuid::now_v7()))
}

/// Returns the days that have an archive file, in order.
pub(crate) async fn days(objects: &Objects) -> StoreResult<Vec<Date>> {
    let top = objects.store.list_with_delimiter(None).await;
    let top = top.map_err(|error| objects.failure("list", &Path::default(), &error))?;
    let day_of = |path: &Path| {
        let day = path.as_ref().strip_prefix("date=")?.parse().ok()?;
        (folder(day) == *path).then_some(day)
    };
    let mut days: Vec<_> = top.common_prefixes.iter().filter_map(day_of).collect();
    days.sort_unstable();
    stream::iter(days)
        .map(|day| async move { Ok(files(objects, day).try_next().await?.map(|_| day)) })
        .buffered(REQUESTS_AT_ONCE)
        .try_filter_map(|day| ready(Ok(day)))
        .try_collect()
        .await
}

/// Lists a day's archive files, in no particular order.
pub(crate) fn files(
    objects: &Objects,
    day: Date,
) -> impl Stream<Item = StoreResult<ObjectMeta>> + Unpin {
    (objects.store.list(Some(&folder(day))))
        .try_filter(|file| ready(is_ours(&file.location)))
        .map_err(move |error| objects.failure("list", &folder(day), &error))
}

fn folder(day: Date) -> Path {
    format!("date={day}").into()
}

fn is_ours(path: &Path) -> bool {
    let name = path.as_ref().split_once('/').and_then(|(_, name)| name.strip_suffix(".parquet"));
    name.and_then(|name| Uuid::try_parse(name).ok()).is_some_and(|id| id.get_version_num() == 7)
}
