use std::ops::Range;

use siphasher::sip::SipHasher13;

use super::*;

fn of(seed: u64, visitors: Range<u32>) -> Sketch {
    let (hasher, mut sketch) = (SipHasher13::new_with_keys(seed, 0), Sketch::default());
    visitors.for_each(|visitor| sketch.insert(hasher.hash(&visitor.to_le_bytes()) as u32));
    sketch
}

#[test]
fn few_visitors_are_counted_exactly_however_often_they_come() {
    for count in [0, 1, 87, 4_096] {
        let mut sketch = Sketch::default();
        for _ in 0..5 {
            sketch.merge(&of(1, 0..count).into_bytes()).unwrap();
        }
        assert_eq!(sketch.count(), u64::from(count));
    }
}

#[test]
fn many_are_counted_within_two_percent() {
    for (seed, count) in (0..).zip([4_097, 20_000, 80_000, 170_000, 1_000_000]) {
        let error = of(seed, 0..count).count() as f64 / f64::from(count) - 1.0;
        assert!(error.abs() < 0.02, "{error} at {count}");
    }
}

#[test]
fn merging_gives_the_sketch_of_the_union() {
    for parts in [[0..10, 5..30_000], [0..30_000, 29_990..30_000], [0..20_000, 9_000..30_000]] {
        let mut union = Sketch::default();
        for part in parts {
            union.merge(&of(1, part).into_bytes()).unwrap();
        }
        assert!(union.into_bytes() == of(1, 0..30_000).into_bytes());
    }
    assert_eq!(Sketch::default().merge(&[1, 2, 3]), None);
}

#[test]
fn the_stored_bytes_are_pinned() {
    let mut sketch = Sketch::default();
    [0x0003_0000, 0x0000_0001, 0xFFFE_0000].into_iter().for_each(|hash| sketch.insert(hash));
    assert_eq!(sketch.clone().into_bytes(), [1, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0xFE, 0xFF]);

    sketch.use_registers();
    let registers = sketch.into_bytes();
    assert_eq!(registers.len(), 32_768);
    let set: Vec<_> = registers.into_iter().enumerate().filter(|&(_, rank)| rank > 0).collect();
    assert_eq!(set, [(0, 17), (1, 1), (32_767, 18)]);
}
