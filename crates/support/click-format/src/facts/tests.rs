use super::*;
use crate::codec::encode;

fn samples() -> [Fact; 4] {
    let fixed = [1, 127, 128, 16_383, 16_384, 1 << 21, 1 << 28, Label::MAX, 0];
    let (person, extra) = (Some([1, 2, 3, 255]), vec![(9, 300), (200, Label::MAX)]);
    [
        Fact { minute: 0, person: None, fixed, extra: Vec::new() },
        Fact { minute: Minute::MAX, person, fixed, extra: Vec::new() },
        Fact { minute: 31_557_600, person: None, fixed, extra: extra.clone() },
        Fact { minute: 31_557_600, person, fixed, extra },
    ]
}

#[test]
fn facts_are_written_as_postcard_would_and_read_back() {
    #[derive(serde::Serialize)]
    enum Head {
        Bot,
        Person([u8; 4]),
        WithExtra { person: Option<[u8; 4]>, pairs: usize },
    }
    let mut expected = Vec::new();
    for Fact { minute, person, fixed, extra } in samples() {
        let head = match (person, extra.len()) {
            (None, 0) => Head::Bot,
            (Some(hash), 0) => Head::Person(hash),
            (person, pairs) => Head::WithExtra { person, pairs },
        };
        expected = encode(&(minute, head, fixed), expected).unwrap();
        expected = extra.iter().fold(expected, |run, pair| encode(pair, run).unwrap());
    }
    assert_eq!(to_bytes(&samples()), expected);
    assert_eq!(from_bytes(&expected).unwrap(), samples());
}

#[test]
fn a_cut_fact_an_unknown_head_and_an_overlong_number_are_damage() {
    for fact in samples() {
        let run = to_bytes(&[fact]);
        assert!((1..run.len()).all(|length| from_bytes(&run[..length]).is_err()));
    }
    assert!(from_bytes(&[&[0, 0][..], &[1; 9]].concat()).is_ok());
    assert!(from_bytes(&[&[0, 3][..], &[1; 9]].concat()).is_err());
    assert!(from_bytes(&[&[0xFF, 0xFF, 0xFF, 0xFF, 0x10, 0][..], &[1; 9]].concat()).is_err());
}
