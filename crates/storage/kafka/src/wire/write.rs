//! Encodes a batch as records.
//!
//! Where a batch is cut, and the ids of its parts, are a stored format: a batch in a spool must
//! make the same records after an upgrade.

use hopwell_core::{BatchId, Click, ClickBatch, Dimension, Domain, Traits, Visitor};
use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{MAX_EVENTS, VERSION};

/// The most text that a record's events may hold. With JSON's escapes and names, a record then
/// stays under Kafka's default limit of a megabyte.
const MAX_TEXT: usize = 300_000;
const USUAL_EVENT: usize = 330;

pub struct Record {
    pub key: String,
    pub value: Vec<u8>,
}

/// Returns the records of a batch. Each is encoded only when the iterator reaches it.
pub fn write<'a>(
    ClickBatch { id, made_at, clicks }: &'a ClickBatch,
    dimensions: &'a [Dimension],
) -> impl Iterator<Item = serde_json::Result<Record>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, mut text) = (next, 0);
        let fits = |click: &&Click| {
            let had_room = text < MAX_TEXT;
            text += text_of(click);
            had_room
        };
        next += clicks[first..].iter().take(MAX_EVENTS).take_while(fits).count();
        let part = Some(&clicks[first..next]).filter(|part| !part.is_empty())?;
        let id = if part.len() == clicks.len() { *id } else { id_of_part(*id, first) };
        Some(record(id.to_string(), made_at.as_millisecond(), part, dimensions))
    })
}

fn text_of(Click { link, traits, .. }: &Click) -> usize {
    let key = link.key.domain.as_stored().len() + link.key.code.as_str().len();
    key + traits.values().map(str::len).sum::<usize>()
}

/// Derives a part's id by changing the last bytes. It cannot collide with another batch's id, since
/// consecutive ids also differ in earlier bytes.
fn id_of_part(whole: BatchId, first: usize) -> BatchId {
    BatchId::from_bytes((u128::from_be_bytes(whole.to_bytes()) ^ (first as u128 + 1)).to_be_bytes())
}

fn record(
    key: String,
    made_at: i64,
    clicks: &[Click],
    dimensions: &[Dimension],
) -> serde_json::Result<Record> {
    #[derive(Serialize)]
    struct Envelope<'a> {
        version: u32,
        id: &'a str,
        made_at: i64,
        events: Vec<Event<'a>>,
    }
    let events =
        (0..).zip(clicks).map(|(place, click)| Event { of: &key, place, click, dimensions });
    let envelope = Envelope { version: VERSION, id: &key, made_at, events: events.collect() };
    let mut value = Vec::with_capacity(clicks.len() * USUAL_EVENT);
    serde_json::to_writer(&mut value, &envelope)?;
    Ok(Record { key, value })
}

struct Event<'a> {
    of: &'a str,
    place: usize,
    click: &'a Click,
    dimensions: &'a [Dimension],
}

impl Serialize for Event<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Click { link, at, visitor, traits } = self.click;
        let mut event = serializer.serialize_struct("Event", 7 + self.dimensions.len())?;
        event.serialize_field("id", &format_args!("{}/{}", self.of, self.place))?;
        event.serialize_field("at", &at.as_millisecond())?;
        event.serialize_field("link_id", &link.id)?;
        if link.key.domain != Domain::DEFAULT {
            event.serialize_field("domain", link.key.domain.as_stored())?;
        }
        event.serialize_field("code", link.key.code.as_str())?;
        if let Some(owner) = &link.owner {
            event.serialize_field("owner_id", owner)?;
        }
        if let Visitor::Person(hash) = visitor {
            event.serialize_field("visitor", hash)?;
        }
        for &dimension in self.dimensions {
            let value = &traits[dimension];
            if value != Traits::UNKNOWN {
                event.serialize_field(dimension.name, value.as_str())?;
            }
        }
        event.end()
    }
}
