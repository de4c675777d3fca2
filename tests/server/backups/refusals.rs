use super::*;

#[tokio::test]
async fn a_bad_file_is_refused_and_changes_nothing() {
    let (program, ..) = backed_up().await;
    let good = fs::read(program.path("a.tar")).unwrap();
    let flipped = |at: usize| {
        let mut file = good.clone();
        file[at] ^= 1;
        file
    };
    let altered = |alter: fn(&mut Parts)| {
        let mut parts = Parts::of(&program.path("a.tar"));
        alter(&mut parts);
        parts.into_file()
    };
    let year = good.windows(3).position(|bytes| bytes == b"\"20").unwrap() + 4;
    let cases = [
        (Vec::new(), "not a Hopwell backup"),
        (b"links\n".repeat(1_000), "not a Hopwell backup"),
        (fs::read(program.path("hopwell-data/hopwell.db")).unwrap(), "not a Hopwell backup"),
        (altered(|parts| parts.manifest = json!({})), "not a Hopwell backup"),
        (good[..600].to_vec(), "is damaged"),
        (good[..2_560].to_vec(), "spool.db is missing"),
        (good[..good.len() - 2_000].to_vec(), "hopwell.db is cut short"),
        (flipped(good.len() - 2_000), "hopwell.db does not match its checksum"),
        (flipped(year), "the manifest does not match its checksum"),
        (altered(|parts| parts.manifest["hopwell_backup_format"] = json!(2)), "(format 2;"),
        (altered(|parts| parts.alter_links("PRAGMA user_version = 99")), "(format 99;"),
        (altered(|parts| parts.alter_links("PRAGMA application_id = 1")), "not a Hopwell database"),
        (altered(|parts| parts.databases[2].1[4_096..8_192].fill(0xFF)), "damaged (hopwell.db: "),
        (altered(|parts| drop(parts.databases.pop())), "expected files"),
        (altered(|parts| parts.databases.push(("../more".into(), vec![1]))), "expected files"),
    ];
    for (file, cause) in cases {
        fs::write(program.path("bad.tar"), file).unwrap();
        let before = contents(&program.path("."));
        for flag in ["--force", "--check", "--data-dir=new/data"] {
            program.fails(&["admin", "restore", "bad.tar", flag], cause);
        }
        assert!(contents(&program.path(".")) == before, "{cause} left a trace");
    }
    program.fails(&["admin", "restore", "none.tar", "--force"], "cannot read none.tar");
    program.fails(&["admin", "restore", ".", "--force"], "cannot read .");
}

#[tokio::test]
async fn data_is_not_replaced_unasked_or_under_a_server() {
    let (program, key, _) = backed_up().await;
    let before = contents(&program.path("."));
    program.fails(&["admin", "restore", "a.tar"], "add --force");
    program.run(&["admin", "restore", "a.tar", "--check"]);
    assert!(contents(&program.path(".")) == before);

    let server = program.serve(&[]);
    let later = server.with_key(&key).create(json!({})).await;
    program.fails(&["admin", "restore", "a.tar", "--force"], "is using hopwell-data; stop it");
    drop(server);
    program.serve(&[]).visit(&later).await.leads_to(URL);
}
