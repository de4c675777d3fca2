//! The client's address and its geolocation, from the settings to the statistics.

use std::fs;

use hopwell_testkit::Mmdb;

use crate::support::*;

const IN_LEEDS: &str = "203.0.113.77";
const IN_LYON: &str = "2001:db8:aaaa:bbbb:cccc:dddd:eeee:77";
const FORWARDED: &str = "x-forwarded-for";

fn database(british_city: &str) -> Vec<u8> {
    (Mmdb::new("DBIP-City-Lite"))
        .add(["203.0.113.0/24"], &Mmdb::city("GB", "England", british_city))
        .add(["2001:db8::/32"], &Mmdb::city("FR", "Rhône", "Lyon"))
        .add(["127.0.0.0/8"], &Mmdb::city("NZ", "Otago", "Dunedin"))
        .bytes()
}

fn serve(flags: &[&str]) -> (Program, Server) {
    let program = Program::new();
    fs::write(program.path("places.mmdb"), database("Leeds")).unwrap();
    let server = program.serve(flags);
    (program, server)
}

/// Makes a new link, follows it once with each list of headers, and returns its statistics.
async fn stats_of(server: &Server, visits: &[&[(&str, &str)]]) -> Value {
    let code = server.create(json!({})).await;
    for headers in visits {
        let request = server.anonymous(Method::GET, &code).header("user-agent", BROWSER);
        let request = headers.iter().fold(request, |request, &(k, v)| request.header(k, v));
        Answer::to(request).await.leads_to(URL);
    }
    let stats = async || server.get(&format!("links/{code}/stats")).await.expect(200).json;
    eventually("the clicks show", async || stats().await["clicks"] == visits.len()).await;
    stats().await
}

/// The places of the visits, which must all be the same.
async fn place_of(server: &Server, visits: &[&[(&str, &str)]]) -> String {
    let stats = stats_of(server, visits).await;
    let parts = ["country", "region", "city"].map(|part| {
        assert_eq!(stats["breakdowns"][part][0]["clicks"], visits.len(), "{stats}");
        stats["breakdowns"][part][0]["value"].as_str().unwrap().to_owned()
    });
    parts.join("/")
}

#[tokio::test]
async fn only_a_trusted_proxy_is_believed() {
    let (_program, server) = serve(&["--geoip=places.mmdb", "--trusted-proxies=10.0.0.0/8"]);
    let claims = [(FORWARDED, IN_LEEDS), ("cf-ipcountry", "DE")];
    assert_eq!(place_of(&server, &[&claims]).await, "NZ/Otago/Dunedin");
    let stats = stats_of(&server, &[&claims, &[(FORWARDED, IN_LYON)]]).await;
    assert_eq!(stats["unique_visitors"], 1);
}

#[tokio::test]
async fn the_visitor_is_the_rightmost_untrusted_address() {
    let proxies = "--trusted-proxies=127.0.0.1, ::ffff:10.0.0.0/104";
    let (_program, server) = serve(&["--geoip=places.mmdb", proxies]);
    let chain = format!("{IN_LYON}, {IN_LEEDS}:4711, 10.1.2.3");
    let lines = [(FORWARDED, IN_LYON), (FORWARDED, IN_LEEDS), (FORWARDED, "10.1.2.3")];
    assert_eq!(place_of(&server, &[&[(FORWARDED, &chain)], &lines]).await, "GB/England/Leeds");
    assert_eq!(place_of(&server, &[&[(FORWARDED, IN_LYON)]]).await, "FR/Rhône/Lyon");
    let stats = stats_of(&server, &[&lines, &[(FORWARDED, &chain)], &lines[..1]]).await;
    assert_eq!(stats["unique_visitors"], 2);
}

#[tokio::test]
async fn a_proxys_country_wins_and_keeps_a_city_that_agrees() {
    let (_program, server) = serve(&["--geoip=places.mmdb", "--country-header=cf-ipcountry"]);
    let from_leeds = |country| [(FORWARDED, IN_LEEDS), ("cf-ipcountry", country)];
    let disagrees = from_leeds("DE");
    assert_eq!(place_of(&server, &[&disagrees]).await, "DE/unknown/unknown");
    let (agrees, tor) = (from_leeds("gb"), from_leeds("T1"));
    assert_eq!(place_of(&server, &[&agrees, &tor]).await, "GB/England/Leeds");
}

#[tokio::test]
async fn a_named_header_is_the_only_one_read_and_needs_no_database() {
    let (_program, server) = serve(&["--trusted-proxies=127.0.0.1", "--country-header=X-Geo"]);
    let headers = [("cf-ipcountry", "DE"), ("x-geo", "PT")];
    assert_eq!(place_of(&server, &[&headers]).await, "PT/unknown/unknown");
    assert_eq!(place_of(&server, &[&headers[..1]]).await, "unknown/unknown/unknown");
}

#[tokio::test]
async fn a_replaced_file_comes_into_force_unless_it_is_bad() {
    let (program, server) = serve(&["--geoip=places.mmdb", "--trusted-proxies=127.0.0.1"]);
    let new = database("York");
    for (bytes, news, place) in [
        (&new[..new.len() / 2], "the last good one is still used", "GB/England/Leeds"),
        (&new[..], "the new geoip file is loaded", "GB/England/York"),
    ] {
        fs::write(program.path("places.mmdb"), bytes).unwrap();
        eventually(news, async || server.log().contains(news)).await;
        assert_eq!(place_of(&server, &[&[(FORWARDED, IN_LEEDS)]]).await, place);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn no_address_is_stored_or_logged() {
    use std::net::{Ipv4Addr, Ipv6Addr};

    let (program, server) =
        serve(&["--geoip=places.mmdb", "--trusted-proxies=127.0.0.1", "--log-level=trace"]);
    stats_of(&server, &[&[(FORWARDED, IN_LEEDS)], &[(FORWARDED, IN_LYON)]]).await;
    Answer::to(server.api(Method::GET, "nothing").header(FORWARDED, IN_LEEDS)).await.expect(404);
    Answer::to(server.anonymous(Method::GET, "no").header(FORWARDED, IN_LYON)).await.expect(404);
    server.ask_to_stop();
    let mut kept = server.stopped().into_bytes();
    let mut paths = vec![program.path("hopwell-data")];
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => kept.extend(fs::read(path).unwrap()),
        }
    }

    let holds = |wanted: &[u8]| kept.windows(wanted.len()).any(|bytes| bytes == wanted);
    assert!(holds(b"Leeds") && holds(b"Lyon") && holds(b"stopped"));
    let v4 = IN_LEEDS.parse::<Ipv4Addr>().unwrap();
    let v6 = IN_LYON.parse::<Ipv6Addr>().unwrap();
    let (v4_reversed, v6_reversed) = (v4.to_bits().to_le_bytes(), v6.to_bits().to_le_bytes());
    for form in [
        &b"203.0.113"[..],
        b"2001:db8",
        &v4.octets(),
        &v6.octets()[..8],
        &v4_reversed,
        &v6_reversed,
    ] {
        assert!(!holds(form), "{form:?}");
    }
}
