//! A new dimension, beside the clicks that the first release stored.

use std::{fs, path::Path};

use hopwell_testkit::new_dimension::counts_beside_old_clicks;

const FIRST_RELEASE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/fixtures/stored/format-1");

#[tokio::test]
async fn a_new_dimension_counts_beside_the_first_releases_clicks() {
    let dir = tempfile::tempdir().unwrap();
    for file in ["hopwell.db", "clicks.db", "spool.db"] {
        fs::copy(Path::new(FIRST_RELEASE).join(file), dir.path().join(file)).unwrap();
    }
    let analytics = hopwell_sqlite::open(dir.path()).unwrap().analytics;
    counts_beside_old_clicks(&*analytics, &*analytics).await;
}
