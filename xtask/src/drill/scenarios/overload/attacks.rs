//! The attacks, and the links and accounts that they need.

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    Stage,
    client::{Client, Form, expect, text},
};
use crate::drill::flood::{Flood, Request};

const LARGE_LINKS: usize = 500;
const KEYS_PER_CREATOR: usize = 20;

pub struct Attackers {
    reader: Client,
    readers_link: String,
    /// The member who owns the large links.
    lister: Client,
    pub large_links: Vec<String>,
    /// The member whose link has the longest history allowed.
    editor: Client,
    edited_link: String,
    /// The keys of two members, alternating.
    creators_keys: Vec<String>,
}

/// A link of 240 KB.
fn large_link(variant: usize) -> Value {
    let url = format!("https://example.com/{variant}/{}", "a".repeat(16_000));
    let rules = vec![json!({ "language": ["de"], "long_url": url }); 15];
    json!({ "long_url": "https://example.com/", "rules": rules })
}

impl Attackers {
    pub async fn prepare(stage: &Stage) -> Result<Self> {
        let admin = Client::at([127, 7, 1, 1], stage.site.nodes[0].address)?;
        let (reader, lister) =
            (admin.new_member("reader").await?, admin.new_member("lister").await?);
        let readers_link = reader.create(json!({})).await?;
        let mut large_links = Vec::new();
        for _ in 0..LARGE_LINKS {
            large_links.push(lister.create(large_link(0)).await?);
        }
        let editor = admin.new_member("editor").await?;
        let edited_link = editor.create(large_link(0)).await?;
        for variant in 1..=130 {
            let edit = editor.api(Method::PATCH, &format!("links/{edited_link}"));
            expect(200, edit.json(&large_link(variant))).await?;
        }
        let creators = [admin.new_member("first").await?, admin.new_member("second").await?];
        let mut creators_keys = Vec::new();
        for creator in creators.iter().cycle().take(2 * KEYS_PER_CREATOR) {
            let key = creator.post("keys", json!({ "name": "another" }), 201).await?;
            creators_keys.push(text(&key["key"])?);
        }
        Ok(Self { reader, readers_link, lister, large_links, editor, edited_link, creators_keys })
    }

    /// Starts the floods. Each comes with a status that some of its requests must get, to show that
    /// it reached the limit or the work that it aims at. The clients pause for multiples of `pace`.
    pub async fn start(
        &self,
        stage: &Stage,
        password_link: &str,
        pace: Duration,
    ) -> Result<Vec<(Flood, u16)>> {
        let guest = self.reader.open_form("-/sign-in", "").await?;
        let mut floods = strangers(stage, guest, password_link, pace);
        let node = stage.site.nodes[0].address;
        let mut add = |name, clients, expected, requests: Vec<String>| {
            let requests: Vec<Arc<str>> = requests.into_iter().map(Arc::from).collect();
            let from = Ipv4Addr::new(127, 6, floods.len() as u8, 1);
            let request = move |n| (from, requests[n as usize % requests.len()].clone());
            floods.push((Flood::start(name, node, clients, pace * 2, request), expected));
        };
        let api = |key: &str, request: &str, body: &str| {
            http(request, &format!("Authorization: Bearer {key}\r\n"), body)
        };
        let get =
            |user: &Client, path: &str| vec![api(&user.key, &format!("GET /api/v1/{path}"), "")];
        let Self {
            reader,
            readers_link: link,
            lister,
            editor,
            edited_link: edited,
            creators_keys,
            ..
        } = self;

        add("reports by the minute", 500, 200, get(reader, "stats?interval=minute"));
        add("largest QR codes", 1_000, 200, get(reader, &format!("links/{link}/qr.png?size=4096")));
        add("lists of large links", 16, 200, get(lister, "links?limit=500"));
        add("histories", 16, 200, get(editor, &format!("links/{edited}/history?limit=1000")));
        let edit = format!("PATCH /api/v1/links/{edited}");
        let edits = (0..7).map(|variant| api(&editor.key, &edit, &large_link(variant).to_string()));
        add("large edits", 16, 429, edits.collect());
        let batch = json!({ "links": vec![json!({ "url": "https://example.com/" }); 500] });
        let batches =
            creators_keys.iter().map(|key| api(key, "POST /api/v1/batch", &batch.to_string()));
        add("batches of two members", 8, 429, batches.collect());
        Ok(floods)
    }
}

fn strangers(stage: &Stage, guest: Form, password_link: &str, pace: Duration) -> Vec<(Flood, u16)> {
    let (node, nginx) = (stage.site.nodes[0].address, stage.site.nginx.http());
    // Each request comes from another of `networks` networks.
    let spread = |block: u8, networks: u32, n: u32| {
        let [.., high, low] = (n % networks).to_be_bytes();
        Ipv4Addr::new(127, block + high, low, 1)
    };
    let same = |block, networks, text: String| {
        let text = Arc::<str>::from(text);
        move |n| -> Request { (spread(block, networks, n), text.clone()) }
    };
    let head = format!("GET /a HTTP/1.1\r\nHost: sho.rt\r\nX-Pad: {}", "a".repeat(63 * 1024));
    let whole = http("POST /api/v1/reports", "", &" ".repeat(64 * 1024));
    let body = whole[..whole.len() - 1].to_owned();
    let (whole, unfinished) = (same(3, 32, whole), same(3, 32, body.clone()));
    let through_nginx = move |n| if n % 4 == 0 { whole(n) } else { unfinished(n) };
    let sign_in = move |n| {
        let form = format!("csrf={}&email={n}%40example.com&password=a-guess", guest.csrf);
        let cookie = format!("Cookie: {}\r\n", guest.cookies);
        (spread(100, 10_000, n), http("POST /-/sign-in", &cookie, &form).into())
    };
    let guess = Arc::<str>::from(http(&format!("POST /{password_link}"), "", "password=a-guess"));
    let guess = move |n| (Ipv4Addr::new(127, 5, 0, 1 + (n % 64) as u8), guess.clone());
    let visit = format!("GET /{}", stage.ledger.code(0));
    let junk = move |n| {
        let headers = format!(
            "User-Agent: Mozilla/5.0 Firefox/140.0\r\nReferer: https://junk-{n}.example/\r\n"
        );
        (spread(4, 16, n), http(&visit, &headers, "").into())
    };
    let rest = pace * 10;
    vec![
        (Flood::start("idle connections", node, 10_000, rest, same(1, 1, String::new())), 0),
        (Flood::start("unfinished heads", node, 9_000, rest, same(2, 32, head)), 503),
        (Flood::start("unfinished bodies", node, 4_200, rest, same(3, 32, body)), 503),
        // A quarter of these bodies are complete, since nginx forwards no others.
        (Flood::start("bodies through nginx", nginx, 1_000, rest, through_nginx), 400),
        (Flood::start("sign-ins", node, 300, pace * 2, sign_in), 503),
        (Flood::start("guesses at a link's password", node, 64, pace, guess), 429),
        (Flood::start("visits with junk referrers", node, 100, pace, junk), 302),
    ]
}

fn http(request: &str, headers: &str, body: &str) -> String {
    let length = match body.len() {
        0 => String::new(),
        length => format!("Content-Length: {length}\r\n"),
    };
    format!("{request} HTTP/1.1\r\nHost: sho.rt\r\n{headers}{length}\r\n{body}")
}
