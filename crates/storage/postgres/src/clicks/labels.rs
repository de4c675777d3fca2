//! Numbers for the texts that clicks have in common.
//!
//! No node caches labels between batches, because a promoted replica may lack the newest ones, and
//! would give their numbers to other texts.

use crate::pool::{Columns, Connection, Row, Transaction, all, clamped, column, damaged};
use foldhash::{HashMap, HashSet};
use hopwell_click_format::{
    Filter, Label, batches_lapse_before,
    facts::Fact,
    referrers::{Admitted, ReferrerGate, hour_and_link},
};
use hopwell_core::{
    Click, ClickBatch, Dimension, LinkId, Traits,
    ports::StoreResult,
    tally::{Filters, Minute},
};
use tokio::sync::Mutex;

use crate::clicks::columns::link_id;

/// The labels that a batch's texts already have.
type Known<'a> = HashMap<&'a str, Label>;

/// Returns a fact for each click. If new labels are needed, it holds the labels' lock until the
/// commit.
pub(crate) async fn facts_of(
    db: &Transaction,
    batch: &ClickBatch,
    gate: &Mutex<ReferrerGate>,
) -> StoreResult<Vec<Fact>> {
    let texts = batch.clicks.iter().flat_map(|click| click.traits.values());
    let mut unknown: HashSet<_> = texts.collect();
    let mut known = Known::default();
    look_up(db, &mut unknown, &mut known).await?;
    if !unknown.is_empty() {
        db.lock("click labels").await?;
        unknown.insert(Traits::OTHER);
        unmark(db, &unknown).await?;
        look_up(db, &mut unknown, &mut known).await?;
        add_new(db, batch, gate, &mut known).await?;
    }
    let label = |text: &str| known.get(text).or(known.get(Traits::OTHER)).copied().unwrap_or(0);
    let fact = |click| {
        let mut fact = Fact::default();
        fact.set(click, |_, text| Ok(label(text))).map(|()| fact)
    };
    batch.clicks.iter().map(fact).collect()
}

/// Keeps a sweep from erasing the labels of these texts. The caller must hold the labels' lock.
async fn unmark(db: &Transaction, texts: &HashSet<&str>) -> StoreResult<()> {
    let sql = "UPDATE click_labels SET unused_in = NULL WHERE number = ANY(ARRAY(
                   SELECT (SELECT number FROM click_labels
                           WHERE folded = wanted.folded AND text = wanted.text
                             AND unused_in IS NOT NULL)
                   FROM unnest($1::bytea[], $2::bytea[]) AS wanted (text, folded)))";
    let (texts, folded): (Vec<_>, Vec<_>) =
        texts.iter().map(|it| (it.as_bytes(), fold(it))).unzip();
    db.execute(sql, &[&texts, &folded]).await.map(drop)
}

/// Moves the texts that have a label from `unknown` to `known`. A label that a sweep has marked is
/// ignored.
async fn look_up<'a>(
    db: &Connection,
    unknown: &mut HashSet<&'a str>,
    known: &mut Known<'a>,
) -> StoreResult<()> {
    // The result is one array in the order asked, since a row for each text would cost the node far
    // more.
    let sql = "SELECT ARRAY(
                   SELECT (SELECT number FROM click_labels
                           WHERE folded = wanted.folded AND text = wanted.text
                             AND unused_in IS NULL)
                   FROM unnest($1::bytea[], $2::bytea[]) WITH ORDINALITY AS wanted (text, folded, n)
                   ORDER BY n)";
    let texts: Vec<_> = unknown.drain().collect();
    let all_folded = fold(&texts.concat());
    let mut rest = &all_folded[..];
    let folded = column(&texts, |text| rest.split_off(..text.len()));
    let row = db.query_one(sql, &[&column(&texts, |text| text.as_bytes()), &folded]).await?;
    known.reserve(texts.len());
    for (text, number) in texts.into_iter().zip(row.at::<Vec<Option<i64>>>(0)?) {
        match number.map(Label::try_from) {
            Some(Ok(label)) => _ = known.insert(text, label),
            Some(Err(_)) => return Err(damaged("a number is out of range")),
            None => _ = unknown.insert(text),
        }
    }
    Ok(())
}

