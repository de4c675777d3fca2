use std::{
    cell::Cell,
    fs,
    io::{Read, Write},
    rc::Rc,
};

use super::*;

const PART: usize = PART_BYTES as usize;

#[test]
fn a_file_comes_back_whole_however_it_divides_into_parts() {
    let dir = tempfile::tempdir().unwrap();
    let transfer = Transfer::new(&dir.path().to_str().unwrap().parse().unwrap(), || false).unwrap();
    assert!(transfer.download("file").unwrap().is_none());
    let pattern = Vec::from_iter(0..251).repeat(2 * PART / 250);
    for length in [0, 1, PART, PART + 1, 2 * PART] {
        let mut upload = transfer.upload("file", length as u64).unwrap();
        upload.write_all(&pattern[..length]).unwrap();
        assert_eq!(upload.finish().unwrap(), length as u64);
        let mut read = Vec::new();
        transfer.download("file").unwrap().unwrap().read_to_end(&mut read).unwrap();
        assert!(read == pattern[..length], "{length}");
    }
}

#[test]
fn an_abandoned_upload_leaves_nothing() {
    let (dir, is_abandoned) = (tempfile::tempdir().unwrap(), Rc::new(Cell::new(false)));
    let (url, flag) = (dir.path().to_str().unwrap().parse().unwrap(), is_abandoned.clone());
    let transfer = Transfer::new(&url, move || flag.get()).unwrap();
    let mut upload = transfer.upload("file", 0).unwrap();
    upload.write_all(&vec![7; PART + 1]).unwrap();
    assert!(!transfer.exists("file").unwrap());
    is_abandoned.set(true);
    upload.write_all(&vec![7; PART]).unwrap_err();
    is_abandoned.set(false);
    upload.finish().unwrap_err();
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
}
