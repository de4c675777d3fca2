use super::*;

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
fn the_decoder_reads_what_postcard_writes() {
    let run = samples().iter().try_fold(Vec::new(), |run, fact| fact.append_to(run)).unwrap();
    assert_eq!(from_bytes(&run).unwrap(), samples());
}

#[test]
fn a_cut_fact_an_unknown_head_and_an_overlong_number_are_damage() {
    for fact in samples() {
        let run = fact.append_to(Vec::new()).unwrap();
        assert!((1..run.len()).all(|length| from_bytes(&run[..length]).is_err()));
    }
    assert!(from_bytes(&[&[0, 0][..], &[1; 9]].concat()).is_ok());
    assert!(from_bytes(&[&[0, 3][..], &[1; 9]].concat()).is_err());
    assert!(from_bytes(&[&[0xFF, 0xFF, 0xFF, 0xFF, 0x10, 0][..], &[1; 9]].concat()).is_err());
}
