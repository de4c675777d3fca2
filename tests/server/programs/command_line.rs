use hopwell_testkit::Receiver;

use crate::support::*;

fn client_of(server: &Server) -> Program {
    Program::new().env("HOPWELL_SERVER", &server.base).env("HOPWELL_KEY", &server.key)
}

#[tokio::test]
async fn links_come_from_standard_input_and_are_tagged_and_sorted() {
    let host = Program::new();
    let server = host.serve(&[]);
    let cli = client_of(&server);
    let run = |line: &str| cli.run(&Vec::from_iter(line.split(' ')));
    let input =
        b"\xEF\xBB\xBFexample.com/a\r\n\r\nnot an address\ncaf\xE9.com\n  https://example.com/a";
    let output = cli.output_with_input(&["shorten", "--reuse", "--tag=a", "--utm-source=x"], input);
    let (printed, errors) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    let link = printed.lines().next().unwrap();
    assert_eq!(
        (printed.as_str(), output.status.code()),
        (&*format!("{link}\n\n\n\n{link}\n"), Some(1))
    );
    assert!(errors.starts_with("line 3: The destination is not"), "{errors}");
    assert!(errors.contains("line 4: It is not UTF-8"), "{errors}");

    let code = link.rsplit('/').next().unwrap();
    server.visit(code).await.leads_to("https://example.com/a?utm_source=x");
    assert!(run(&format!("edit {code} --add-tag b --add-tag c --remove-tag a")).contains("b, c"));
    assert_eq!(
        run("shorten example.com/b --external-id 1"),
        run("shorten example.com/c --external-id 1")
    );
    server.metric_reaches("hopwell_clicks_stored_total", 1).await;
    let first = |list: String| list.lines().nth(1).unwrap().starts_with(code);
    assert_eq!(
        (first(run("links --sort clicks")), first(run("links --updated-since 1h"))),
        (true, false)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_webhook_is_added_tried_paused_and_removed() {
    let (host, receiver) = (Program::new(), Receiver::start().await);
    let server = host.serve(&["--outbound-allow=127.0.0.1"]);
    let cli = client_of(&server);
    let run = |line: &str| cli.run(&Vec::from_iter(line.split(' ')));
    assert!(
        run(&format!("webhooks add {} --event link.created,link.deleted", receiver.url))
            .starts_with("whsec_")
    );
    let id = server.get("webhooks").await.each("webhooks", "id").remove(0);
    assert!(run(&format!("webhooks test {id}")).contains("delivered"));
    receiver.answer_with(500);
    let event = &receiver.received()[0].headers["webhook-id"];
    assert_eq!(cli.output(&["webhooks", "resend", &id, event]).status.code(), Some(1));
    assert!(run(&format!("webhooks deliveries {id}")).contains("failed  500"));
    assert!(run(&format!("webhooks pause {id}")).contains("by_user"));
    assert!(run(&format!("webhooks edit {id} --event link.clicked")).contains("link.clicked"));
    assert_eq!(run(&format!("webhooks remove {id}")), "Removed.");
}
