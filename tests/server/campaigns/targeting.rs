use std::collections::HashMap;

use hopwell_testkit::Mmdb;

use super::*;

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 \
                      (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1";

#[tokio::test]
async fn the_first_matching_rule_wins_and_the_rest_fall_through() {
    let app = behind_a_proxy().await;
    let to = |page: &str| format!("{URL}{page}");
    let rules = json!([
        { "country": ["de"], "os": ["iOS"], "long_url": to("both") },
        { "language": ["fr"], "long_url": to("french") },
        { "device": ["mobile"], "long_url": to("mobile") },
    ]);
    let code = app.create(json!({ "rules": rules })).await;
    for (agent, country, language, page) in [
        (IPHONE, "DE", "fr", "both"),
        (IPHONE, "CH", "fr-CH,de;q=0.5", "french"),
        (IPHONE, "CH", "de,fr;q=0.9", "mobile"),
        (BROWSER, "DE", "", ""),
    ] {
        let headers =
            [("user-agent", agent), ("x-country", country), ("accept-language", language)];
        app.visit_with(&code, &headers).await.leads_to(&to(page));
    }
    let variants = &app.report_with(&code, 4, 0).await["breakdowns"]["variant"];
    assert_eq!(variants.as_array().unwrap().len(), 4, "{variants}");
}

#[tokio::test]
async fn a_country_comes_from_the_database_and_not_from_a_strangers_header() {
    let program = Program::new();
    let places = Mmdb::new("DBIP-City-Lite")
        .add(["127.0.0.0/8"], &Mmdb::city("NZ", "Otago", "Dunedin"))
        .bytes();
    std::fs::write(program.path("places.mmdb"), places).unwrap();
    let server = program.serve(&["--geoip=places.mmdb"]);
    let rules =
        json!([{ "country": ["DE"], "url": SECRET }, { "country": ["NZ"], "url": OTHER_URL }]);
    let code = server.create(json!({ "rules": rules })).await;
    server.visit_with(&code, &[("cf-ipcountry", "DE")]).await.leads_to(OTHER_URL);
}

#[tokio::test]
async fn a_split_goes_by_weight_and_is_the_same_for_a_returning_visitor() {
    let app = behind_a_proxy().await;
    let long = format!("{URL}{}", "x".repeat(500));
    let split = [(OTHER_URL, 3), (&long, 1), (SECRET, 0)];
    let split = split.map(|(url, weight)| json!({ "long_url": url, "weight": weight }));
    let code = app.create(json!({ "split": split })).await;
    let round = async |app: &TestApp| {
        let mut locations = Vec::new();
        for n in 0..400 {
            let address = format!("203.0.{}.{}", n / 200, n % 200);
            let headers = [("user-agent", BROWSER), ("x-forwarded-for", &address)];
            locations.push(app.visit_with(&code, &headers).await.header("location").to_owned());
        }
        locations
    };
    let first = round(&app).await;
    let mut counts = HashMap::<_, u64>::new();
    first.iter().for_each(|location| *counts.entry(location.as_str()).or_default() += 1);
    // The range allows seven standard deviations.
    assert!(counts.len() == 2 && (240..360).contains(&counts[OTHER_URL]), "{counts:?}");

    let variants = &app.report_with(&code, 400, 0).await["breakdowns"]["variant"];
    assert_eq!(variants[0], json!({ "value": OTHER_URL, "clicks": counts[OTHER_URL] }));
    assert!(variants[1]["value"].as_str().unwrap().starts_with(&format!("{}…", &long[..200])));

    let app = app.restart(|setup| setup.proxies.trusted.push("127.0.0.1/32".parse().unwrap()));
    assert_eq!(round(&app.await).await, first);
}
