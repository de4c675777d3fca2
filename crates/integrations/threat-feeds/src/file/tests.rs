use super::*;

fn feed_at(path: &Path) -> FileFeed {
    FileFeed::new(path.to_str().unwrap()).unwrap()
}

#[test]
fn a_file_is_read_again_only_when_it_has_changed() {
    let dir = tempfile::tempdir().unwrap();
    let (path, download) = (dir.path().join("hosts"), dir.path().join("download"));
    fs::write(&path, "a.example").unwrap();
    let feed = feed_at(&path);
    let Ok(ThreatFeedReading::Read { edition, .. }) = feed.read(None, &mut drop) else { panic!() };
    assert_eq!(feed.read(edition.as_deref(), &mut |_| panic!()), Ok(ThreatFeedReading::Unchanged));

    fs::write(&download, "b.example").unwrap();
    let same_time = fs::metadata(&path).unwrap().modified().unwrap();
    File::options().write(true).open(&download).unwrap().set_modified(same_time).unwrap();
    fs::rename(download, &path).unwrap();
    let mut entries = Vec::new();
    feed.read(edition.as_deref(), &mut |entry| entries.push(entry.to_string())).unwrap();
    assert_eq!(entries, ["b.example"]);
}

#[test]
fn a_file_that_is_missing_or_changing_is_an_error() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("hosts");
    assert!(feed_at(&path).read(None, &mut drop).unwrap_err().0.contains("cannot be read"));
    assert_eq!(feed_at(dir.path()).read(None, &mut drop), Err(BadFeed::NotAFile.into()));

    fs::write(&path, "a.example\n").unwrap();
    let reading = feed_at(&path).read(None, &mut |_| fs::write(&path, "").unwrap());
    assert_eq!(reading, Err(BadFeed::Changed.into()));
}
