//! Links that lead to this server's own short links.

use super::*;

#[tokio::test]
async fn a_row_that_points_at_a_plain_link_of_the_same_owner_gets_its_destination() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "stored", "forward_query": true })).await;
    // The last row is in a later batch than those that need it.
    let filler: String = (0..10_000).map(|n| format!("f{n},{URL}\n")).collect();
    let file = format!(
        "code,url\na,https://sho.rt/STORED?x=1#top\nb,https://sho.rt/c/\nc,http://sho.rt/last?x=1\n\
         {filler}last,{OTHER_URL}"
    );
    let outcome = app.rehearse_and_import(&file).await;
    assert_eq!(outcome.counts(), [10_004, 0, 0]);
    outcome.has_rows("warnings", &[(2, "sho.rt/STORED"), (3, "sho.rt/c/"), (4, "sho.rt/last")]);
    app.visit("a").await.leads_to(&format!("{URL}?x=1#top"));
    app.visit("b").await.leads_to(OTHER_URL);
    app.visit("c").await.leads_to(OTHER_URL);
}

#[tokio::test]
async fn a_row_that_points_at_any_other_short_link_is_bad() {
    let app = TestApp::start().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    app.create(json!({ "custom_alias": "theirs" })).await;
    member.create(json!({ "custom_alias": "locked", "password": "a long secret" })).await;
    let pointers = ["theirs", "locked", "off", "ending", "missing", "p6", "p5"];
    let rows = pointers.iter().zip(0..).map(|(code, n)| format!("p{n},https://sho.rt/{code}\n"));
    let rows: String = rows.collect();
    let file = format!("code,url,paused,expires\n{rows}off,{URL},1\nending,{URL},,2099-01-01");
    let outcome = member.rehearse_and_import(file).await;
    let causes = ["not yours", "a password", "not active", "an expiry", "neither", "loop", "loop"];
    outcome.has_problems(&(2..).zip(causes).collect::<Vec<_>>());
    assert_eq!(
        outcome.each("samples", "short_url"),
        ["https://sho.rt/off", "https://sho.rt/ending"]
    );
}

#[tokio::test]
async fn a_link_cannot_lead_to_itself_by_way_of_www() {
    let app = TestApp::start().await;
    let to = |path: &str| json!({ "custom_alias": "loop", "long_url": format!("https://www.sho.rt/{path}") });
    app.try_create(to("Loop/?a")).await.expect(400);
    app.create(to("about")).await;
    let edit = json!({ "long_url": "http://www.sho.rt/loop" });
    assert!(app.edit("loop", edit).await.expect(400).text.contains("loop"));
    let file = "code,url\nagain,https://www.sho.rt/again\npage,https://www.sho.rt/again";
    app.rehearse_and_import(file).await.has_problems(&[(2, "loop")]);
}
