//! Backups of a deployment on SQLite, kept on S3.

mod gate;

use std::fs;

use gate::Gate;
use hopwell_object_store::Objects;
use hopwell_testkit::engines;

use crate::support::*;

/// A prefix of the test's own in a bucket, reached through a gate.
struct Bucket {
    key: String,
    /// The URL as Hopwell prints it.
    shown: String,
    gate: Gate,
    objects: Objects,
}

impl Bucket {
    async fn new() -> Self {
        let url = engines::url("s3");
        let (rest, server) = url.split_once("?endpoint=http://").unwrap();
        let (key, bucket) = rest.strip_prefix("s3://").unwrap().rsplit_once('@').unwrap();
        let path = format!("{bucket}/{}", engines::unique("backups"));
        let direct = format!("s3://{key}@{path}?endpoint=http://{server}");
        let objects = direct.parse::<hopwell_object_store::ObjectsUrl>().unwrap().open().unwrap();
        Self {
            key: key.into(),
            shown: format!("s3://{path}"),
            gate: Gate::to(server).await,
            objects,
        }
    }

    /// Returns the full URL, with `rest` after the prefix.
    fn url(&self, rest: &str) -> String {
        let path = self.shown.strip_prefix("s3://").unwrap();
        format!("s3://{}@{path}{rest}?endpoint={}", self.key, self.gate.url)
    }

    /// Returns a program that has no key and reaches only the gate, whatever the environment says.
    fn program(&self) -> Program {
        (Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY).env("AWS_ACCESS_KEY_ID", ""))
            .env("AWS_SESSION_TOKEN", "")
            .env("AWS_ENDPOINT_URL_S3", &self.gate.url)
            .env("AWS_EC2_METADATA_SERVICE_ENDPOINT", &self.gate.url)
    }

    async fn names(&self) -> Vec<String> {
        let mut names =
            Vec::from_iter(self.objects.files().await.unwrap().into_iter().map(|f| f.0));
        names.sort();
        names
    }

    #[track_caller]
    fn is_not_revealed_by(&self, text: &str) {
        assert!(!text.contains(self.key.split_once(':').unwrap().1), "{text}");
    }
}

/// Makes a data directory with one link, and gives its code.
async fn fill(program: &Program, extra_bytes: u32) -> String {
    let code = program.serve(&["--backup-dir=none"]).with_key(ADMIN_KEY).create(json!({})).await;
    let db = rusqlite::Connection::open(program.path("hopwell-data/hopwell.db")).unwrap();
    db.execute("CREATE TABLE padding AS SELECT randomblob(?)", [extra_bytes]).unwrap();
    code
}

fn has_scratch(program: &Program) -> bool {
    let mut entries =
        ["", "hopwell-data"].iter().flat_map(|dir| fs::read_dir(program.path(dir)).unwrap());
    entries
        .any(|entry| entry.unwrap().file_name().to_str().unwrap().starts_with(".hopwell-partial"))
}

