use futures_util::future::join_all;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn of_32_callers_who_race_for_an_alias_exactly_one_wins() {
    let app = TestApp::start().await;
    let race = (0..32).map(|n| {
        let alias = ["sale", "Sale", "SALE"][n % 3];
        app.try_create(json!({ "custom_alias": alias, "long_url": format!("{URL}{n}") }))
    });
    let (won, lost): (Vec<_>, Vec<_>) =
        join_all(race).await.into_iter().partition(|a| a.status == 201);
    assert_eq!(won.len(), 1);
    lost.iter().for_each(|answer| answer.is_problem(409, "alias_taken", "taken"));
    app.visit("sALe").await.leads_to(&won[0].string("long_url"));
}

#[tokio::test]
async fn an_alias_in_any_script_answers_in_any_case() {
    let app = TestApp::start().await;
    for (alias, spellings) in [
        ("Menu", &["menu", "MENU", "mEnU."][..]),
        ("Меню", &["МЕНЮ", "меню"]),
        ("Café", &["cafe\u{301}", "CAFÉ"]),
        ("菜单/🍕", &["菜单%2F🍕", "菜单/🍕/"]),
        ("admin", &["admin"]),
    ] {
        let destination = format!("{URL}{}", alias.len() + spellings[0].len());
        let link = app.try_create(json!({ "custom_alias": alias, "long_url": destination })).await;
        assert_eq!(
            (&link.json["short_code"], &link.json["is_custom"]),
            (&json!(alias), &json!(true))
        );
        let path = link.string("short_url").replace("https://sho.rt/", "");
        for spelling in spellings.iter().chain([&path.as_str()]) {
            app.visit(spelling).await.leads_to(&destination);
        }
        let in_api = app.get(&format!("links/{}", alias.to_uppercase().replace('/', "%2F"))).await;
        assert_eq!(in_api.string("short_code"), alias);
    }
}

#[tokio::test]
async fn a_bad_or_reserved_alias_is_refused_with_its_cause() {
    let app = TestApp::start().await;
    for (alias, cause) in [("API", "/api"), ("-/x", "/-"), ("a b", "\" \""), ("", "1 to 128")] {
        app.try_create(json!({ "custom_alias": alias })).await.is_problem(
            400,
            "invalid_alias",
            cause,
        );
    }
}

#[tokio::test]
async fn a_generated_code_is_exact_but_for_trailing_punctuation() {
    let app = TestApp::start().await;
    let codes = app.create_many(20).await;
    let code = codes.iter().find(|code| code.to_lowercase() != **code).unwrap();
    for ending in ["/", ".", ",", ";", ":", "!", ")", ").", "%29"] {
        app.visit(&format!("{code}{ending}")).await.leads_to(URL);
    }
    for miss in [code.to_lowercase(), format!("{code}x"), format!("{code}/x"), "%FF".into()] {
        app.visit(&miss).await.is_page(404);
    }
    app.create(json!({ "custom_alias": code.to_lowercase(), "long_url": OTHER_URL })).await;
    app.visit(code).await.leads_to(URL);
    app.visit(&code.to_lowercase()).await.leads_to(OTHER_URL);
}

#[tokio::test]
async fn what_pasting_attaches_to_a_short_link_is_ignored() {
    let app = TestApp::start().await;
    for code in [app.create(json!({})).await, app.create(json!({ "custom_alias": "menü" })).await]
    {
        for end in [
            "%20", "\u{A0}", "\u{200B}", "\u{200E}", "\u{202C}", "\"", "'", "”", "]", ">", "。",
            "%0D%0A", "%22).%20",
        ] {
            app.visit(&format!("{code}{end}")).await.leads_to(URL);
        }
        app.visit(&format!("{code}%20x")).await.is_page(404);
    }
}
