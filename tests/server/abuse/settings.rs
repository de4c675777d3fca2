//! The settings against abuse, given to the built program.

use hopwell_testkit::GoogleMock;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_defence_is_wired_to_its_setting_and_no_key_is_logged() {
    let (feed, google) = (FeedFile::with("bad.example"), GoogleMock::start().await);
    google.list("malware.example/", "MALWARE");
    let failing = format!("{}SECRET1/recent.csv?key=SECRET2#Auth-Key=SECRET3", google.endpoint());
    let program = Program::new()
        .env("HOPWELL_BLOCKLIST", &format!("{}, {failing}", feed.path().display()))
        .env("HOPWELL_WEB_RISK_KEY", GoogleMock::KEY)
        .env("HOPWELL_GOOGLE_ENDPOINT", google.endpoint().as_str());
    let server = program.serve(&["--anonymous", "--anonymous-rate=3/h", "--google-timeout=1min"]);
    let shorten = async |url| server.post_from("", "shorten", json!({ "url": url })).await;
    shorten(BAD_URL).await.is_problem(400, "unsafe_url", "threats.txt");
    shorten("malware.example").await.is_problem(400, "unsafe_url", "Google");
    shorten(URL).await.expect(201);
    shorten(URL).await.expect(429);

    let (log, feeds) = (server.log(), server.get("blocklist").await.text);
    assert!(log.contains("it blocks nothing"), "{log}");
    assert!(!(log.clone() + &feeds).contains("SECRET") && !log.contains(GoogleMock::KEY), "{log}");
}

#[test]
fn a_bad_value_is_named_and_a_secret_one_is_not_shown() {
    for (flag, cause) in [
        ("--anonymous=perhaps", "true or false"),
        ("--allowlist=https://corp.example/a", "not a host"),
        ("--reports-to-warn=0", "reports_to_warn"),
        ("--google-endpoint=ftp://gateway.example", "google_endpoint"),
        ("--blocklist=a.txt,https://feed.example/#SECRET", "feed number 2"),
    ] {
        assert!(!Program::new().fails(&["serve", flag], cause).contains("SECRET"));
    }
}

#[tokio::test]
async fn a_feed_in_a_list_may_have_a_comma_and_the_command_line_shows_it() {
    let program = Program::new();
    fs::write(program.path("bad, worse.txt"), "bad.example\nnot a host\nworse.example\n").unwrap();
    fs::write(program.path("a.toml"), "blocklist = ['bad, worse.txt']").unwrap();
    let server = program.serve(&["--config=a.toml"]);
    server.try_link_to(BAD_URL).await.is_problem(400, "unsafe_url", "bad, worse.txt");
    let program = program.env("HOPWELL_SERVER", &server.base).env("HOPWELL_KEY", &server.key);
    let table = program.run(&["feeds"]);
    let row: Vec<_> = table.lines().skip(1).flat_map(str::split_whitespace).collect();
    assert_eq!(row, ["bad,", "worse.txt", "2", "1", "2", "-"]);
    assert_eq!(program.run(&["feeds", "release", "bad, worse.txt"]), "Released 0 links.");
}
