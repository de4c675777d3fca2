use hopwell_core::{Destination, LinkId, LinkKey, LinkSettings, Origin, Safety};
use jiff::Timestamp;

use super::*;

fn link(number: u8, address: &str) -> Link {
    Link {
        id: LinkId::from_bytes([number; 16]),
        key: LinkKey::from_stored("", &format!("code{number}")),
        origin: Origin::Generated,
        version: 1,
        created_at: Timestamp::UNIX_EPOCH,
        owner: None,
        settings: LinkSettings::leading_to(Destination::parse(address).unwrap()),
        safety: Safety::default(),
        clicks_taken: 0,
        import: None,
    }
}

fn links() -> Vec<Link> {
    (0..200).map(|n| link(n, &format!("https://bücher.example/{n}/東京/🙂"))).collect()
}

fn batch(links: &[Link]) -> Batch {
    let mut batch = Batch::default();
    links.iter().for_each(|link| batch.put(link.clone()));
    batch
}

fn pages(links: &[Link]) -> Vec<IndexPage> {
    Contents::empty().merge(batch(links)).into_pages()
}

/// If this fails, raise `page::FORMAT`, so that stored indexes are built again.
#[test]
fn the_format_is_stable() {
    let mut hasher = crc32fast::Hasher::new();
    pages(&links()).iter().for_each(|page| hasher.update(&page.bytes));
    assert_eq!(hasher.finalize(), 1_554_049_278);
}

#[test]
fn an_edit_and_an_erasure_leave_no_trace_of_the_old_text() {
    let (kept, mut before) = (links(), links());
    before[7] = link(7, "https://example.com/before");
    before.push(link(201, "https://example.com/?token=s3cret"));
    let mut changes = batch(&kept[7..8]);
    changes.remove(Position::of(&before[200]));
    let after = Contents::empty().merge(batch(&before)).merge(changes);
    assert_eq!(after.into_pages(), pages(&kept));
}

#[test]
fn the_parts_of_a_split_are_as_if_built_apart() {
    let links = links();
    let parts = Contents::empty().merge(batch(&links)).split(77).map(Contents::into_pages);
    assert_eq!(parts, [pages(&links[..77]), pages(&links[77..])]);
}

#[test]
fn any_page_that_is_changed_or_missing_is_noticed() {
    let intact = pages(&links());
    assert!(Contents::from_pages(intact.clone(), 200).is_some());
    for at in 0..intact.len() {
        let (mut changed, mut missing) = (intact.clone(), intact.clone());
        *changed[at].bytes.last_mut().unwrap() ^= 1;
        missing.remove(at);
        assert!(Contents::from_pages(changed, 200).is_none(), "{at}");
        assert!(Contents::from_pages(missing, 200).is_none(), "{at}");
    }
}
