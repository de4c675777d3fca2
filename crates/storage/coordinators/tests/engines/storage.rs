//! Tests of the stored format.

use hopwell_core::ports::StoreError;

use super::*;

on_each_engine!(
    the_mark_is_stored_as_text_under_the_path,
    a_damaged_or_newer_mark_is_an_error_and_is_left_alone,
    a_lost_mark_starts_again_at_zero,
);

async fn the_mark_is_stored_as_text_under_the_path(location: Location) {
    assert_eq!(location.open().advance(1_000).await, Ok(0..1_000));
    assert_eq!(location.operator().await.get(&location.key()).await, b"v1 1000");
}

async fn a_damaged_or_newer_mark_is_an_error_and_is_left_alone(location: Location) {
    let (ids, operator) = (location.open(), location.operator().await);
    assert_eq!(ids.advance(10).await, Ok(0..10));
    for (stored, complaint) in
        [("", "malformed"), ("v1 x", "malformed"), ("v2 10", "newer Hopwell")]
    {
        operator.put(&location.key(), stored.as_bytes()).await;
        let is_damage = |error| matches!(error, StoreError::Damaged(m) if m.contains(complaint));
        assert!(ids.high_water_mark().await.is_err_and(is_damage), "{stored:?}");
        assert!(ids.advance(10).await.is_err_and(is_damage), "{stored:?}");
        assert_eq!(operator.get(&location.key()).await, stored.as_bytes());
    }
}

/// The id allocator must see the reset, so that it can move the mark past the directory's floor.
async fn a_lost_mark_starts_again_at_zero(location: Location) {
    let ids = location.open();
    assert_eq!(ids.advance(10).await, Ok(0..10));
    location.operator().await.delete(&location.key()).await;
    assert_eq!(ids.high_water_mark().await, Ok(0));
    assert_eq!(ids.advance(5).await, Ok(0..5));
}