/// Numbers the new texts in order of appearance, except for referrers that are not admitted.
async fn add_new<'a>(
    db: &Transaction,
    batch: &'a ClickBatch,
    gate: &Mutex<ReferrerGate>,
    known: &mut Known<'a>,
) -> StoreResult<()> {
    let of_click = |click: &'a Click| click.traits.open_values().map(move |text| (click, text));
    let open = batch.clicks.iter().flat_map(of_click);
    let with_new: Vec<_> = open.filter(|(_, text)| !known.contains_key(text)).collect();
    let hours_and_links = with_new.iter().map(|(click, _)| hour_and_link(click)).collect();
    let mut spent = spent(db, hours_and_links).await?;
    let admitted = gate.lock().await.admit(&with_new, &mut spent);
    let sql = "SELECT coalesce(max(number), 0) FROM click_labels";
    let mut last: Label = db.query_one(sql, &[]).await?.number(0)?;
    let mut new = Vec::new();
    for click in &batch.clicks {
        for (number, mut text) in click.traits.numbered() {
            if Dimension::is_open(number) && !known.contains_key(text) && !admitted.contains(text) {
                text = Traits::OTHER;
            }
            if !known.contains_key(text) {
                last = last.checked_add(1).ok_or_else(|| damaged("there are too many labels"))?;
                known.insert(text, last);
                new.push((last, text));
            }
        }
    }
    if new.is_empty() {
        return Ok(());
    }
    put(db, &new).await?;
    save_spent(db, spent, batches_lapse_before(batch) / 60).await
}

async fn spent(db: &Connection, keys: HashSet<(Minute, LinkId)>) -> StoreResult<Admitted> {
    let sql = "SELECT hour, link, count FROM click_new_referrers
               JOIN unnest($1::bigint[], $2::bytea[]) AS wanted (hour, link) USING (hour, link)";
    let keys = keys.into_iter().map(|(hour, link)| (clamped(hour), link.to_bytes()));
    let (hours, links): (Vec<_>, Vec<_>) = keys.collect();
    let rows = db.query(sql, &[&hours, &links]).await?;
    all(rows, |row| Ok(((row.number(0)?, link_id(row, 1)?), row.number(2)?)))
}

async fn save_spent(db: &Connection, spent: Admitted, first_hour: Minute) -> StoreResult<()> {
    db.execute("DELETE FROM click_new_referrers WHERE hour < $1", &[&clamped(first_hour)]).await?;
    let sql = "INSERT INTO click_new_referrers
               SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bigint[])
               ON CONFLICT (hour, link) DO UPDATE SET count = excluded.count";
    let rows =
        spent.into_iter().map(|((hour, link), n)| (clamped(hour), link.to_bytes(), clamped(n)));
    let (hours, links, counts): (Vec<_>, Vec<_>, Vec<_>) = rows.collect();
    db.execute(sql, &[&hours, &links, &counts]).await.map(drop)
}

pub(crate) async fn put(db: &Connection, labels: &[(Label, &str)]) -> StoreResult<()> {
    let sql =
        "INSERT INTO click_labels SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bytea[])
               ON CONFLICT (number) DO UPDATE SET text = excluded.text, folded = excluded.folded";
    let numbers = column(labels, |(label, _)| clamped(*label));
    let texts = column(labels, |(_, text)| text.as_bytes());
    db.execute(sql, &[&numbers, &texts, &column(labels, |(_, text)| fold(text))]).await.map(drop)
}

pub(crate) async fn filters(db: &Connection, filters: &Filters) -> StoreResult<Vec<Filter>> {
    let sql = "SELECT number FROM click_labels WHERE folded = ANY($1)";
    let mut found = Vec::new();
    for (dimension, values) in filters {
        let rows = db.query(sql, &[&column(values, |value| fold(value))]).await?;
        found.push(Filter::new(*dimension, values, all(rows, |row| row.number(0))?));
    }
    Ok(found)
}

/// Returns the label of a text in exactly its letter case.
pub(crate) async fn exactly(db: &Connection, text: &str) -> StoreResult<Option<Label>> {
    let sql = "SELECT number FROM click_labels WHERE folded = $1 AND text = $2";
    let row = db.query_opt(sql, &[&fold(text), &text.as_bytes()]).await?;
    row.map(|row| row.number(0)).transpose()
}

pub(crate) async fn texts(
    db: &Connection,
    labels: HashSet<Label>,
) -> StoreResult<HashMap<Label, String>> {
    let sql = "SELECT number, text FROM click_labels WHERE number = ANY($1)";
    all(db.query(sql, &[&Vec::from_iter(labels.into_iter().map(clamped))]).await?, read)
}

pub(crate) fn read(row: &Row) -> StoreResult<(Label, String)> {
    let text = String::from_utf8(row.at(1)?).map_err(|_| damaged("a label is not UTF-8"))?;
    Ok((row.number(0)?, text))
}

fn fold(text: &str) -> Vec<u8> {
    text.as_bytes().to_ascii_lowercase()
}
