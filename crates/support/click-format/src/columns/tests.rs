use super::*;
use crate::Filter;

fn parts() -> Vec<Vec<u8>> {
    let fixed = [17, 2, 3, 4, 5, 6, 7, 8, 9];
    let person = Fact { minute: 100, person: Some([7, 0, 0, 0]), fixed, extra: vec![(9, 10)] };
    let bot = Fact { minute: 99, person: None, extra: Vec::new(), ..person.clone() };
    let mut builder = Builder::default();
    builder.add_facts(&facts::to_bytes(&[person.clone(), bot, person])).unwrap();
    builder.into_parts().unwrap()
}

fn sum() -> Sum {
    Sum::new(vec![0, 200], vec![Filter::new(Dimension::COUNTRY, &[], vec![17])])
}

#[test]
fn the_stored_bytes_are_pinned() {
    let hex = |part: &Vec<u8>| String::from_iter(part.iter().map(|byte| format!("{byte:02X}")));
    let parts = Vec::from_iter(parts().iter().map(hex));
    // Minutes 100 and 99, one place, one referrer, and the rest of a person and of a bot.
    let labels = "000000000506070809";
    let dictionaries =
        format!("02C80101 01110203 0104 1E 0002010000000001{labels}090A 0000{labels}");
    let codes = "06000001000000 06000000000000 06000000000000 06000001000000";
    let expected = format!("{dictionaries} {codes} 0C070000000000000007000000").replace(' ', "");
    assert_eq!(parts[1], expected);
    assert_eq!((parts.len(), &parts[0]), (16, &"00".repeat(9)));
}

#[test]
fn a_filter_by_country_reads_one_part() {
    let mut sum = sum();
    assert_eq!(Vec::from_iter(sum.wanted_parts()), [1]);
    sum.add_columns(&parts()[1]).unwrap();
    assert_eq!((sum.totals.people, sum.totals.bots, sum.series), (2, 1, vec![2]));
}

#[test]
fn a_code_outside_its_dictionary_is_damage() {
    let mut part = parts().remove(1);
    let last_code = part.len() - 14;
    part[last_code] = 9;
    assert!(sum().add_columns(&part).is_err());
}
