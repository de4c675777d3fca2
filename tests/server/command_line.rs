//! The client commands and `hopwell admin`.

use crate::support::*;

fn client_of_new_server(flags: &[&str]) -> (Program, Server) {
    let program = Program::new();
    let server = program.serve(flags);
    (program.env("HOPWELL_SERVER", &server.base).env("HOPWELL_KEY", &server.key), server)
}

fn json_of(program: &Program, args: &[&str]) -> Value {
    serde_json::from_str(&program.run(&[args, &["--json"]].concat())).unwrap()
}

#[tokio::test]
async fn a_link_is_managed_from_start_to_end() {
    let (program, server) = client_of_new_server(&["--public-url=https://example.net/s"]);
    let short_url = program.run(&["shorten", "example.com", "--alias=docs/é", "--expires=30d"]);
    assert_eq!(short_url, "https://example.net/s/docs/%C3%A9");
    assert!(json_of(&program, &["show", "docs/é"])["expires_at"].is_string());
    server.visit("docs/é").await.leads_to(URL);
    eventually("the click shows", async || {
        json_of(&program, &["stats", &short_url])["clicks"] == 1
    })
    .await;

    let edit = ["edit", &short_url, "--url", OTHER_URL, "--expires=never", "--tag=a", "--pause"];
    let edited = json_of(&program, &edit);
    let fields = ["long_url", "expires_at", "tags", "status"].map(|field| &edited[field]);
    assert_eq!(json!(fields), json!([OTHER_URL, null, ["a"], "paused"]));
    assert!(program.run(&["edit", "docs/é", "--resume"]).contains("Status       active"));
    assert!(program.run(&["history", "docs/é"]).contains(OTHER_URL));

    assert_eq!(program.run(&["delete", "docs/é"]), "Deleted.");
    server.visit("docs/é").await.expect(410);
}

#[tokio::test]
async fn links_are_listed_across_pages_and_cannot_steer_the_terminal() {
    let (program, server) = client_of_new_server(&["--create-rate=off"]);
    server.create(json!({ "custom_alias": "first", "title": "a\r\nb\u{202E}c" })).await;
    server.create_many(1_000).await;
    assert_eq!(program.run(&["links"]).lines().count(), 1 + 50);
    assert_eq!(json_of(&program, &["links", "--all"])["links"][1_000]["short_code"], "first");
    let table = program.run(&["links", "--search=first"]);
    assert!(table.ends_with(r"https://example.com/  a\r\nb\u{202e}c"), "{table}");
}

#[tokio::test]
async fn stats_cover_a_link_a_tag_or_everything() {
    let (program, server) = client_of_new_server(&[]);
    server
        .create(json!({ "custom_alias": "flyer", "title": "a\u{202E}b", "tags": ["print"] }))
        .await;
    server.create(json!({ "custom_alias": "post" })).await;
    for path in ["flyer?qr", "flyer", "flyer", "post"] {
        server.visit(path).await.leads_to(URL);
    }
    eventually("the clicks show", async || json_of(&program, &["stats"])["clicks"] == 4).await;
    let shows = |args: &[&str], expected: &str| {
        let text = program.run(&[&["stats"], args].concat());
        assert!(text.contains(expected), "no {expected:?} in {text}");
    };
    shows(&[], "LINK\nflyer (a\\u{202e}b)  3  75%\npost                1  25%\n");
    shows(&["flyer"], "SOURCE\nlink  2  67%\nqr    1  33%");
    shows(&["--top=1"], "LINK\nflyer (a\\u{202e}b)  3  75%\n\n");
    shows(&["--tag=print", "-f", "source=qr", "-f", "OS=Linux"], "Clicks    1\nVisitors  1\n");
    shows(&["--from=2h", "--interval=hour", "--tz=Asia/Kathmandu"], "Kathmandu\nClicks    4\n");
    shows(&["--from=2020-01-01", "--to=2020-03-31", "--interval=month"], "2020-01 to 2020-03, UTC");

    let csv = server.api(Method::GET, "stats?format=csv&to=2020-01-31").send().await.unwrap();
    let printed = program.output(&["stats", "--csv", "--to=2020-01-31"]).stdout;
    assert_eq!(printed, csv.bytes().await.unwrap());
    program.fails(&["stats", "nothing", "--csv"], "no such link");
    program.fails(&["stats", "--from=soon"], "`from`");
    program.fails(&["stats", "--tz=Mars/Olympus"], "`tz`");
    assert_eq!(program.output(&["stats", "--filter=colour=red"]).status.code(), Some(2));
}

#[test]
fn never_outlasts_the_servers_default_lifetime() {
    let (program, _server) = client_of_new_server(&["--default-ttl=1d"]);
    assert!(json_of(&program, &["shorten", URL])["expires_at"].is_string());
    assert!(json_of(&program, &["shorten", URL, "--expires=never"])["expires_at"].is_null());
}

#[test]
fn a_failure_is_one_line_that_says_what_to_do() {
    let (program, server) = client_of_new_server(&[]);
    program.fails(&["shorten", "menu"], "not a web address");
    program.fails(&["shorten", URL, "--expires=soon"], "RFC 3339");
    program.fails(&["edit", "menu"], "say what to change");
    program.fails(&["delete", "https://elsewhere.example/menu"], "short links start with");
    program.fails(&["links", "--key="], "set HOPWELL_KEY");
    program.fails(&["links", "--key=wrong"], "not known");
    program.fails(&["links", "--server", &format!("{}/wrong", server.base)], "answered 404");
    let refused = program.output(&["show", "nothing", "--json"]);
    let problem: Value = serde_json::from_slice(&refused.stdout).unwrap();
    assert_eq!((refused.status.code(), &problem["code"]), (Some(1), &json!("not_found")));
    drop(server);
    program.fails(&["links"], "cannot reach");
}

