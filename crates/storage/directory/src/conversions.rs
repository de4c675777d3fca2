use std::ops::Range;

use async_trait::async_trait;
use hopwell_core::{
    LinkId, LinkKey, OwnerId, Owners,
    conversion::{Conversion, Money, TrackedClick},
    ports::{Added, ConversionSum, Conversions, Job, StoreResult},
    tally::Minute,
};

use crate::{
    Lane, Outcome, Row, SqlDirectory,
    driver::{guard, sql},
    link_lists::among,
    missing_row,
};

/// SQLite's one writer must not be held for long.
const ROWS_ERASED_AT_ONCE: u64 = 5_000;

#[async_trait]
impl Conversions for SqlDirectory {
    async fn add_conversion(
        &self,
        owner: OwnerId,
        new: &Conversion,
        max_events: usize,
        jobs: &[Job],
    ) -> StoreResult<Added> {
        let Conversion { id, link, click, event, value, reported_at } = new;
        let TrackedClick { id: click, link: LinkKey { domain, code }, minute, fingerprints } =
            click;
        let (amount, currency) = value.as_ref().map(|it| (it.amount, &it.currency)).unzip();
        let insert = guard(
            "INSERT INTO conversions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING",
            &[
                id,
                link,
                &owner,
                reported_at,
                click,
                minute,
                fingerprints,
                event,
                &amount,
                &currency,
            ],
        );
        // Without a lock the limit can be passed by a few, which is better than a queue of all shops.
        let has_room = guard(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM conversion_events WHERE link = $1 AND event = $2)
             OR (SELECT count(*) FROM conversion_events WHERE link = $1) < $3",
            &[link, event, &max_events],
        );
        let note = sql(
            "INSERT INTO conversion_events VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (link, event)
             DO UPDATE SET owner = $5, last_minute =
                CASE WHEN conversion_events.last_minute > $6 THEN conversion_events.last_minute ELSE $6 END",
            &[link, event, domain, code, &owner, minute],
        );
        let steps = [vec![insert, has_room, note], crate::jobs::put(jobs)].concat();
        match self.0.write(Lane::Write, None, steps).await? {
            Outcome::Committed(_) => Ok(Added::New),
            Outcome::RolledBack(0) => {
                let earlier = "
                    SELECT id, link, click, domain, code, click_minute, fingerprints, event, value, currency, reported_at
                    FROM conversions JOIN conversion_events USING (link, event)
                    WHERE id = $1 AND (link = $2 OR reported_in = $3) ORDER BY reported_at LIMIT 1";
                let earlier =
                    self.first(Lane::Write, sql(earlier, &[id, link, &owner]), conversion).await?;
                earlier.map(Added::Repeat).ok_or_else(missing_row)
            }
            Outcome::RolledBack(_) => Ok(Added::TooManyEvents),
        }
    }

    async fn converting_links(
        &self,
        owners: Owners,
        since: Minute,
        after: Option<LinkId>,
        limit: usize,
    ) -> StoreResult<Vec<(LinkId, LinkKey)>> {
        let after = after.unwrap_or(LinkId::from_bytes([0; 16]));
        let text = |and| {
            format!(
                "SELECT DISTINCT link, domain, code FROM conversion_events
                 WHERE link > $1 AND last_minute >= $2 {and} ORDER BY link LIMIT $3"
            )
        };
        let query = match owners {
            Owners::All => sql(text(""), &[&after, &since, &limit]),
            Owners::Only(owner) => sql(text("AND owner = $4"), &[&after, &since, &limit, &owner]),
        };
        self.all(Lane::Bulk, query, |row| Ok((row.take()?, row.take_link_key()?))).await
    }

    async fn conversion_sums(
        &self,
        links: &[LinkId],
        period: Range<Minute>,
        event: Option<&str>,
    ) -> StoreResult<Vec<ConversionSum>> {
        let chosen =
            "FROM conversions WHERE link IN {links} AND click_minute >= $1 AND click_minute < $2
                      AND event = coalesce($3, event)";
        // One statement sees one snapshot, so its two kinds of figure agree.
        let text = format!(
            "SELECT link, fingerprints, count(*), event, CAST(sum(value) AS bigint), currency {chosen}
             GROUP BY link, fingerprints, event, currency
             UNION ALL SELECT link, fingerprints, count(DISTINCT click), NULL, NULL, NULL {chosen}
             GROUP BY link, fingerprints"
        );
        let mut sums = Vec::new();
        for query in among(&text, &[&period.start, &period.end, &event], links) {
            sums.extend(self.all(Lane::Bulk, query, sum).await?);
        }
        Ok(sums)
    }

    async fn move_conversions(&self, links: &[LinkId], to: OwnerId) -> StoreResult<()> {
        let steps =
            among("UPDATE conversion_events SET owner = $1 WHERE link IN {links}", &[&to], links);
        self.0.write(Lane::Bulk, None, steps).await.map(drop)
    }

    async fn forget_conversions(&self, links: &[LinkId]) -> StoreResult<()> {
        let some = "SELECT id, link FROM conversions WHERE link IN {links} LIMIT $1";
        let erase = format!("DELETE FROM conversions WHERE (id, link) IN ({some})");
        for step in among(&erase, &[&ROWS_ERASED_AT_ONCE], links) {
            while self.write_bulk(step.clone()).await? == ROWS_ERASED_AT_ONCE {}
        }
        let steps = among("DELETE FROM conversion_events WHERE link IN {links}", &[], links);
        self.0.write(Lane::Bulk, None, steps).await.map(drop)
    }

    async fn purge_conversions(&self, before: Minute) -> StoreResult<()> {
        let erase = "DELETE FROM conversions WHERE (id, link) IN (
                         SELECT id, link FROM conversions WHERE click_minute < $1
                         AND link IN (SELECT link FROM conversion_events) LIMIT $2)";
        while self.write_bulk(sql(erase, &[&before, &ROWS_ERASED_AT_ONCE])).await? > 0 {}
        let erase = sql("DELETE FROM conversion_events WHERE last_minute < $1", &[&before]);
        self.write_bulk(erase).await.map(drop)
    }
}

fn conversion(row: &mut Row) -> StoreResult<Conversion> {
    Ok(Conversion {
        id: row.take()?,
        link: row.take()?,
        click: TrackedClick {
            id: row.take()?,
            link: row.take_link_key()?,
            minute: row.take()?,
            fingerprints: row.take()?,
        },
        event: row.take()?,
        value: money(row)?,
        reported_at: row.take()?,
    })
}

fn sum(row: &mut Row) -> StoreResult<ConversionSum> {
    let (link, fingerprints, count) = (row.take()?, row.take()?, row.take()?);
    let (event, value) = (row.take::<Option<String>>()?, money(row)?);
    Ok(ConversionSum { link, fingerprints, count, event: event.map(|event| (event, value)) })
}

fn money(row: &mut Row) -> StoreResult<Option<Money>> {
    let (amount, currency) = (row.take::<Option<_>>()?, row.take::<Option<_>>()?);
    Ok(amount.zip(currency).map(|(amount, currency)| Money { amount, currency }))
}
