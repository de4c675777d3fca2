use futures_util::future::try_join_all;
use hopwell_core::ports::IdCoordinator;

#[macro_export]
macro_rules! id_coordinator_suite {
    ($set_up:ident) => {
        $crate::suite!(
            id_coordinator,
            $set_up,
            [the_mark_starts_at_zero_and_follows_the_blocks, racing_blocks_never_overlap,]
        );
    };
}

pub async fn the_mark_starts_at_zero_and_follows_the_blocks(ids: &dyn IdCoordinator) {
    assert_eq!(ids.high_water_mark().await, Ok(0));
    assert_eq!(ids.advance(1_000).await, Ok(0..1_000));
    assert_eq!(ids.advance(1 << 60).await, Ok(1_000..(1 << 60) + 1_000));
    assert_eq!(ids.high_water_mark().await, Ok((1 << 60) + 1_000));
}

pub async fn racing_blocks_never_overlap(ids: &dyn IdCoordinator) {
    let mut blocks = try_join_all((1..=32).map(|count| ids.advance(count))).await.unwrap();
    assert!(blocks.iter().zip(1..).all(|(block, count)| block.end - block.start == count));
    blocks.sort_by_key(|block| block.start);
    assert!(blocks.windows(2).all(|pair| pair[0].end <= pair[1].start), "{blocks:?}");
    assert!(ids.high_water_mark().await.unwrap() >= blocks[31].end);
}
