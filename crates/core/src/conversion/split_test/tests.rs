use super::*;

fn of(converted: u64, clicks: u64) -> Proportion {
    Proportion { converted, clicks }
}

fn rounded(low: f64, high: f64) -> [f64; 2] {
    [low, high].map(|limit| (limit * 1e4).round() / 1e4)
}

/// The figures are the examples of R. G. Newcombe, Statistics in Medicine 17 (1998), 857–872, method 3.
#[test]
fn a_rates_interval_matches_the_published_examples() {
    for (rate, published) in [
        (of(81, 263), [0.2553, 0.3662]),
        (of(15, 148), [0.0624, 0.1605]),
        (of(0, 20), [0.0, 0.1611]),
        (of(1, 29), [0.0061, 0.1718]),
    ] {
        assert_eq!(rounded(*rate.interval().start(), *rate.interval().end()), published);
    }
}

/// The figures are the examples of the same volume, 873–890, method 10.
#[test]
fn a_differences_interval_matches_the_published_examples() {
    for (a, b, published) in [
        (of(56, 70), of(48, 80), [0.0524, 0.3339]),
        (of(9, 10), of(3, 10), [0.1705, 0.8090]),
        (of(5, 56), of(0, 29), [-0.0381, 0.1926]),
        (of(0, 10), of(0, 20), [-0.1611, 0.2775]),
    ] {
        assert_eq!(rounded(a.least_lead_over(b, Z[0]), -b.least_lead_over(a, Z[0])), published);
    }
}

#[test]
fn a_winner_needs_enough_data_and_a_lead_over_every_other() {
    for (variants, verdict) in [
        (vec![of(50, 99), of(1, 500)], Verdict::TooLittleData),
        (vec![of(19, 100), of(0, 100)], Verdict::TooLittleData),
        (vec![of(90, 100)], Verdict::TooLittleData),
        (vec![of(55, 1_000), of(50, 1_000)], Verdict::TooClose),
        (vec![of(50, 1_000), of(72, 1_000)], Verdict::Winner(1)),
        (vec![of(50, 1_000), of(72, 1_000), of(50, 1_000)], Verdict::TooClose),
        (vec![of(90, 1_000), of(88, 1_000), of(10, 1_000)], Verdict::TooClose),
    ] {
        assert_eq!(Verdict::of(&variants), verdict, "{variants:?}");
    }
}

#[test]
fn equal_variants_seldom_give_a_winner() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in [2, 5] {
        let mut variant = || of((0..500).filter(|_| random.f64() < 0.1).count() as u64, 500);
        let verdicts =
            (0..400).map(|_| Verdict::of(&Vec::from_iter((0..count).map(|_| variant()))));
        let winners = verdicts.filter(|verdict| matches!(verdict, Verdict::Winner(_))).count();
        assert!(winners <= 28, "{winners} of 400 tests with {count} variants had a winner");
    }
}
