#[path = "../tests/engines/cases.rs"]
mod cases;

use std::{fs, path::PathBuf};

use cases::*;
use hopwell_core::{Dimension, ports::StoreError};
use hopwell_testkit::new_dimension::{NEW, WITH_NEW};
use parquet::{
    file::reader::{FileReader, SerializedFileReader},
    schema::printer::print_schema,
};
use tempfile::TempDir;

use super::*;

fn url_of(dir: &TempDir) -> ObjectsUrl {
    dir.path().to_str().unwrap().parse().unwrap()
}

fn empty() -> (TempDir, Arc<dyn Archive>) {
    let dir = tempfile::tempdir().unwrap();
    let archive = open(&url_of(&dir)).unwrap();
    (dir, archive)
}

fn only_file(dir: &TempDir) -> PathBuf {
    let files = fs::read_dir(dir.path().join("date=2030-01-01")).unwrap();
    let [file] = Vec::from_iter(files.flatten()).try_into().unwrap();
    file.path()
}

#[tokio::test]
async fn clicks_come_back_by_their_day() {
    let dir = tempfile::tempdir().unwrap();
    cases::clicks_come_back_by_their_day(&url_of(&dir)).await;
}

#[tokio::test]
async fn each_click_comes_once() {
    let dir = tempfile::tempdir().unwrap();
    cases::each_click_comes_once(&url_of(&dir)).await;
}

#[tokio::test]
async fn other_files_are_ignored() {
    let dir = tempfile::tempdir().unwrap();
    cases::other_files_are_ignored(&url_of(&dir)).await;
}

#[tokio::test]
async fn the_format_is_pinned() {
    let (dir, archive) = empty();
    let batch = batch(0..5);
    write(&*archive, &[&batch]).await;
    let file = SerializedFileReader::new(fs::File::open(only_file(&dir)).unwrap()).unwrap();
    let (about, mut schema) = (file.metadata().file_metadata(), Vec::new());
    print_schema(&mut schema, about.schema());
    let breakdowns =
        Dimension::ALL.map(|it| format!("  REQUIRED BYTE_ARRAY {} (STRING);\n", it.name()));
    let others = "message click {
  REQUIRED BYTE_ARRAY id (STRING);
  REQUIRED INT64 at (TIMESTAMP(MILLIS,true));
  REQUIRED BYTE_ARRAY link_id (STRING);
  OPTIONAL BYTE_ARRAY domain (STRING);
  REQUIRED BYTE_ARRAY code (STRING);
  OPTIONAL BYTE_ARRAY owner_id (STRING);
  OPTIONAL INT32 visitor (INTEGER(32,false));";
    assert_eq!(
        String::from_utf8(schema).unwrap(),
        format!("{others}\n{}}}\n", breakdowns.concat())
    );
    let version = &about.key_value_metadata().unwrap()[0];
    assert_eq!((version.key.as_str(), version.value.as_deref()), ("hopwell.format", Some("1")));

    let row = file.get_row_iter(None).unwrap().last().unwrap().unwrap().to_string();
    let (id, link) = (batch.id, &batch.clicks[4].link);
    let expected = format!(
        "{{id: \"{id}/4\", at: 2030-01-01 00:00:04.995 +00:00, link_id: \"{}\", domain: null, \
         code: \"menü/😀\", owner_id: \"{}\", visitor: null, country: \"unknown\", \
         region: \"unknown\", city: \"unknown\", referrer: \"unknown\", device: \"device\", \
         browser: \"browser\", os: \"os\", source: \"source\", variant: \"variant\"",
        link.id,
        link.owner.unwrap()
    );
    let extra = Dimension::ALL.into_iter().filter(|it| it.is_extra());
    let extra: String = extra.map(|it| format!(", {}: \"unknown\"", it.name)).collect();
    assert_eq!(row, format!("{expected}{extra}}}"));
}

#[tokio::test]
async fn a_file_of_the_first_format_is_still_read() {
    let (dir, archive) = empty();
    write(&*archive, &[&batch([0])]).await;
    fs::write(only_file(&dir), include_bytes!("../tests/format-1.parquet")).unwrap();
    let gist = |clicks: Vec<hopwell_core::Click>| {
        Vec::from_iter(clicks.into_iter().map(|it| (it.link.key, it.at, it.visitor, it.traits)))
    };
    assert_eq!(gist(all_of(&*archive, DAY).await.unwrap()), gist(batch(0..5).clicks));
}

