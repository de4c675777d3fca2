//! Reports and lists that find their links by owner.

use std::slice;

use hopwell_core::{
    Domain, LinkRef, OwnerId, Owners,
    Visitor::Bot,
    ports::Analytics,
    tally::{ClickQuery, Scope, TallyQuery},
};

use super::{DAY, SOMEBODY, add, first_day_of, settle};
use crate::samples::{link_ref, moved_to};

/// Returns the top links with their clicks, after checking the rest of the report and the list of
/// clicks against them.
async fn top_links(analytics: &dyn Analytics, scope: Scope) -> String {
    let query = first_day_of(scope.clone());
    let (tally, period) =
        (analytics.tally(query.clone()).await.unwrap(), query.edges[0]..query.edges[1]);
    assert_eq!(tally.totals.people, tally.top_links.iter().map(|link| link.1).sum::<u64>());
    let short = analytics.tally(TallyQuery { max_rows: 1, ..query }).await.unwrap();
    assert_eq!(short.links_clicked, tally.top_links.len() as u64);

    let query = ClickQuery { scope, period, filters: vec![], before: None, limit: 999 };
    let listed = analytics.clicks(query).await.unwrap().clicks;
    assert_eq!(listed.len() as u64, tally.totals.people + tally.totals.bots);
    let links =
        tally.top_links.iter().map(|(key, people)| format!("{}{people}", key.code.as_str()));
    Vec::from_iter(links).join(" ")
}

pub async fn an_owners_scope_follows_its_corrections(analytics: &dyn Analytics) {
    let (owner, other) = (OwnerId::generate(), OwnerId::generate());
    let [a, b, mut c, bots, later] =
        ["a", "b", "c", "bots", "later"].map(|it| link_ref(it, Some(owner)));
    c.key.domain = Domain::from_stored("go.test");
    let (theirs, nobodys) = (link_ref("theirs", Some(other)), link_ref("nobodys", None));
    let mut clicks = vec![(&bots, 0, Bot), (&later, DAY, SOMEBODY), (&a, 2 * DAY, SOMEBODY)];
    for (link, people) in [(&a, 1), (&b, 2), (&c, 3), (&theirs, 4), (&nobodys, 5)] {
        clicks.extend([(link, 60, SOMEBODY)].repeat(people));
    }
    add(analytics, &clicks).await;
    analytics.add_imported(vec![(link_ref("imported", Some(owner)), 9)]).await.unwrap();

    let own = |domain: Option<&Domain>, except: &[&LinkRef], also: &[&LinkRef]| Scope::Owners {
        owners: owner.into(),
        domain: domain.cloned(),
        except: except.iter().map(|link| link.id).collect(),
        also: also.iter().map(|link| link.id).collect(),
    };
    for _ in 0..2 {
        for (scope, expected) in [
            (Scope::of(Owners::All), "nobodys5 theirs4 c3 b2 a1"),
            (Scope::of(Owners::Only(None)), "nobodys5"),
            (own(None, &[], &[]), "c3 b2 a1"),
            (own(Some(&c.key.domain), &[], &[]), "c3"),
            (own(Some(&Domain::DEFAULT), &[&b], &[]), "a1"),
            (own(None, &[&c], &[&theirs, &a]), "theirs4 b2 a1"),
        ] {
            assert_eq!(top_links(analytics, scope).await, expected);
        }
        settle(analytics).await;
    }
    analytics.forget(&[b.id]).await.unwrap();
    assert_eq!(top_links(analytics, own(None, &[], &[])).await, "c3 a1");
}

pub async fn a_moved_link_takes_its_clicks_along(analytics: &dyn Analytics) {
    let owners = [OwnerId::generate(), OwnerId::generate()];
    let of = async |owner: OwnerId| top_links(analytics, Scope::of(owner.into())).await;
    let (clicked, unclicked) = (link_ref("a", Some(owners[1])), link_ref("b", Some(owners[1])));
    add(analytics, &[(&clicked, 0, SOMEBODY)]).await;
    analytics.reassign(&[&clicked, &unclicked].map(|it| moved_to(it, owners[0]))).await.unwrap();
    assert_eq!([of(owners[0]).await, of(owners[1]).await], ["a1", ""]);

    // These clicks waited in a spool during the move, so they name the old owner.
    add(analytics, &[(&clicked, 3_600, SOMEBODY), (&unclicked, 0, SOMEBODY)]).await;
    for _ in 0..2 {
        assert_eq!([of(owners[0]).await, of(owners[1]).await], ["a2 b1", ""]);
        settle(analytics).await;
    }
    analytics.reassign(slice::from_ref(&clicked)).await.unwrap();
    assert_eq!([of(owners[0]).await, of(owners[1]).await], ["b1", "a2"]);
}
