use hopwell_core::{LinkRef, Visitor};
use hopwell_testkit::samples::{key, time};

use super::*;
use crate::schema::CLICKS;

#[test]
fn the_stored_bytes_are_pinned() {
    let mut db = Connection::open_in_memory().unwrap();
    CLICKS.migrate(&mut db).unwrap();
    let link = LinkRef { id: LinkId::from_bytes([0xAA; 16]), key: key("ab") };
    let clicks = [Visitor::Person, Visitor::Bot, Visitor::Person].map(|visitor| Click {
        link: link.clone(),
        at: time(0),
        visitor,
    });
    append_clicks(&db, &clicks).unwrap();
    append_forgetting(&db, vec![link.id]).unwrap();

    let rows: Vec<String> =
        db.all("SELECT hex(entries) FROM journal", [], |row| row.get(0)).unwrap();
    let id = "AA".repeat(16);
    // The variant, two texts behind their lengths, minute 31,557,600 as a zigzag varint, two counts.
    let clicks = ["00", "00", "026162", "C09F8C1E", "02", "01"].concat();
    assert_eq!(rows, [format!("{id}{clicks}"), format!("{id}01")]);
}
