use hopwell_core::{Code, LinkId, LinkKey, LinkRef};
use jiff::Timestamp;

use super::*;
use crate::clicks::Headers;

const FIREFOX: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

fn visitor(seed: u8, hour: i64, owner: u8, address: &str, agent: &str) -> Visitor {
    let key = LinkKey { domain: Default::default(), code: Code::from_stored("a") };
    let owner = Some(OwnerId::from_bytes([owner; 16]));
    let visit = Visit {
        link: LinkRef { id: LinkId::generate(), key, owner },
        location: "https://example.com/".into(),
        at: Timestamp::from_second(3_600 * hour).unwrap(),
        address: address.parse().unwrap(),
        country: None,
        source: Source::Link,
        headers: Headers::new(agent.as_bytes(), b""),
        campaign: None,
    };
    let keys = Arc::new(VisitorKeys::new([seed; 16]));
    Pipeline::new(SipHasher13::new(), keys, None).run(vec![visit]).next().unwrap().visitor
}

#[test]
fn the_visitors_hash_lasts_for_a_day_and_depends_on_all_of_its_parts() {
    let first = visitor(1, 0, 1, "192.0.2.1", FIREFOX);
    assert_eq!(visitor(1, 23, 1, "192.0.2.1", FIREFOX), first);
    for other in [
        visitor(2, 0, 1, "192.0.2.1", FIREFOX),
        visitor(1, 24, 1, "192.0.2.1", FIREFOX),
        visitor(1, 0, 2, "192.0.2.1", FIREFOX),
        visitor(1, 0, 1, "192.0.2.2", FIREFOX),
        visitor(1, 0, 1, "192.0.2.1", &FIREFOX.replace("140", "141")),
    ] {
        assert!(other != first && other != Visitor::Bot);
    }
}
