//! A backup that the first release took.

use std::fs;

use super::fixture::Fixture;
use crate::support::*;

/// It restores a copy, because a restore leaves a note beside the file.
fn restored(fixture: &Fixture, flags: &[&str]) -> Program {
    let program = fixture.program();
    fs::write(program.path("backup.tar"), fixture.read("backup.tar")).unwrap();
    program.run(&[&["admin", "restore", "backup.tar"], flags].concat());
    program
}

#[tokio::test]
async fn backup_1_answers_as_it_did_and_goes_on() {
    let fixture = Fixture::named("backup-1");
    // The usual skip grows with the backup's age, and the next code would change with it.
    let program = restored(&fixture, &["--skip-ids", "0"]);
    fixture.answers_as_it_did_and_goes_on(&program.serve(&[])).await;
}

#[tokio::test]
async fn a_restore_of_backup_1_skips_the_codes_issued_since() {
    let fixture = Fixture::named("backup-1");
    let program = restored(&fixture, &[]);
    let server = program.serve(&[]);
    let code = fixture.admin(&server).create(json!({})).await;
    // The skip for a backup of this age goes far beyond the old codes' seven characters.
    assert!(code.len() > 7, "{code}");
    server.visit(&code).await.leads_to(URL);
    server.visit("busy").await.leads_to("https://example.com/busy");
}
