use super::*;

#[test]
fn guards_what_a_spreadsheet_would_run_and_undoes_it() {
    for (cell, guarded) in [
        ("=1+1", "'=1+1"),
        ("+49 30", "'+49 30"),
        ("-x", "'-x"),
        ("@sum", "'@sum"),
        (" =1", "' =1"),
        ("\tx", "'\tx"),
        ("＝1", "'＝1"),
        ("'=x", "''=x"),
        ("''", "''"),
        ("'tis", "'tis"),
        ("a=b", "a=b"),
        ("", ""),
    ] {
        assert_eq!(as_text(cell), guarded);
        assert_eq!(unescape(guarded), cell);
    }
}
