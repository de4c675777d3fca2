use super::*;

#[track_caller]
fn check(expected: Option<u64>, spellings: &[&str]) {
    for spelling in spellings {
        assert_eq!(parse(spelling).ok(), expected, "{spelling}");
    }
}

#[test]
fn reads_the_spellings_of_a_whole_number() {
    check(Some(1234), &["1234", "1,234", "1.234", "1 234", "1\u{202F}234", "1'234", "１２３４"]);
    check(Some(1234), &["1,234.00", "1.234,0", "1234.000", "1.234E+3"]);
    check(Some(12), &["12.0", "12,0", "012"]);
    check(Some(1200), &["1.2E+3", "1,2e3"]);
    check(Some(1_234_567), &["1,234,567", "1.234.567", "12,34,567"]);
    check(Some(0), &["0", "0.000"]);
    check(Some(MAX_COUNT), &["1e15"]);
}

#[test]
fn refuses_what_is_not_one() {
    check(None, &["12.5", "1,23", "0,123", "1,234.567", "1.2.3", "-1", "1.2k", "many", "1e-1"]);
    check(None, &["1000000000000001", "1e400", "inf", "."]);
}
