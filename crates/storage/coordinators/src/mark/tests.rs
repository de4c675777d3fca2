use super::*;

#[test]
fn the_stored_form_is_pinned() {
    for (mark, stored) in [(0, "v1 0"), (1_000, "v1 1000"), (u64::MAX, "v1 18446744073709551615")] {
        assert_eq!(encode(mark), stored.as_bytes());
        assert_eq!(decode(stored.as_bytes()), Ok(mark));
    }
}

#[test]
fn anything_else_is_damage() {
    let too_large = "v1 18446744073709551616";
    for stored in ["", "7", "v1", "v1 ", "v0 7", "v1 -7", "v1 +7", "v1 07", "v1 7 8", too_large] {
        let error = decode(stored.as_bytes()).unwrap_err();
        assert!(!error.is_transient() && error.to_string().contains("malformed"), "{stored:?}");
    }
    assert!(decode(b"v2 anything").unwrap_err().to_string().contains("newer Hopwell"));
}

#[test]
fn the_mark_never_wraps_round() {
    assert_eq!(block_after(u64::MAX - 1, 1), Ok(u64::MAX - 1..u64::MAX));
    assert!(block_after(u64::MAX - 1, 2).is_err());
}
