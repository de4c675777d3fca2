//! Any set of links, written in any layout that the manual describes, comes back as the same set.

use std::collections::BTreeMap;

use fastrand::Rng;
use hopwell_exchange::Hints;
use serde_json::{Map, Value, json};

use crate::check::read;

/// Codes and their destinations.
type Links = BTreeMap<String, String>;

/// Every word of this file is a heading, a key that holds links, or close to one.
const NAMES: &str = include_str!("../../src/columns/names.rs");
const COMMON_NAMES: [&str; 20] = [
    "url",
    "link",
    "links",
    "code",
    "slug",
    "title",
    "long_url",
    "short_url",
    "website",
    "target",
    "to",
    "from",
    "data",
    "status",
    "meta",
    "redirect",
    "domain",
    "id",
    "key",
    "link_1",
];

fn links(rng: &mut Rng, names: &[&str], size: usize) -> Links {
    let link = |number| {
        let code = match rng.u8(..4) {
            0 => (0..rng.usize(1..8)).map(|_| rng.alphanumeric()).collect(),
            1 => (*rng.choice(names).unwrap()).to_owned(),
            _ => rng.choice(COMMON_NAMES).unwrap().to_owned(),
        };
        (code, format!("https://site{}.example/page{number}", rng.u8(..3)))
    };
    (0..size).map(link).collect()
}

fn table(links: &Links, header: &str, row: &str) -> String {
    let rows = links.iter().map(|(code, url)| row.replace("$URL", url).replace("$CODE", code));
    [header.to_owned()].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

fn layouts(links: &Links) -> Vec<String> {
    let map = |value: fn(&str) -> Value| -> Map<_, _> {
        links.iter().map(|(code, url)| (code.clone(), value(url))).collect()
    };
    let list: Vec<_> =
        links.iter().map(|(code, url)| json!({ "slug": code, "url": url })).collect();
    let documents = [
        json!(list),
        json!({ "data": { "links": list }, "total": list.len() }),
        json!(links.iter().collect::<Vec<_>>()),
        json!(map(|url| json!(url))),
        json!({ "redirects": map(|url| json!(url)) }),
        json!(map(|url| json!({ "url": url }))),
        json!(map(|url| json!({ "target": url, "clicks": 1 }))),
        json!({ "links": map(|url| json!({ "url": url, "title": "A page" })) }),
    ];
    let mut files = vec![
        table(links, "code,url", "$CODE,$URL"),
        table(links, "Destination;Alias", "$URL;$CODE"),
        table(links, "from\tto", "/$CODE\t$URL"),
        table(links, "My links\n\nshort link|long url", "https://sho.rt/$CODE|$URL"),
        table(links, "", r#"{"short_code": "$CODE", "long_url": "$URL"}"#),
        table(links, "", r#"{"items": [{"keyword": "$CODE", "page": {"url": "$URL"}}]}"#),
    ];
    files.extend(documents.iter().flat_map(|file| [format!("{file}"), format!("{file:#}")]));
    files
}

#[test]
fn a_set_of_links_comes_back_from_every_layout() {
    let words = NAMES.split(|c: char| !c.is_ascii_lowercase());
    let is_free = |word: &&str| word.len() > 1 && hopwell_core::Code::imported(word).is_ok();
    let names: Vec<_> = words.filter(is_free).collect();
    let (mut rng, mut files, mut refusals) = (Rng::with_seed(18), 0, 0);
    // The largest set has more links than the parser samples.
    for size in [1, 2, 2, 3, 4, 7].repeat(30).into_iter().chain([250]) {
        let links = links(&mut rng, &names, size);
        for file in layouts(&links) {
            files += 1;
            match read(file.as_bytes(), Hints::default()) {
                Ok(rows) => {
                    let read = rows.into_iter().flat_map(|row| row.links.expect(&file));
                    let read = read.map(|link| {
                        let code = link.code.expect(&file).to_string();
                        (code, link.settings.destination.as_str().to_owned())
                    });
                    let mut read: Vec<_> = read.collect();
                    read.sort();
                    assert_eq!(read, Vec::from_iter(links.clone()), "{file}");
                }
                // A map such as {"from": …, "to": …} could equally be one link.
                Err(refusal) => {
                    let is_ambiguous = links.len() <= 2 && refusal.to_string().contains("two ways");
                    assert!(is_ambiguous, "{refusal}\n{file}");
                    refusals += 1;
                }
            }
        }
    }
    assert!(refusals * 20 < files, "{refusals} of {files} were refused");
}
