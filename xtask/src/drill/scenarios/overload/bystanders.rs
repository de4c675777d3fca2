//! Legitimate users, who must be able to work during the attacks.

use std::process::Command;

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::json;

use super::{
    Setup, Stage,
    client::{Client, expect},
};

const EMAIL: &str = "admin@example.com";
const LINK_PASSWORD: &str = "for-guests";

pub struct Bystanders {
    pub password_link: String,
    plain_link: String,
    admin: Client,
    admin_password: String,
    /// The cookie from an earlier sign-in, which marks the administrator's browser as known.
    browser_mark: String,
    member: Client,
    visitor: Client,
}

impl Bystanders {
    pub async fn prepare(setup: &Setup, stage: &Stage) -> Result<Self> {
        let reset = Command::new(&setup.program)
            .args(["admin", "reset-password", "--set-email", EMAIL])
            .current_dir(stage.site.dir_of(0))
            .env_clear()
            .output()?;
        ensure!(reset.status.success(), "{}", String::from_utf8_lossy(&reset.stderr));
        let node = stage.site.nodes[0].address;
        let admin = Client::at([127, 8, 1, 1], node)?;
        let member = Client::at([127, 8, 2, 1], node)?.new_member("bystander").await?;
        let mut this = Self {
            password_link: member.create(json!({ "password": LINK_PASSWORD })).await?,
            plain_link: stage.ledger.code(0),
            admin,
            admin_password: String::from_utf8(reset.stdout)?.trim().into(),
            browser_mark: String::new(),
            member,
            visitor: Client::at([127, 8, 3, 1], node)?,
        };
        let cookies = this.sign_in().await?;
        this.browser_mark = cookies.split("; ").filter(|it| it.contains("_browser=")).collect();
        Ok(this)
    }

    pub async fn go_about_their_work(&self) -> Result<()> {
        let Self { admin, member, visitor, .. } = self;
        let code = member.create(json!({})).await?;
        member.get("links").await?;

        let list = admin.open_form("-/?owner=all", &self.sign_in().await?).await?;
        admin.get("links?owner=all").await?;
        let block = [("action", "block"), ("code", &code), ("back", "/")];
        admin.submit("-/moderation", &list, &block).await?;

        expect(451, visitor.request(Method::GET, &code)).await?;
        expect(302, visitor.request(Method::GET, &self.plain_link)).await?;
        expect(200, visitor.request(Method::GET, "-/healthy")).await?;
        let open = visitor.request(Method::POST, &self.password_link);
        expect(303, open.body(format!("password={LINK_PASSWORD}"))).await.map(drop)
    }

    pub async fn visit(&self, codes: &[String]) -> Result<()> {
        for code in codes {
            expect(302, self.visitor.request(Method::GET, code)).await?;
        }
        Ok(())
    }

    async fn sign_in(&self) -> Result<String> {
        let form = self.admin.open_form("-/sign-in", &self.browser_mark).await?;
        let fields = [("email", EMAIL), ("password", &self.admin_password)];
        self.admin.submit("-/sign-in", &form, &fields).await
    }
}
