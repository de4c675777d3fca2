use hopwell_core::{Code, LinkId, LinkKey, LinkRef};
use jiff::Timestamp;

use super::*;
use crate::clicks::Headers;

const FIREFOX: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

fn visitor(secret: u8, owner: u8, address: &str, agent: &str) -> Visitor {
    let key = LinkKey::on_default_domain(Code::from_stored("a"));
    let owner = Some(UserId::from_bytes([owner; 16]));
    let visit = Visit {
        link: LinkRef { id: LinkId::generate(), key, owner },
        at: Timestamp::UNIX_EPOCH,
        address: address.parse().unwrap(),
        country: None,
        source: Source::Link,
        headers: Headers::new(agent.as_bytes(), b""),
        passage: None,
    };
    Pipeline::new([secret; 16], None).run(vec![visit]).next().unwrap().visitor
}

#[test]
fn the_visitors_hash_is_pinned_and_depends_on_all_of_its_parts() {
    let pinned = Visitor::Person(3_339_855_476);
    assert_eq!(visitor(1, 1, "192.0.2.1", FIREFOX), pinned);
    for other in [
        visitor(2, 1, "192.0.2.1", FIREFOX),
        visitor(1, 2, "192.0.2.1", FIREFOX),
        visitor(1, 1, "192.0.2.2", FIREFOX),
        visitor(1, 1, "192.0.2.1", &FIREFOX.replace("140", "141")),
    ] {
        assert!(other != pinned && other != Visitor::Bot);
    }
}
