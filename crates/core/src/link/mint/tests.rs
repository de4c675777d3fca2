use std::collections::HashSet;

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const SECRET: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// These follow from the documented permutation, and must never be regenerated.
#[test]
fn golden_vectors() {
    let codebook = Codebook::new(SECRET);
    for (id, min_length, density, expected) in [
        (0, 7, 1e-6, "e4kqQx4"),
        (1, 7, 1e-6, "sZllpyq"),
        (2, 7, 1e-6, "x02YAk6"),
        (3_521_614, 7, 1e-6, "nYpmScH"),
        (3_521_615, 7, 1e-6, "FudCZSG2"),
        (10_000_000_000, 7, 1e-6, "MC5FLPNWs"),
        (0, 5, 1.0, "2xocL"),
        (916_132_831, 5, 1.0, "6nTwh"),
        (916_132_832, 5, 1.0, "V9508d"),
        (7, 10, 1.0, "eLMjwItTyx"),
        (u64::MAX, 7, 1.0, "MFxiNRH4Kgk"),
        (u64::MAX, 7, 1e-15, "0VGSYFFCbGLuJuKU6m4N"),
    ] {
        let code = codebook.code(id, LengthPolicy::new(min_length, density).unwrap());
        assert_eq!(code.as_str(), expected, "{id}");
        assert_eq!(codebook.id(&code), Some(id.into()));
    }
}

#[test]
fn codes_widen_at_the_stated_ids() {
    let policy = LengthPolicy::new(7, 1e-6).unwrap();
    for (length, capacity) in [(7, 3_521_615), (8, 218_340_106), (9, 13_537_086_547)] {
        assert_eq!(policy.length_for(capacity - 1), length);
        assert_eq!(policy.length_for(capacity), length + 1);
    }
}

#[test]
fn other_text_has_no_id() {
    for code in ["abc-def", "abcdéfg", &"a".repeat(21), &"a".repeat(263)] {
        assert_eq!(Codebook::new(SECRET).id(&Code::from_stored(code)), None, "{code}");
    }
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), ..Default::default() }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn a_whole_space_is_mapped_onto_itself(secret: [u8; 16], length in 1..=2u8) {
        let permutation = Permutation::new(&secret, length);
        let images: HashSet<_> = (0..space(length)).map(|n| permutation.forward(n)).collect();
        prop_assert_eq!(images, (0..space(length)).collect());
    }
}

proptest! {
    #![proptest_config(seeded(2_000))]

    /// A map into its own range with an inverse on both sides is a bijection.
    #[test]
    fn the_permutation_inverts(secret: [u8; 16], length in 1..=MAX_LENGTH, value: u128) {
        let (permutation, value) = (Permutation::new(&secret, length), value % space(length));
        prop_assert!(permutation.forward(value) < space(length));
        prop_assert_eq!(permutation.inverse(permutation.forward(value)), value);
        prop_assert_eq!(permutation.forward(permutation.inverse(value)), value);
    }

    #[test]
    fn a_code_gives_its_id_back(
        secret: [u8; 16],
        id: u64,
        shift in 0..64,
        min_length in LengthPolicy::MIN_LENGTHS,
        zeros in 0..15,
    ) {
        let (codebook, id) = (Codebook::new(secret), id >> shift);
        let policy = LengthPolicy::new(min_length, 0.1f64.powi(zeros)).unwrap();
        prop_assert_eq!(codebook.id(&codebook.code(id, policy)), Some(id.into()));
    }
}
