use super::*;

#[test]
fn any_offset_or_fraction_is_read() {
    for (typed, utc) in [
        ("2031-01-01T00:00:00Z", "2031-01-01T00:00:00Z"),
        ("2031-01-01t05:45:00+05:45", "2031-01-01T00:00:00Z"),
        ("2030-12-31 16:00:00-08:00", "2031-01-01T00:00:00Z"),
        ("2031-01-01T00:00:00.5z", "2031-01-01T00:00:00.5Z"),
        ("2031-01-01T00:00:00.123456789012-00:00", "2031-01-01T00:00:00.123456Z"),
        ("9999-12-31T23:59:59Z", "9999-12-30T22:00:00Z"),
    ] {
        assert_eq!(parse(typed).unwrap().to_string(), utc, "{typed}");
    }
}

#[test]
fn a_refusal_names_its_cause() {
    for (typed, cause) in [
        ("2031-01-01T00:00:00", "offset"),
        ("2031-01-01", "offset"),
        ("2031-02-30T00:00:00Z", "RFC 3339"),
        ("01.02.2031", "RFC 3339"),
        ("tomorrow", "RFC 3339"),
    ] {
        assert!(parse(typed).unwrap_err().0.contains(cause), "{typed}");
    }
}
