use super::*;

#[test]
fn a_grown_filter_has_no_false_negatives_and_under_one_percent_false_positives() {
    let mut filter = GrowingFilter::default();
    (0..100_000).for_each(|item| filter.insert(&item));
    assert_eq!(filter.layers.len(), 3);
    assert!((0..100_000).all(|item| filter.contains(&item)));
    let passed = (100_000..200_000).filter(|item| filter.contains(item)).count();
    assert!(passed < 1_000, "{passed}");
}
