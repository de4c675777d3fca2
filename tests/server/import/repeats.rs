use std::collections::HashSet;

use super::*;

#[tokio::test]
async fn nothing_is_overwritten_and_a_bad_row_stops_nothing() {
    let app = TestApp::start().await;
    for alias in ["same", "other", "deleted"] {
        app.create(json!({ "custom_alias": alias, "title": "Mine" })).await;
    }
    app.delete("links/deleted").await.expect(204);
    let before = app.all_links().await;
    let file = format!(
        "code,url,title,clicks\nsame,{URL},New,5\nother,{OTHER_URL}\ndeleted,{URL}\n\n\
         bad,mailto:a@example.com\nloop,https://sho.rt/loop\nnew,{URL}\nnew,{URL}\nnew,{OTHER_URL}"
    );
    let outcome = app.rehearse_and_import(file).await;
    assert_eq!(outcome.counts(), [1, 2, 5]);
    outcome.has_problems(&[
        (3, "taken"),
        (4, "deleted"),
        (6, "mailto"),
        (7, "short link"),
        (10, "taken"),
    ]);
    assert_eq!(app.all_links().await[1..], before);
    app.visit("new").await.leads_to(URL);
}

#[tokio::test]
async fn a_row_without_a_code_is_known_by_owner_content_and_occurrence() {
    let app = TestApp::start().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let file = format!("url\n{URL}\n{OTHER_URL}\n{URL}\n");
    assert_eq!(app.rehearse_and_import(&file).await.counts(), [3, 0, 0]);
    assert_eq!(member.rehearse_and_import(&file).await.counts(), [3, 0, 0]);

    let links = app.get("links").await.each("links", "short_code");
    app.edit(&links[0], json!({ "url": "https://example.net/" })).await.expect(200);
    app.delete(&format!("links/{}", links[1])).await.expect(204);
    app.clock.advance(3_650 * DAY);
    let app = app.restart(|_| {}).await;
    let longer = format!("owner,url\nx,{OTHER_URL}\ny,{URL}\nz,{URL}\nmore,{URL}\n");
    assert_eq!(app.rehearse_and_import(&longer).await.counts(), [2, 2, 0]);
    assert_eq!(app.rehearse_and_import(&longer).await.counts(), [0, 4, 0]);
    app.visit(&links[1]).await.expect(410);
}

#[tokio::test]
async fn a_repeat_finishes_an_import_whose_answer_was_lost() {
    let app = TestApp::start().await;
    for file in [format!("code,url,clicks\na,{URL},7"), format!("url,clicks\n{URL},7")] {
        app.chaos.acknowledgements_lost.set(true);
        app.try_import("", &file).await.is_problem(503, "unavailable", "fault");
        app.chaos.acknowledgements_lost.set(false);
        for _ in 0..2 {
            assert_eq!(app.import(&file).await.counts(), [0, 1, 0]);
            assert_eq!(app.all_links().await[0]["clicks"], 7);
        }
    }
}

#[tokio::test]
async fn neither_a_crash_nor_a_race_makes_a_duplicate() {
    const ROWS: usize = 32_000;
    let row =
        |n| format!("{},{URL}{n},{n}\n", if n % 2 == 0 { format!("c{n}") } else { "".into() });
    let file = format!("code,url,clicks\n{}", (0..ROWS).map(row).collect::<String>());
    let program = Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY);
    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    let request = admin.api(Method::POST, "import").body(file.clone());
    let (interrupted, ()) = tokio::join!(Answer::if_any(request), async {
        let has_begun = async || admin.metric("hopwell_links_created_total").await > 0;
        eventually("it has begun", has_begun).await;
        drop(server);
    });
    assert!(interrupted.is_err());

    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    let (first, second) = tokio::join!(admin.import(&file), admin.import(&file));
    assert_eq!([first.counts()[2], second.counts()[2]], [0, 0]);
    let links = admin.all_links().await;
    let is_right = |link: &&Value| link["long_url"] == format!("{URL}{}", link["clicks"]);
    let urls: HashSet<_> = links.iter().filter(is_right).map(|link| &link["long_url"]).collect();
    assert_eq!((links.len(), urls.len()), (ROWS, ROWS));
}

#[tokio::test]
async fn a_corrected_row_without_a_code_is_not_taken_for_a_later_one() {
    let app = TestApp::start().await;
    let file = |date| format!("url,clicks,expires\n{URL},1,{date}\n{URL},2,\n");
    assert_eq!(app.import(file("soon")).await.counts(), [1, 0, 1]);
    assert_eq!(app.rehearse_and_import(file("2031-01-01")).await.counts(), [1, 1, 0]);
    let clicks: Vec<_> = app.all_links().await.iter().map(|link| link["clicks"].clone()).collect();
    assert_eq!(clicks, [1, 2]);
}

#[tokio::test]
async fn a_row_without_a_code_is_new_if_its_title_or_tags_differ() {
    let app = TestApp::start().await;
    app.import(format!("url,title,tags\n{URL},Poster,print;spring")).await;
    let short_url = app.all_links().await[0]["short_url"].as_str().unwrap().to_owned();
    let file = format!(
        "url,title,tags\n{URL},Mail,print;spring\n{URL},Poster,\n{URL},Poster,Spring;print"
    );
    let outcome = app.rehearse_and_import(file).await;
    assert_eq!(outcome.counts(), [2, 1, 0]);
    outcome.has_rows("warnings", &[(4, &short_url)]);
    assert!(outcome.has_note("Links that have no code, and get a new one: 2."));
}