#[tokio::test]
async fn files_are_read_with_and_without_a_new_dimension() {
    let (dir, older) = empty();
    let newer = ParquetArchive { objects: url_of(&dir).open().unwrap(), dimensions: &WITH_NEW };
    let without = batch(0..5);
    let mut with = without.clone();
    with.clicks[1].traits[NEW] = "de".into();
    write(&newer, &[&with]).await;
    assert_eq!(all_of(&newer, DAY).await.unwrap(), with.clicks);
    assert_eq!(all_of(&*older, DAY).await.unwrap(), without.clicks);

    let mut bytes = fs::read(only_file(&dir)).unwrap();
    let name = NEW.name.as_bytes();
    let in_schema = bytes.windows(name.len()).position(|window| window == name).unwrap();
    bytes[in_schema] ^= 2;
    fs::write(only_file(&dir), bytes).unwrap();
    assert!(matches!(all_of(&newer, DAY).await, Err(StoreError::Damaged(_))));

    fs::write(only_file(&dir), include_bytes!("../tests/format-1.parquet")).unwrap();
    let first_release = all_of(&newer, DAY).await.unwrap();
    assert!(
        first_release.iter().map(|it| &it.traits).eq(without.clicks.iter().map(|it| &it.traits))
    );
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let (dir, archive) = empty();
    write(&*archive, &[&batch(0..5)]).await;
    let mut bytes = fs::read(only_file(&dir)).unwrap();
    let pair = b"hopwell.format\x18\x011";
    let at = bytes.windows(pair.len()).position(|window| window == pair).unwrap();
    bytes[at + pair.len() - 1] = b'2';
    fs::write(only_file(&dir), bytes).unwrap();
    let refusal = all_of(&*archive, DAY).await.unwrap_err().to_string();
    assert!(refusal.ends_with("(format 2; this one reads up to 1); upgrade Hopwell"), "{refusal}");
}

#[tokio::test]
async fn damage_is_named_and_never_changes_a_click() {
    let (dir, archive) = empty();
    let batch = batch(0..5);
    write(&*archive, &[&batch]).await;
    let file = only_file(&dir);
    let sound = fs::read(&file).unwrap();
    let flipped = (0..sound.len()).step_by(3).map(|at| {
        let mut bytes = sound.clone();
        bytes[at] ^= 1 << (at % 8);
        bytes
    });
    let cut = [0, 7, sound.len() / 2, sound.len() - 1].map(|length| sound[..length].to_vec());
    for bytes in flipped.chain(cut) {
        fs::write(&file, bytes).unwrap();
        match all_of(&*archive, DAY).await {
            // Not every byte of a footer matters.
            Ok(clicks) => assert_eq!(clicks, batch.clicks),
            Err(StoreError::Damaged(fault)) => assert!(fault.starts_with(file.to_str().unwrap())),
            Err(error) => panic!("{error}"),
        }
    }
}

#[tokio::test]
async fn groups_are_encoded_as_they_fill_and_read_only_if_wanted() {
    let (dir, archive) = empty();
    let (mut writer, batches) = (archive.writer(), [0, 60, 120].map(|at| batch([at; 16_384])));
    batches.iter().for_each(|batch| writer.add(batch).unwrap());
    assert!(writer.bytes() < 20 * 3 * 16_384, "{}", writer.bytes());
    writer.write().await.unwrap();

    let mut bytes = fs::read(only_file(&dir)).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(only_file(&dir), bytes).unwrap();
    let day = archive.day(DAY).await.unwrap();
    assert!(read(&*day, minutes(0..60)).await.unwrap() == batches[0].clicks);
    assert!(read(&*day, minutes(120..180)).await.unwrap() == batches[2].clicks);
    let fault = read(&*day, minutes(60..120)).await.unwrap_err().to_string();
    assert!(fault.ends_with(".parquet: a row group does not match its checksum"), "{fault}");
}

#[tokio::test]
async fn a_write_that_failed_halfway_is_completed() {
    let (dir, archive) = empty();
    let (mut writer, obstacle) = (archive.writer(), dir.path().join("date=2030-01-02"));
    fs::write(&obstacle, "").unwrap();
    writer.add(&batch([0, 86_400])).unwrap();
    let failure = writer.write().await.unwrap_err();
    assert!(
        failure.is_transient() && failure.to_string().starts_with("cannot write "),
        "{failure}"
    );
    assert!(writer.bytes() > 0);

    fs::remove_file(&obstacle).unwrap();
    writer.add(&batch([86_401])).unwrap();
    writer.write().await.unwrap();
    // As an interrupted write leaves it.
    fs::write(only_file(&dir).with_extension("parquet#1"), "PAR1").unwrap();
    assert_eq!(archive.day(DAY).await.unwrap().clicks(), 1);
    assert_eq!(archive.day(DAY.tomorrow().unwrap()).await.unwrap().clicks(), 2);
}
