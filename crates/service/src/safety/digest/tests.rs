use super::*;

#[test]
fn the_stored_bytes_are_pinned() {
    let digest = Digest::new(vec![0x0302, 7, 7]);
    let stored = [1, 7, 0, 0, 0, 0, 0, 0, 0, 2, 3, 0, 0, 0, 0, 0, 0];
    assert_eq!(digest.to_stored(), stored);
    assert_eq!(Digest::from_stored(&stored), Some(digest));
    assert_eq!([&stored[..16], &[2][..], &[]].map(Digest::from_stored), [None, None, None]);
}
