//! The dashboard's reports: their controls, their cards, and several side by side.

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use hopwell_core::{
    Place,
    ports::{Credit, Places},
};

use super::*;

/// Puts visitors in Paris, Texas, and then always in Paris, France.
#[derive(Debug, Default)]
struct Parises(AtomicUsize);

impl Places for Parises {
    fn locate(&self, _: IpAddr) -> Place {
        let is_first = self.0.fetch_add(1, Ordering::Relaxed) == 0;
        let (country, region) = if is_first { ("US", "Texas") } else { ("FR", "Île-de-France") };
        Place {
            country: country.parse().ok(),
            region: Some(region.into()),
            city: Some("Paris".into()),
        }
    }

    fn credit(&self) -> Option<Credit> {
        None
    }
}

/// One click on 1 January, and two on the 9th.
async fn visited() -> (TestApp, Session) {
    let app = TestApp::with(|setup| setup.config.places = Some(Arc::new(Parises::default()))).await;
    app.create(json!({ "custom_alias": "a", "title": "<Menu>", "tags": ["Print"] })).await;
    app.create(json!({ "custom_alias": "b" })).await;
    arrive(&app, "a", "https://t.co/").await;
    app.metric_reaches(STORED, 1).await;
    app.clock.advance(8 * DAY);
    arrive(&app, "a", "https://x.com/").await;
    arrive(&app, "b", "").await;
    app.metric_reaches(STORED, 3).await;
    let session = app.admin_session().await;
    (app, session)
}

#[tokio::test]
async fn places_of_one_name_have_a_row_each_with_a_flag_and_a_filter() {
    let (app, session) = visited().await;
    let city = |clicks, country, region| json!({ "value": "Paris", "clicks": clicks, "country": country, "region": region });
    assert_eq!(
        app.get("stats").await.json["breakdowns"]["city"],
        json!([city(2, "FR", "Île-de-France"), city(1, "US", "Texas")])
    );
    assert!(app.get("stats?format=csv").await.text.contains("city,\"Paris (Texas, US)\",1"));

    let page = session.get("analytics").await;
    for text in [
        "?city=Paris&#38;country=US&#38;region=Texas\"",
        "Texas, United States",
        "<title>France: 2 clicks</title>",
    ] {
        page.shows(200, text);
    }
    let pictures =
        page.text.split("=\"/-/assets/").skip(1).filter_map(|rest| rest.split('"').next());
    let pictures = Vec::from_iter(pictures.filter(|path| path.ends_with(".svg")));
    assert!(
        ["flag-US", "icon-X", "icon-Firefox", "world"]
            .iter()
            .all(|name| pictures.iter().any(|path| path.contains(name)))
    );
    for path in pictures {
        assert_eq!(
            session.get(&format!("assets/{path}")).await.header("content-type"),
            "image/svg+xml"
        );
    }
}

#[tokio::test]
async fn a_report_has_its_change_its_zone_and_only_the_cards_with_something_to_say() {
    let (_app, session) = visited().await;
    let page = session.get("analytics?range=7d&tz=America/Los_Angeles").await;
    for text in [
        "<dd>2<span class=\"badge good\" title=\"1 in the period before\">+100%",
        "26 Dec 2029 – 1 Jan 2030</th>",
        "Tue 8 Jan 2030</th><td class=\"end\">2</td>",
        "?range=last-month&#38;tz=America%2FLos_Angeles\"",
        "/-/links/a?range=7d&#38;tz=America%2FLos_Angeles\"",
        "<bdi>/a</bdi> <bdi class=\"muted\">&#60;Menu&#62;</bdi>",
        "?range=7d&#38;referrer_site=X&#38;",
    ] {
        page.shows(200, text);
    }
    for absent in ["<h2>Sources", "UTM sources", "Conversion rate", "x.com"] {
        assert!(!page.text.contains(absent), "{absent}");
    }
    let site = session.get("analytics?referrer_site=X").await;
    assert!(site.text.contains("<bdi>t.co<") && site.text.contains("<bdi>x.com<"));

    for (range, before) in [
        ("month", "1 Dec 2029 – 9 Dec 2029, up"),
        ("last-month", "1 Nov 2029 – 30 Nov 2029."),
        ("year", "1 Jan 2029 – 9 Jan 2029, up"),
    ] {
        session
            .get(&format!("analytics?range={range}"))
            .await
            .shows(200, &format!("against {before}"));
    }
    let all_time = session.get("links/a?range=all").await;
    assert_eq!(all_time.between("<input type=\"date\" value=\"20", "\""), Some("30-01-01"));
    assert!(!all_time.text.contains("period before"));
    session.cookies.lock().unwrap().insert("hopwell_zone".into(), "Asia/Tokyo".into());
    session.get("analytics").await.shows(200, "?range=yesterday&#38;tz=Asia%2FTokyo");
    session.get("analytics?tz=Mars").await.faults(200, "tz", "Choose a time zone");
}

#[tokio::test]
async fn links_and_tags_stand_side_by_side_and_clicks_are_listed() {
    let (_app, session) = visited().await;
    let chosen =
        session.post("selection", &[("action", "compare"), ("code", "a"), ("code", "b")]).await;
    chosen.goes_on_to("/-/compare?link1=a&link2=b");
    let page =
        session.get("compare?link1=sho.rt/b&tag2=print&link3=b&link4=nothing&tag5=typo").await;
    for text in [
        "Wed 9 Jan 2030</th><td class=\"end\">1</td><td class=\"end\">1</td></tr>",
        "nothing</bdi> is left out",
        "There is no such tag.",
        "name=\"link3\" list",
    ] {
        page.shows(200, text);
    }

    let list = session.get("clicks?link=a&country=US&tz=Asia/Tokyo").await;
    list.shows(200, "<td>1 Jan 2030, 09:00</td>");
    assert_eq!(list.text.matches("<td>9 Jan").count(), 0);
    assert_eq!(session.get("clicks").await.text.matches("<td>9 Jan").count(), 2);
}

#[tokio::test]
async fn a_link_says_how_much_of_its_total_was_imported() {
    let app = TestApp::start().await;
    let file = format!("code,url,clicks\nold,{URL},1200\n");
    Answer::to(app.api(Method::POST, "import").body(file)).await.expect(200);
    arrive(&app, "old", "").await;
    app.metric_reaches(STORED, 1).await;
    assert_eq!(app.get("links/old/stats").await.json["imported_clicks"], 1200);
    let page = app.admin_session().await.get("links/old").await;
    ["1,201 clicks since", "1,200 of them imported", "imported with 1,200 clicks"]
        .iter()
        .for_each(|text| page.shows(200, text));
}
