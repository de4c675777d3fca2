use super::*;

#[test]
fn the_stored_bytes_are_pinned() {
    let digest = Digest::new(vec![0x0302, 7, 7]);
    let stored = [1, 7, 0, 0, 0, 0, 0, 0, 0, 2, 3, 0, 0, 0, 0, 0, 0];
    assert_eq!(digest.to_stored(), stored);
    assert_eq!(Digest::from_stored(&stored), Some(digest));
    assert_eq!([&stored[..16], &[2][..], &[]].map(Digest::from_stored), [None, None, None]);
}

#[test]
fn a_digest_contains_exactly_its_hashes() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in [0, 1, 15, 16, 17, 5_000] {
        let hashes: Vec<_> =
            (0..count).map(|_| random.u64(..) & !2).chain([0, u64::MAX - 2]).collect();
        let digest = Digest::new(hashes.clone());
        assert!(hashes.iter().all(|&hash| digest.contains(hash) && !digest.contains(hash | 2)));
    }
    assert!(!Digest::default().contains(0));
}