#[tokio::test]
async fn a_lost_key_is_replaced_whether_or_not_the_server_runs() {
    let program = Program::new();
    program.fails(&["admin", "issue-key"], "no Hopwell data");
    let server = program.serve(&[]);
    let (member, _) = server.add_user("member@example.com", "member").await;
    let admins = program.run(&["admin", "issue-key"]);
    assert_eq!(server.with_key(&admins).get("me").await.string("role"), "admin");
    drop(server);

    assert!(
        program
            .run(&["admin", "users"])
            .ends_with(&format!("{member}  member  member@example.com"))
    );
    program.fails(&["admin", "issue-key", "--user=nobody"], "no such user");
    let members = program.run(&[
        "admin",
        "issue-key",
        "--user=Member@example.com",
        "--data-dir=hopwell-data",
    ]);
    assert_eq!(program.serve(&[]).with_key(&members).get("me").await.string("id"), member);
}

#[test]
fn completions_know_the_commands_and_the_settings() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Program::new().run(&["completions", shell]);
        assert!(script.contains("shorten") && script.contains("data-dir"), "{shell}");
    }
}

#[tokio::test]
async fn a_stranger_can_shorten_and_an_owner_is_told_what_is_held_against_a_link() {
    let (program, server) = client_of_new_server(&["--anonymous"]);
    let stranger = Program::new().env("HOPWELL_SERVER", &server.base);
    let made = stranger.output(&["shorten", "https://bank.example@bad.example/"]);
    assert!(String::from_utf8(made.stderr).unwrap().contains("in front of its real host"));
    let short_url = String::from_utf8(made.stdout).unwrap();
    for command in ["show", "history"] {
        assert!(program.run(&[command, short_url.trim()]).contains("in front of its real host"));
    }
    stranger.fails(&["links"], "set HOPWELL_KEY");
}

#[tokio::test]
async fn a_campaign_is_set_up_on_another_domain() {
    let (program, server) = client_of_new_server(&["--public-url=https://sho.rt"]);
    program.run(&["domains", "add", "Go.Example", "--home", URL]);
    let table = program.run(&["domains", "edit", "go.example", "--home=", "--not-found", URL]);
    assert!(
        table.ends_with("go.example  active   -     https://example.com/  -            -"),
        "{table}"
    );
    let short_url = program.run(
        &[
            &["shorten", URL, "--alias=a", "--domain=go.example", "--starts=1h", "--max-clicks=5"]
                [..],
            &["--password=sesame", "--forward-query", "--rule", "country=DE, AT os=ios", OTHER_URL],
            &["--split", "70", URL, "--split", "30%", OTHER_URL],
        ]
        .concat(),
    );
    assert_eq!(short_url, "https://go.example/a");
    let link = server.get("links/a?domain=go.example").await.json;
    let rule = json!({ "country": ["DE", "AT"], "os": ["ios"], "long_url": OTHER_URL });
    let fields =
        ["status", "max_clicks", "has_password", "forward_query", "rules"].map(|f| &link[f]);
    assert_eq!(json!(fields), json!(["scheduled", 5, true, true, [rule]]));
    assert!(program.run(&["show", &short_url]).contains(&format!("weight=30 {OTHER_URL}")));
    program.fails(&["show", "a"], "no such link");
    program.fails(&["edit", &short_url, "--rule", "DE", URL], "country=DE");

    let undo = ["--starts=none", "--max-clicks=none", "--password=", "--forward-query=false"];
    let edit = ["edit", "a", "--domain=go.example", "--no-rules", "--no-split"];
    assert!(program.run(&[&edit[..], &undo].concat()).ends_with("Expires      -"));
    assert!(program.run(&["history", &short_url]).contains("has_password"));
    assert!(program.run(&["domains", "remove", "go.example"]).contains("retired"));
}

#[tokio::test]
async fn links_move_from_one_server_to_another() {
    let (program, server) = client_of_new_server(&[]);
    let file = format!("Kürzel;Ziel;Erstellt\na;{URL};03/04/2025\nb;no address;\n");
    std::fs::write(program.path("old.csv"), file).unwrap();
    program.fails(&["import", "old.csv"], "--date-order");
    program.fails(&["import", "missing.csv"], "cannot read missing.csv");
    for (flags, summary, status) in [(&["--dry-run"][..], "Dry run", 404), (&[], "1 created", 302)]
    {
        let output = program.output(&[&["import", "old.csv", "--date-order=dmy"], flags].concat());
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(printed.contains("Row 3: ") && printed.contains(summary), "{printed}");
        assert_eq!(output.status.code(), Some(1));
        server.visit("a").await.expect(status);
    }

    assert_eq!(program.run(&["export", "-o", "links.jsonl"]), "");
    let (other, _server) = client_of_new_server(&[]);
    let export = program.path("links.jsonl");
    assert_eq!(json_of(&other, &["import", export.to_str().unwrap()])["created"], 1);
    let without_server =
        |csv: String| csv.lines().nth(1).unwrap().split(',').skip(2).take(14).collect::<String>();
    assert_eq!(without_server(other.run(&["export"])), without_server(program.run(&["export"])));
    program.fails(&["export", "-o", "links.jsonl", "--status=none"], "status");
    assert!(std::fs::read_to_string(export).unwrap().starts_with("{\"short_code\":\"a\""));
}
