use super::*;

#[test]
fn it_finds_each_kind_of_wrong_answer_and_no_other() {
    let (ledger, now) = (Ledger::default(), Instant::now());
    let later = now + 100 * MAX_PROPAGATION;
    let link = ledger.created("a", "old".into());
    let new = ledger.begin_edit(link).unwrap();
    assert_eq!(ledger.begin_edit(link), None);
    ledger.check(link, later, 302, "old");
    ledger.check(link, later, 302, &new);
    ledger.check(link, later, 503, "");
    ledger.edited(link);
    ledger.check(link, now, 302, "old");
    assert_eq!(ledger.violations(), [""; 0]);

    ledger.check(link, later, 302, "old");
    ledger.check(link, now, 302, "other");
    ledger.check(link, now, 404, "");
    ledger.created("a", "again".into());
    let stale = format!("a led to old, not {new}");
    let others = ["a led to other, not old", "a got a 404", "a was issued twice"];
    assert_eq!(ledger.violations(), [&[stale.as_str()], &others[..]].concat());
}