#[tokio::test(flavor = "multi_thread")]
async fn the_server_takes_lists_and_removes_its_own() {
    let bucket = Bucket::new().await;
    let program = bucket.program().env("HOPWELL_BACKUP_DIR", &bucket.url(""));
    let other = bucket.program();
    fill(&other, 0).await;
    other.run(&["admin", "backup", &bucket.url("")]);
    other.run(&["admin", "backup", &bucket.url("/by-hand.tar")]);
    let others = bucket.names().await;

    let server = program.serve(&["--backup-keep=2"]);
    let admin = server.with_key(ADMIN_KEY);
    let listed = async || admin.get("backups").await.expect(200).each("backups", "name");
    eventually("the schedule has taken one", async || listed().await.len() == 1).await;
    let first = format!("{}/{}", bucket.shown, listed().await[0]);
    program.run(&["admin", "restore", &first, "--data-dir=trial"]);
    assert_eq!(bucket.names().await.len(), 4);

    let scheduled = listed().await.remove(0);
    program.run(&["admin", "backup"]);
    let by_hand = program.run(&["admin", "backup"]);
    let taken = admin.post("backups", json!({})).await.expect(201);
    let by_hand = by_hand.replace(&format!("{}/", bucket.shown), "");
    let kept = [taken.string("name"), by_hand, scheduled];
    assert_eq!(listed().await, kept);
    assert_eq!(admin.get("backups").await.json["backups"][0], taken.json);
    let mut expected = [&others[..], &kept, &[format!("{}.restored", kept[2])]].concat();
    expected.sort();
    assert_eq!(bucket.names().await, expected);

    let password = program.run(&["admin", "reset-password", "--set-email", ADMIN_EMAIL]);
    let session = Session::guest(&server);
    session.sign_in(ADMIN_EMAIL, &password).await.expect(303);
    let page = session.get("backups").await;
    page.shows(200, &format!("restore &#39;{}/{}&#39;", bucket.shown, kept[0]));

    bucket.gate.cut_at("HTTP/1.1");
    let refusal = admin.post("backups", json!({})).await;
    refusal.is_problem(503, "unavailable", &format!("cannot write to {}/hopwell-", bucket.shown));
    let failing = session.get("backups").await;
    failing.shows(200, &format!("cannot list {}", bucket.shown));
    for text in [&page.text, &refusal.text, &failing.text, &server.greeting, &server.log()] {
        bucket.is_not_revealed_by(text);
    }
    assert!(!has_scratch(&program));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_one_goes_in_parts_and_arrives_whole_or_not_at_all() {
    let bucket = Bucket::new().await;
    let (program, file) = (bucket.program(), bucket.url("/large.tar"));
    let code = fill(&program, 9_000_000).await;
    let aborted = || {
        bucket
            .gate
            .requests()
            .iter()
            .filter(|line| line.starts_with("DELETE ") && line.contains("uploadId="))
            .count()
    };

    bucket.gate.cut_at("partNumber=2");
    program.fails(&["admin", "backup", &file], "large.tar: the request failed");
    assert_eq!((aborted(), has_scratch(&program)), (1, false));

    bucket.gate.hold_at("partNumber=2");
    let server = program.serve(&["--backup-dir", &bucket.url("")]);
    eventually("the upload is under way", async || bucket.gate.is_holding()).await;
    server.ask_to_stop();
    server.stopped();
    assert_eq!((aborted(), has_scratch(&program)), (2, false));
    assert!(bucket.names().await.is_empty());

    bucket.gate.open();
    assert_eq!(program.run(&["admin", "backup", &file]), format!("{}/large.tar", bucket.shown));
    program.fails(&["admin", "backup", &file], "large.tar exists already");

    // An interrupted download must not be reported as a damaged backup.
    bucket.gate.cut_at("bytes=8388608-");
    program.fails(&["admin", "restore", &file, "--data-dir=new"], "cannot read s3://");
    assert!(!program.path("new").exists() && !has_scratch(&program));
    bucket.gate.open();
    program.run(&["admin", "restore", &file, "--data-dir=new"]);
    program.serve(&["--data-dir=new"]).visit(&code).await.leads_to(URL);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restore_heeds_the_note_of_an_earlier_one() {
    let bucket = Bucket::new().await;
    let (id, secret) = bucket.key.split_once(':').unwrap();
    let program =
        bucket.program().env("AWS_ACCESS_KEY_ID", id).env("AWS_SECRET_ACCESS_KEY", secret);
    fill(&program, 0).await;
    let file = program.run(&["admin", "backup", &format!("{}/a.tar", bucket.shown)]);
    let verdict = program.run(&["admin", "restore", "--check", &bucket.url("/a.tar")]);
    assert!(verdict.starts_with(&format!("{file} is sound.")), "{verdict}");
    assert_eq!(bucket.names().await, ["a.tar"]);

    let restore = |flags: &[&str]| program.run(&[&["admin", "restore", &file], flags].concat());
    let reached = |said: String| -> u64 {
        said.split_once(" to ").unwrap().1.split_once(',').unwrap().0.parse().unwrap()
    };
    let first = reached(restore(&["--data-dir=first", "--skip-ids=5000000000"]));
    bucket.gate.cut_at("a.tar.restored");
    program.fails(&["admin", "restore", &file, "--data-dir=second"], "or give --skip-ids");
    assert!(!program.path("second").exists());
    assert!(restore(&["--data-dir=blind", "--skip-ids=1"]).contains("No note of this"));
    bucket.gate.open();
    assert!(reached(restore(&["--data-dir=second"])) >= first + 100_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_is_one_line_without_the_secret() {
    let bucket = Bucket::new().await;
    let (program, url) = (bucket.program(), bucket.url(""));
    fill(&program, 0).await;
    let (wrong_secret, no_bucket) = (url.replacen('@', "x@", 1), url.replacen('@', "@no-", 1));
    for (args, cause) in [
        (["admin", "backup", &wrong_secret], "403 Forbidden (SignatureDoesNotMatch)"),
        (["admin", "backup", &bucket.shown], "it has no key"),
        (["admin", "backup", &url.replace("s3://", "s3:/")], "s3://BUCKET/PREFIX"),
        (["admin", "backup", &url.replace("s3://", "gs://")], "s3://BUCKET/PREFIX"),
        (["admin", "restore", &bucket.url("/a.tar")], "--force"),
        (["serve", "--backup-dir", &format!("{url}&regoin=x")], "no option \"regoin\""),
        (["serve", "--backup-dir", &bucket.shown], "bad backup_dir: cannot use s3://"),
    ] {
        bucket.is_not_revealed_by(&program.fails(&args, cause));
    }
    for (file, cause) in
        [(bucket.url("/a.tar"), "a.tar: there is no such file"), (no_bucket, "NoSuchBucket")]
    {
        bucket.is_not_revealed_by(&program.fails(&["admin", "restore", "--check", &file], cause));
    }
    assert!(bucket.names().await.is_empty() && !has_scratch(&program));
}
