use async_trait::async_trait;
use hopwell_core::{
    LinkId, LinkKey, OwnerId, Share, ShareId, Shared, Tags, Token,
    ports::{Shares, StoreResult, Write},
};

use crate::{
    Lane, Row, SqlDirectory,
    driver::{guard, sql},
    link_lists::among,
    missing_row,
};

const SELECT: &str = "SELECT id, token, owner, link, domain, code, tag, password, expires_at,
                      created_by, created_at FROM shares";

#[async_trait]
impl Shares for SqlDirectory {
    async fn add_share(&self, share: &Share, max: usize) -> StoreResult<Write> {
        let Share { id, token, owner, subject, password, expires_at, created_by, created_at } =
            share;
        let (link, key, tag) = match subject {
            Shared::Link(link, key) => (Some(link), Some(key), None),
            Shared::Tag(tag) => (None, None, Some(tag)),
        };
        let (domain, code) = key.map(|key| (&key.domain, &key.code)).unzip();
        let folded = tag.map(|tag| Tags::fold(tag).into_string());
        let has_room = "SELECT 1 WHERE (SELECT count(*) FROM shares WHERE owner = $1) < $2";
        let insert = sql(
            "INSERT INTO shares VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
            &[
                id, token, owner, &link, &domain, &code, &tag, &folded, password, expires_at,
                created_by, created_at,
            ],
        );
        self.write_if(Some("shares"), [guard(has_room, &[owner, &max]), insert]).await
    }

    async fn share(&self, id: ShareId) -> StoreResult<Option<Share>> {
        self.first(Lane::Lookup, sql(format!("{SELECT} WHERE id = $1"), &[&id]), share).await
    }

    async fn share_by_token(&self, token: &Token) -> StoreResult<Option<Share>> {
        // Anybody can ask for this, so it stays off the connections that redirects use.
        self.first(Lane::Bulk, sql(format!("{SELECT} WHERE token = $1"), &[token]), share).await
    }

    async fn shares(&self, owner: OwnerId) -> StoreResult<Vec<Share>> {
        let query = format!("{SELECT} WHERE owner = $1 ORDER BY created_at DESC, id DESC");
        self.all(Lane::Bulk, sql(query, &[&owner]), share).await
    }

    async fn remove_share(&self, id: ShareId) -> StoreResult<Write> {
        self.write_if(None, [guard("DELETE FROM shares WHERE id = $1", &[&id])]).await
    }

    async fn remove_shares_of_links(&self, links: &[LinkId]) -> StoreResult<()> {
        let steps = among("DELETE FROM shares WHERE link IN {links}", &[], links);
        self.0.write(Lane::Bulk, Some("shares"), steps).await.map(drop)
    }

    async fn rename_shared_tag(
        &self,
        owner: OwnerId,
        old: &str,
        new: Option<&str>,
    ) -> StoreResult<Write> {
        let old = Tags::fold(old).into_string();
        let step = match new {
            Some(new) => guard(
                "UPDATE shares SET tag = $3, folded_tag = $4 WHERE owner = $1 AND folded_tag = $2",
                &[&owner, &old, &new, &Tags::fold(new).into_string()],
            ),
            None => {
                guard("DELETE FROM shares WHERE owner = $1 AND folded_tag = $2", &[&owner, &old])
            }
        };
        self.write_if(Some("shares"), [step]).await
    }
}

fn share(row: &mut Row) -> StoreResult<Share> {
    let (id, token, owner) = (row.take()?, row.take()?, row.take()?);
    let subject = match (row.take()?, row.take()?, row.take()?, row.take()?) {
        (Some(link), Some(domain), Some(code), None) => {
            Shared::Link(link, LinkKey { domain, code })
        }
        (None, None, None, Some(tag)) => Shared::Tag(tag),
        _ => return Err(missing_row()),
    };
    Ok(Share {
        id,
        token,
        owner,
        subject,
        password: row.take()?,
        expires_at: row.take()?,
        created_by: row.take()?,
        created_at: row.take()?,
    })
}
