use hopwell_core::{Code, Domain};

use super::*;

const LINK: &str = concat!(
    r#"{"format":1,"id":"01900000-0000-7000-8000-000000000001","origin":0,"version":3,"#,
    r#""created_at":"2030-01-01T00:00:00Z","long_url":"https://example.com/","paused":false,"#,
    r#""redirect_status":302}"#,
);

#[test]
fn the_stored_form_is_pinned_and_no_other_is_read() {
    let key = LinkKey { domain: Domain::DEFAULT, code: Code::from_stored("Menu") };
    let stored = |kind: u8, rest: &[u8]| [&[kind, 0, 0, 0, 0, 0, 0, 1, 2], rest].concat();
    let link = Link::from_stored(key.clone(), LINK, 0).unwrap();
    for (bytes, content) in [
        (stored(b'N', b""), Content::Nothing),
        (stored(b'A', b""), Content::AskTheStore),
        (stored(b'T', &[2]), Content::Entry(Entry::Tombstone(key.clone(), Fate::Expired).into())),
        (stored(b'L', LINK.as_bytes()), Content::Entry(Entry::Live(link).into())),
    ] {
        let value = Value { content, read_at: Timestamp::from_microsecond(258).unwrap() };
        assert_eq!(value.write().as_ref(), Some(&bytes));
        assert_eq!(Value::read(&key, &bytes), Some(value));
    }
    for bytes in [vec![b'N'], stored(b'N', b"x"), stored(b'T', &[9]), stored(b'L', b"{}")] {
        assert_eq!(Value::read(&key, &bytes), None);
    }
}
