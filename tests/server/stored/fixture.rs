//! A deployment that a release stored, with the responses that this release gave for it.

mod answers;
mod writes;

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde::Deserialize;

use crate::support::*;

/// The answers depend on these, so none is left to its default.
const SETTINGS: [(&str, &str); 11] = [
    ("HOPWELL_PUBLIC_URL", "https://sho.rt"),
    ("HOPWELL_DATA_DIR", "hopwell-data"),
    ("HOPWELL_TRUSTED_PROXIES", "127.0.0.1"),
    ("HOPWELL_COUNTRY_HEADER", "X-Country-Code"),
    ("HOPWELL_EXPIRED_RETENTION", "500years"),
    ("HOPWELL_CLICK_RETENTION", "forever"),
    ("HOPWELL_DEFAULT_TTL", "none"),
    ("HOPWELL_BACKUP_DIR", "none"),
    ("HOPWELL_CODE_MIN_LENGTH", "7"),
    ("HOPWELL_CODE_MAX_DENSITY", "0.000001"),
    ("HOPWELL_CREATE_RATE", "off"),
];

pub struct Fixture {
    dir: PathBuf,
    then: Record,
}

/// The contents of `answers.json`.
#[derive(Deserialize)]
struct Record {
    keys: BTreeMap<String, String>,
    /// Every user who has a password has this one.
    password: String,
    /// A session cookie for each email address.
    sessions: BTreeMap<String, String>,
    /// The path of an unused invitation, under the dashboard's root.
    invitation: String,
    imported_file: String,
    generated_codes: Vec<String>,
    /// The code that the release generated next.
    next_code: String,
    api: Vec<answers::ApiCall>,
    visits: Vec<answers::Visit>,
}

impl Fixture {
    /// `name` is a directory in `tests/fixtures/stored`.
    pub fn named(name: &str) -> Self {
        let dir =
            PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/stored").join(name);
        let then = serde_json::from_slice(&fs::read(dir.join("answers.json")).unwrap()).unwrap();
        Self { dir, then }
    }

    pub fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.dir.join(file)).unwrap()
    }

    /// It has no `admin_key`, so that only the stored keys open the API.
    pub fn program(&self) -> Program {
        SETTINGS.iter().fold(Program::new(), |program, (name, value)| program.env(name, value))
    }

    pub fn admin(&self, server: &Caller) -> Caller {
        server.with_key(&self.then.keys["admin"])
    }

    /// The order matters, since each step changes what an earlier one reads.
    pub async fn answers_as_it_did_and_goes_on(&self, server: &Caller) {
        let (admin, then) = (&self.admin(server), &self.then);
        answers::of_the_api(server, then).await;
        writes::clicks_add_to_the_old_ones(admin).await;
        answers::to_visitors(server, then).await;
        answers::to_signed_in_users(server, then).await;
        writes::no_code_is_issued_again(admin, then).await;
        writes::campaigns_go_on(admin).await;
        writes::old_links_can_be_changed(admin).await;
        writes::the_blocklist_still_refuses(admin).await;
        writes::a_repeated_import_changes_nothing(admin, then).await;
        writes::accounts_go_on(admin, then).await;
    }
}
