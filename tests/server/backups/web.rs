use super::*;

async fn with_backups() -> (TestApp, PathBuf) {
    let app = TestApp::with(Setup::back_up_when_asked).await;
    let dir = app.dir.path().join("backups");
    (app, dir)
}

#[tokio::test]
async fn the_api_takes_and_lists_them() {
    let (app, dir) = with_backups().await;
    assert_eq!(app.get("backups").await.json, json!({ "backups": [] }));
    let mut taken = Vec::new();
    for _ in 0..3 {
        app.clock.advance(HOUR + SECOND / 8);
        taken.push(app.post("backups", json!({})).await.expect(201).json);
    }
    assert_eq!(app.get("backups").await.json, json!({ "backups": [taken[2], taken[1]] }));
    let names = names_in(&dir);
    assert!(names.len() == 2 && names[1].starts_with("hopwell-20300101T030000.375Z-"), "{names:?}");
    let bytes = dir.join(&names[1]).metadata().unwrap().len();
    let taken_at = "2030-01-01T03:00:00.375Z";
    assert_eq!(
        taken[2],
        json!({ "name": names[1], "taken_at": taken_at, "bytes": bytes, "manual": true })
    );
    assert_eq!(app.metric("hopwell_last_backup_timestamp_seconds").await, 1_893_466_800);
}

#[tokio::test]
async fn they_are_for_administrators() {
    let (app, dir) = with_backups().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    member.get("backups").await.is_problem(403, "forbidden", "administrator");
    member.post("backups", json!({})).await.is_problem(403, "forbidden", "administrator");
    let session = app.session_of("member@example.com").await;
    assert!(!session.get("").await.text.contains("/-/backups"));
    session.get("backups").await.shows(403, "administrator");
    session.post("backups", &[]).await.shows(403, "administrator");

    let key = app.post("keys", json!({ "name": "monitor", "read_only": true })).await.string("key");
    app.with_key(&key).get("backups").await.expect(200);
    app.with_key(&key).post("backups", json!({})).await.is_problem(403, "read_only_key", "");
    assert!(!dir.exists());
}

#[tokio::test]
async fn a_server_without_them_says_how_to_turn_them_on() {
    let app = TestApp::start().await;
    app.post("backups", json!({})).await.is_problem(409, "backups_off", "Set backup_dir");
    assert_eq!(app.get("backups").await.json, json!({ "backups": [] }));
    app.admin_session().await.get("backups").await.shows(200, "HOPWELL_BACKUP_DIR");
}

#[tokio::test]
async fn the_page_shows_a_failure_until_one_is_taken() {
    let (app, dir) = with_backups().await;
    let session = app.admin_session().await;
    fs::write(&dir, "in the way").unwrap();
    app.post("backups", json!({})).await.is_problem(503, "unavailable", "cannot write to");
    session.post("backups", &[]).await.shows(503, "failed: cannot write to");
    session.get("backups").await.shows(200, "failed: cannot write to");

    fs::remove_file(&dir).unwrap();
    session.post("backups", &[]).await.goes_on_to("/-/backups?taken=true");
    let name = names_in(&dir).remove(0);
    fs::copy(dir.join(&name), dir.join(name.replacen("-20", "-21", 1))).unwrap();
    let page = session.get("backups?taken=true").await;
    page.shows(200, "The backup was taken.");
    page.shows(
        200,
        &format!("restore &#39;/backups/{name}&#39; --data-dir &#39;/data&#39; --force"),
    );
}
