//! The click tables as the source of `admin copy`. Verification reads them the same way.

use crate::pool::{Columns, all, clamped};
use async_trait::async_trait;
use hopwell_click_format::{
    Label,
    export::{Block, BlockHeader, BlockKey, BlockSummary, ClickSource, LinkClicks, SeenBatch},
};
use hopwell_core::{BatchId, LinkId, ports::StoreResult};

use super::start;
use crate::clicks::{
    PostgresClicks,
    blocks::{self, CHUNK},
    labels, links,
};

#[async_trait]
impl ClickSource for PostgresClicks {
    async fn labels(
        &self,
        after: Option<Label>,
        limit: usize,
    ) -> StoreResult<Vec<(Label, String)>> {
        let sql =
            "SELECT number, text FROM click_labels WHERE number > $1 ORDER BY number LIMIT $2";
        let rows = self.reports.query(sql, &[&after.map_or(-1, clamped), &clamped(limit)]).await?;
        all(rows, labels::read)
    }

    async fn batches(&self, after: Option<SeenBatch>, limit: usize) -> StoreResult<Vec<SeenBatch>> {
        let sql = "SELECT minute, id FROM click_batches WHERE (minute, id) > ($1, $2)
                   ORDER BY minute, id LIMIT $3";
        let (made, last) = after.map_or((-1, [0; 16]), |b| (clamped(b.made), b.id.to_bytes()));
        let rows = self.reports.query(sql, &[&made, &last, &clamped(limit)]).await?;
        all(rows, |row| {
            Ok(SeenBatch { made: row.number(0)?, id: BatchId::from_bytes(row.bytes(1)?) })
        })
    }

    async fn links(
        &self,
        after: Option<LinkId>,
        limit: usize,
    ) -> StoreResult<Vec<(LinkClicks, BlockSummary)>> {
        let columns = links::COLUMNS;
        let sql = format!(
            "SELECT {columns}, summary.* FROM
                 (SELECT * FROM click_links WHERE id > $1 ORDER BY id LIMIT $2) AS page,
             LATERAL (SELECT count(*), coalesce(sum(first_minute), 0)::bigint FROM click_blocks
                      WHERE link = page.id) AS summary
             ORDER BY id"
        );
        all(self.reports.query(&sql, &[&start(after), &clamped(limit)]).await?, |row| {
            let summary =
                BlockSummary { blocks: row.number(12)?, sum_of_first_minutes: row.number(13)? };
            Ok((links::read(row)?, summary))
        })
    }

    async fn headers(
        &self,
        links: &[LinkId],
        after: Option<BlockKey>,
        limit: usize,
    ) -> StoreResult<Vec<BlockHeader>> {
        let sql = "SELECT block.* FROM unnest($1::bytea[], $2::integer[], $3::bigint[])
                                       WITH ORDINALITY AS past (link, level, position, step),
                   LATERAL (SELECT link, level, position, first_minute, last_minute
                            FROM click_blocks WHERE link = past.link
                            AND (level, position) > (past.level, past.position)
                            ORDER BY level, position LIMIT $4) AS block
                   ORDER BY past.step, block.level, block.position LIMIT $4";
        let rest = links.iter().filter(|&&link| after.is_none_or(|key| key.link <= link));
        let (links, levels, positions): (Vec<_>, Vec<_>, Vec<_>) = rest
            .map(|&link| match after.filter(|key| key.link == link) {
                Some(key) => (link.to_bytes(), blocks::level(key.level), clamped(key.position)),
                None => (link.to_bytes(), CHUNK, -1),
            })
            .collect();
        let rows = self.reports.query(sql, &[&links, &levels, &positions, &clamped(limit)]).await?;
        all(rows, blocks::header)
    }

    async fn blocks(&self, keys: &[BlockKey]) -> StoreResult<Vec<Block>> {
        let sql = "SELECT click_blocks.* FROM unnest($1::bytea[], $2::integer[], $3::bigint[])
                                              WITH ORDINALITY AS wanted (link, level, position, step)
                   JOIN click_blocks USING (link, level, position) ORDER BY step";
        let (links, levels, positions) = blocks::key_arrays(keys);
        all(self.reports.query(sql, &[&links, &levels, &positions]).await?, blocks::read)
    }
}
