//! Answers a statistics query, within one snapshot.

use crate::pool::{Connection, column, damaged};
use hopwell_click_format::{
    LabelTally, Sum,
    export::{Block, BlockKey},
    tree::{self, SMALLEST_ROLLUP},
};
use hopwell_core::{
    Traits,
    ports::StoreResult,
    tally::{Tally, TallyQuery},
};

use crate::clicks::{
    LINKS_AT_ONCE, labels, links,
    scope::{self, ByOwner},
    sums::{Rollups, SumByLink},
};

pub(crate) async fn tally(db: &Connection, query: TallyQuery) -> StoreResult<Tally> {
    let sum = Sum::new(query.edges, labels::filters(db, &query.filters).await?);
    let (period, mut sums, mut ends) = (sum.period(), SumByLink::new(sum), Vec::new());
    for links in query.scope.listed().chunks(LINKS_AT_ONCE) {
        sums = add_tails(sums, scope::listed(db, links, period.clone()).await?, &mut ends).await?;
    }
    if let Some(by_owner) = ByOwner::of(&query.scope) {
        let (mut tails, mut some) = (by_owner.all(db, period).await?, Vec::new());
        while let Some(tail) = tails.next(db).await? {
            some.extend(Some(tail).filter(|tail| !by_owner.skips(tail)));
            if some.len() == LINKS_AT_ONCE {
                sums = add_tails(sums, std::mem::take(&mut some), &mut ends).await?;
            }
        }
        sums = add_tails(sums, some, &mut ends).await?;
    }
    for ends in ends.chunks(LINKS_AT_ONCE) {
        sums = add_sealed(db, sums, ends).await?;
    }

    let people = sums.people.into_iter().map(|(id, people)| (people, id)).collect();
    let unknown = labels::exactly(db, Traits::UNKNOWN).await?;
    let report = LabelTally::new(sums.sum, people, unknown, query.dimensions, query.max_rows);
    let texts = labels::texts(db, report.labels().collect()).await?;
    let keys = links::keys(db, &report.links().collect::<Vec<_>>()).await?;
    report.into_tally(
        |label| texts.get(&label).cloned().ok_or_else(|| damaged("a label is missing")),
        |id| keys.get(&id).cloned().ok_or_else(|| damaged("a link is missing")),
    )
}

/// Also notes in `ends` where the sealed facts of each link end, if it has any.
async fn add_tails(
    sums: SumByLink,
    tails: Vec<Block>,
    ends: &mut Vec<BlockKey>,
) -> StoreResult<SumByLink> {
    ends.extend(tails.iter().map(|tail| tail.header.key).filter(|end| end.position > 0));
    sums.with_blocks(tails).await
}

async fn add_sealed(db: &Connection, sums: SumByLink, ends: &[BlockKey]) -> StoreResult<SumByLink> {
    let busy = Vec::from_iter(ends.iter().filter(|end| end.position >= SMALLEST_ROLLUP));
    let rollups = Rollups::of(db, &column(&busy, |end| end.link), 0..u64::MAX).await?;
    let mut pieces = Vec::new();
    for &BlockKey { link, position: sealed, .. } in ends {
        let of_link = tree::pieces(&sums.sum, sealed, rollups.extents(link))?;
        pieces.extend(of_link.into_iter().map(|piece| (link, piece)));
    }
    sums.with_pieces(db, &pieces).await
}
