use std::{
    fs::{DirBuilder, File},
    io,
    path::{self, Path},
    sync::Arc,
};

use object_store::{ObjectStore, local::LocalFileSystem};

use crate::failure;

pub(crate) fn open(dir: &Path) -> Result<Arc<dyn ObjectStore>, String> {
    create(dir).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => "it is not a directory".to_owned(),
        _ => cause.to_string(),
    })?;
    let store = LocalFileSystem::new_with_prefix(dir).map_err(|error| failure::cause(&error))?;
    Ok(Arc::new(store.with_fsync(true)))
}

fn create(dir: &Path) -> io::Result<()> {
    let dir = path::absolute(dir)?;
    let missing = dir.ancestors().take_while(|location| !location.exists()).count();
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&dir)?;
    // Sync the parents, or a power cut could lose the new directory and the files in it.
    let mut changed = dir.ancestors().skip(1).take(if cfg!(unix) { missing } else { 0 });
    changed.try_for_each(|parent| File::open(parent)?.sync_all())
}
