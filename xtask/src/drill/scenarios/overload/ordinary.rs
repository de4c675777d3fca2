//! Heavy but legitimate use, which must not hit any limit.

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::{
    Stage,
    client::{Client, expect},
};
use crate::drill::flood::RUNTIME;

const SCRIPT_CONNECTIONS: usize = 64;
const OFFICE_BROWSERS: usize = 500;
const IMPORTED_ROWS: usize = 100_000;

pub async fn heavy_use(stage: &Stage) -> Result<()> {
    let (node, mut all) = (&stage.site.nodes[0], JoinSet::new());
    let script = Client::at([127, 9, 1, 1], node.address)?.new_member("script").await?;
    for _ in 0..SCRIPT_CONNECTIONS {
        all.spawn_on(run_script(script.clone()), RUNTIME.handle());
    }
    let office = Client::at([127, 9, 2, 1], node.address)?;
    for browser in 0..OFFICE_BROWSERS {
        let (office, code) = (office.clone(), stage.ledger.code(browser % 100));
        let browse = async move {
            expect(302, office.request(Method::GET, &code)).await?;
            office.open_form("-/sign-in", "").await.map(drop)
        };
        all.spawn_on(browse, RUNTIME.handle());
    }
    all.spawn_on(import(Client::at([127, 9, 3, 1], node.address)?), RUNTIME.handle());
    all.join_all().await.into_iter().collect::<Result<()>>()?;
    let refused = node.metric("hopwell_http_connections_refused_total").await?;
    ensure!(refused == 0, "ordinary use lost {refused} connections");
    Ok(())
}

async fn run_script(script: Client) -> Result<()> {
    for round in 0..5 {
        let link = format!("links/{}", script.create(json!({})).await?);
        let edit = json!({ "title": format!("Round {round}") });
        expect(200, script.api(Method::PATCH, &link).json(&edit)).await?;
        for path in ["", "/stats", "/history"] {
            script.get(&format!("{link}{path}")).await?;
        }
        script.get("links").await?;
    }
    Ok(())
}

async fn import(admin: Client) -> Result<()> {
    let rows = (0..IMPORTED_ROWS).map(|n| format!("old-{n},https://example.com/old/{n}\n"));
    let file: String = ["code,url\n".to_owned()].into_iter().chain(rows).collect();
    let answer = expect(200, admin.api(Method::POST, "import").body(file)).await?;
    let outcome: Value = answer.json().await?;
    ensure!(outcome["created"] == IMPORTED_ROWS, "the import gave {outcome}");
    Ok(())
}
