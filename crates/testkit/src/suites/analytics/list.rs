//! Lists of single clicks.

use hopwell_core::{
    Click, Dimension, OwnerId,
    Visitor::{self, Bot},
    ports::Analytics,
    tally::{ClickQuery, ListedClick, Minute, Scope, minute},
};

use super::{SOMEBODY, settle};
use crate::samples::{batch, click, link_ref};

/// Returns the clicks as a list shows them. They must be in the order of their arrival.
pub(super) fn newest_first<'a>(clicks: impl Iterator<Item = &'a Click>) -> Vec<ListedClick> {
    let mut clicks = Vec::from_iter(clicks);
    clicks.sort_by_cached_key(|click| (minute(click.at), click.link.id));
    let listed = |click: &Click| ListedClick {
        link: click.link.key.clone(),
        minute: minute(click.at),
        is_bot: click.visitor == Visitor::Bot,
        traits: click.traits.clone(),
    };
    clicks.into_iter().rev().map(listed).collect()
}

pub async fn paging_through_clicks_neither_skips_nor_repeats(analytics: &dyn Analytics) {
    let owner = OwnerId::generate();
    let links = Vec::from_iter((0..40).map(|n| link_ref(&format!("c{n}"), Some(owner))));
    // Each click has a campaign of its own. The first link has chunks, and some clicks come late.
    let numbered = |n: usize| {
        let link = &links[if n.is_multiple_of(2) { 0 } else { n % links.len() }];
        let second = if n.is_multiple_of(11) { n * 7 } else { n / 50 * 90_000 };
        let visitor = if n.is_multiple_of(7) { Bot } else { SOMEBODY };
        let (country, campaign) = (["GB", "DE", "NP"][n % 3], n.to_string());
        let known = [(Dimension::COUNTRY, country), (Dimension::UTM_CAMPAIGN, &campaign)];
        click(link, second as i64, visitor, &known)
    };
    let mut all = Vec::from_iter((0..250).map(numbered));
    analytics.accept(batch(&all[..200])).await.unwrap();
    settle(analytics).await;
    analytics.accept(batch(&all[200..])).await.unwrap();

    let in_germany = vec![(Dimension::COUNTRY, vec!["de".into()])];
    for (scope, filters, limit) in [
        (Scope::of(owner.into()), Vec::new(), 23),
        (Scope::Links(vec![links[0].id, links[1].id]), Vec::new(), 70),
        (Scope::of(owner.into()), in_germany, 30),
    ] {
        let is_wanted = |click: &&Click| {
            (scope.listed().is_empty() || scope.listed().contains(&click.link.id))
                && (filters.is_empty() || click.traits[Dimension::COUNTRY] == "DE")
        };
        let expected = newest_first(all.iter().filter(is_wanted));
        let mut query = ClickQuery { scope, period: 0..Minute::MAX, filters, before: None, limit };
        let mut listed = Vec::new();
        loop {
            let page = analytics.clicks(query.clone()).await.unwrap();
            assert!(page.clicks.len() == limit || page.next.is_none() && !page.clicks.is_empty());
            listed.extend(page.clicks);
            let Some(next) = page.next else { break };
            query.before = Some(next.to_string().parse().unwrap());

            // A click arrives in the very minute and on the very link at which the page ended.
            let last =
                all.iter().find(|it| (minute(it.at), it.link.id) == (next.minute, next.link));
            let (link, at) = last.map(|click| (click.link.clone(), click.at)).unwrap();
            all.push(Click { link, at, ..numbered(all.len()) });
            analytics.accept(batch(&all[all.len() - 1..])).await.unwrap();
            if all.len().is_multiple_of(3) {
                settle(analytics).await;
            }
        }
        assert!(listed == expected, "{:?} differ", (listed.len(), expected.len()));
    }
}
