//! Backups and restores, by the built binary.

mod refusals;
mod restoring;
mod schedule;
mod taking;
mod web;

use std::{
    collections::BTreeMap,
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

use crate::support::*;

fn program() -> Program {
    Program::new().env("HOPWELL_CREATE_RATE", "off")
}

/// A server that was killed after a backup to `a.tar`, with its key and the one code in that.
async fn backed_up() -> (Program, String, String) {
    let program = program();
    let server = program.serve(&[]);
    let code = server.create(json!({})).await;
    program.run(&["admin", "backup", "a.tar"]);
    (program, server.key.clone(), code)
}

fn names_in(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Everything under a directory.
fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for path in names_in(dir).iter().map(|name| dir.join(name)) {
        found.extend(contents(&path));
        found.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    found
}

/// Returns the ids' high-water mark and floor.
fn marks(data_dir: &Path) -> (u64, u64) {
    let db = rusqlite::Connection::open(data_dir.join("hopwell.db")).unwrap();
    db.query_one("SELECT mark, floor FROM high_water_mark, issuance", [], |row| row.try_into())
        .unwrap()
}

/// A backup taken apart as the manual describes it, to be altered and given right checksums.
struct Parts {
    manifest: Value,
    databases: Vec<(String, Vec<u8>)>,
}

impl Parts {
    fn of(file: &Path) -> Self {
        let mut archive = tar::Archive::new(fs::File::open(file).unwrap());
        let mut members = archive.entries().unwrap().map(|entry| {
            let (mut entry, mut content) = (entry.unwrap(), Vec::new());
            entry.read_to_end(&mut content).unwrap();
            (entry.path().unwrap().display().to_string(), content)
        });
        let manifest = serde_json::from_slice(&members.next().unwrap().1).unwrap();
        Self { manifest, databases: members.skip(1).collect() }
    }

    fn alter_links(&mut self, sql: &str) {
        let (file, (_, links)) = (tempfile::NamedTempFile::new().unwrap(), &mut self.databases[2]);
        fs::write(&file, &links).unwrap();
        rusqlite::Connection::open(&file).unwrap().execute_batch(sql).unwrap();
        *links = fs::read(file).unwrap();
    }

    fn into_file(mut self) -> Vec<u8> {
        let sha256 = |bytes: &[u8]| -> String {
            Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
        };
        self.manifest["members"] = (self.databases.iter())
            .map(|(name, bytes)| json!({ "name": name, "bytes": bytes.len(), "sha256": sha256(bytes) }))
            .collect();
        let manifest = self.manifest.to_string().into_bytes();
        let seal = format!("{}  manifest.json\n", sha256(&manifest)).into_bytes();
        let head = [("manifest.json".into(), manifest), ("manifest.sha256".into(), seal)];
        let mut archive = tar::Builder::new(Vec::new());
        for (name, content) in head.into_iter().chain(self.databases) {
            // Set directly, since the library refuses a name that leaves the directory.
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_size(content.len() as u64);
            header.set_cksum();
            archive.append(&header, &content[..]).unwrap();
        }
        archive.into_inner().unwrap()
    }
}
