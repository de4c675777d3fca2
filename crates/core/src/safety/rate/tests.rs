use super::*;

#[test]
fn a_rate_needs_a_positive_number_and_a_unit() {
    assert_eq!("5 / Second".parse(), Ok(Rate::new(5, 1)));
    for text in ["600", "0/min", "-1/min", "1/fortnight"] {
        assert!(text.parse::<Rate>().is_err(), "{text}");
    }
}

#[test]
fn a_part_of_a_rate_still_holds_a_token() {
    assert_eq!(Rate::new(600, 60).divided_by(10), Rate::new(60, 60));
    assert_eq!(Rate::new(3, 60).divided_by(10), Rate::new(1, 200));
}
