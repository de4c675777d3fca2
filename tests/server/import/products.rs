//! Other products' files, and links that must redirect as they did there.

use std::fs;

use super::*;

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";

fn fixture(path: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/fixtures/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

async fn empty_server() -> TestApp {
    TestApp::with(|setup| setup.config.public_url = "https://sho.example".parse().unwrap()).await
}

async fn check_samples(folder: &str) {
    let samples = fixture(&format!("{folder}/expected.json"));
    let samples: serde_json::Map<_, _> = serde_json::from_slice(&samples).unwrap();
    for (name, expected) in samples {
        let (app, file) = (empty_server().await, fixture(&format!("{folder}/{name}")));
        let links = expected["links"].as_array().unwrap();
        let count = expected["created"].as_u64().unwrap_or(links.len() as u64);
        let failed = expected["failed"].as_u64().unwrap();
        assert_eq!(app.rehearse_and_import(&file).await.counts(), [count, 0, failed], "{name}");
        assert_eq!(app.rehearse_and_import(&file).await.counts(), [0, count, failed], "{name}");
        for wanted in links {
            let code = wanted["short_code"].as_str().unwrap();
            let link = app.get(&format!("links/{}", code.replace('/', "%2F"))).await.expect(200);
            for (field, value) in wanted.as_object().unwrap() {
                assert_eq!(&link.json[field], value, "{name}: {code}: {field}");
            }
            if link.json["status"] == "active" {
                app.visit(code).await.leads_to(&link.string("long_url"));
            }
        }
    }
}

#[tokio::test]
async fn each_products_export_gives_its_links_once() {
    check_samples("import").await;
}

#[tokio::test]
async fn files_that_are_easy_to_misread_give_their_links_once() {
    check_samples("misread").await;
}

#[tokio::test]
async fn dubs_links_redirect_as_they_did() {
    let app = empty_server().await;
    let outcome = app.import(fixture("misread/dub-api.json")).await;
    assert_eq!(outcome.json["ignore_case"], true);
    assert!(outcome.has_note("as they did at Dub") && outcome.has_note("rules for countries"));
    app.visit("Summer?a=1").await.leads_to("https://example.com/summer?a=1");
    let request = app.anonymous(Method::GET, "summer").header("user-agent", IPHONE);
    Answer::to(request).await.leads_to("https://example.com/ios");
    let rule = json!({ "country": ["DE"], "long_url": "https://example.com/de" });
    assert_eq!(app.get("links/summer").await.json["rules"][1], rule);
}

#[tokio::test]
async fn ignore_case_makes_aliases_of_the_codes_that_can_be() {
    let app = TestApp::start().await;
    let (_, member) = app.add_user("member@example.com", "member").await;
    let file = format!("code,url\nMenu,{URL}\nMENU,{OTHER_URL}\nmenu,{URL}\nQ=A,{URL}");
    for query in ["ignore_case&dry_run", "ignore_case=true"] {
        let outcome = member.try_import(query, &file).await.expect(200);
        assert_eq!(outcome.counts(), [2, 1, 1]);
        outcome.has_problems(&[(3, "another letter case")]);
        outcome.has_rows("warnings", &[(5, "must be exact")]);
        assert!(outcome.has_note("Codes answer in any letter case."));
    }
    app.visit("mENU").await.leads_to(URL);
    assert_eq!(app.import(format!("code,url\nb,{URL}")).await.json["ignore_case"], false);
}
