//! What the server holds.

use hopwell_core::ports::StoreError;

use super::*;

on_each_engine!(
    the_mark_is_stored_as_text_under_the_path,
    a_damaged_or_newer_mark_is_an_error_and_is_left_alone,
    a_lost_mark_starts_again_at_zero,
);

async fn the_mark_is_stored_as_text_under_the_path(place: Place) {
    assert_eq!(place.open().advance(1_000).await, Ok(0..1_000));
    assert_eq!(place.operator().await.get(&place.key()).await, b"v1 1000");
}

async fn a_damaged_or_newer_mark_is_an_error_and_is_left_alone(place: Place) {
    let (ids, operator) = (place.open(), place.operator().await);
    assert_eq!(ids.advance(10).await, Ok(0..10));
    for (stored, complaint) in
        [("", "malformed"), ("v1 x", "malformed"), ("v2 10", "newer Hopwell")]
    {
        operator.put(&place.key(), stored.as_bytes()).await;
        let is_damage = |error| matches!(error, StoreError::Damaged(m) if m.contains(complaint));
        assert!(ids.high_water_mark().await.is_err_and(is_damage), "{stored:?}");
        assert!(ids.advance(10).await.is_err_and(is_damage), "{stored:?}");
        assert_eq!(operator.get(&place.key()).await, stored.as_bytes());
    }
}

/// The minter must see that, to move it past the directory's floor.
async fn a_lost_mark_starts_again_at_zero(place: Place) {
    let ids = place.open();
    assert_eq!(ids.advance(10).await, Ok(0..10));
    place.operator().await.delete(&place.key()).await;
    assert_eq!(ids.high_water_mark().await, Ok(0));
    assert_eq!(ids.advance(5).await, Ok(0..5));
}
