//! A link as a row of `links`.

use hopwell_core::{
    DamagedLink, Destination, Entry, ExtraFields, Import, Label, Link, LinkId, LinkKey,
    LinkSettings, Origin, OwnerId, Position, Tags,
};
use rusqlite::{Result, Row};

use crate::columns::{damaged, from_json, link_key, timestamp};

/// A query for the columns that [`entry`] reads.
macro_rules! select_links {
    ($rest:literal) => {
        concat!(
            "SELECT domain, code, origin, fate, links.id, version, links.created_at, links.owner,
                    long_url, title, tags, expires_at, paused, redirect_status, safety, campaign,
                    clicks_taken, imported_at, imported_clicks, extra FROM ",
            $rest
        )
    };
}
pub(super) use select_links;

pub(super) fn entry(row: &Row) -> Result<Entry> {
    let read = || match row.get(3)? {
        None => link(row).map(Entry::Live),
        Some(fate) => {
            let target = row.get_ref(8)?.as_str_or_null()?;
            Entry::without_link(link_key(row, 0)?, fate, target).map_err(damaged)
        }
    };
    // The row is in memory by now, so a failure can only be in its values.
    Ok(read().unwrap_or_else(|_| Entry::Damaged(damaged_link(row))))
}

fn damaged_link(row: &Row) -> DamagedLink {
    let text = |column| {
        let bytes = row.get_ref(column).ok().and_then(|value| value.as_bytes().ok());
        String::from_utf8_lossy(bytes.unwrap_or_default())
    };
    DamagedLink {
        key: LinkKey::from_stored(&text(0), &text(1)),
        id: row.get(4).ok().map(LinkId::from_bytes),
        owner: row.get(7).ok().map(OwnerId::from_bytes),
    }
}

pub(super) fn position(row: &Row) -> Result<Position> {
    Ok(Position { created_at: timestamp(row.get(6)?)?, id: LinkId::from_bytes(row.get(4)?) })
}

fn link(row: &Row) -> Result<Link> {
    let origin = Origin::from_stored(row.get(2)?).map_err(damaged)?;
    let owner = match row.get_ref(7)?.as_blob()? {
        [] => None,
        _ => Some(OwnerId::from_bytes(row.get(7)?)),
    };
    let tags = row.get_ref(10)?.as_str_or_null()?.map(from_json).transpose()?;
    let safety = row.get_ref(14)?.as_str_or_null()?.map(from_json).transpose()?;
    let campaign = row.get_ref(15)?.as_str_or_null()?.map(from_json).transpose()?;
    let import = match row.get::<_, Option<i64>>(17)? {
        Some(at) => Some(Import { at: timestamp(at)?, clicks: row.get(18)? }),
        None => None,
    };
    let link = Link {
        id: LinkId::from_bytes(row.get(4)?),
        key: link_key(row, 0)?,
        origin,
        version: row.get(5)?,
        created_at: timestamp(row.get(6)?)?,
        owner,
        settings: LinkSettings {
            destination: Destination::from_stored(row.get(8)?),
            title: row.get::<_, Option<String>>(9)?.map(Label::from_stored),
            tags: Tags::from_stored(tags.unwrap_or_default()),
            expires_at: row.get::<_, Option<i64>>(11)?.map(timestamp).transpose()?,
            paused: row.get(12)?,
            redirect_status: row.get::<_, u16>(13)?.try_into().map_err(damaged)?,
            campaign: campaign.unwrap_or_default(),
            extra: ExtraFields::from_stored(row.get_ref(19)?.as_str_or_null()?).map_err(damaged)?,
        },
        safety: safety.unwrap_or_default(),
        clicks_taken: row.get(16)?,
        import,
    };
    link.unless_damaged().map_err(damaged)
}

pub(crate) fn owner_column(owner: Option<OwnerId>) -> Vec<u8> {
    owner.map(|id| id.to_bytes().to_vec()).unwrap_or_default()
}
