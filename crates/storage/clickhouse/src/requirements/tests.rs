use super::*;

#[test]
fn versions_are_compared_by_number() {
    for version in ["24.8.4.13", "24.10.2.80", "26.3.9.1", "25.8.16.10001.altinitystable"] {
        assert!(refuse_old(version).is_ok(), "{version}");
    }
    for version in ["24.7.2.13", "23.12.1.1", "9.9"] {
        let refusal = refuse_old(version);
        assert!(matches!(refusal, Err(Error::Refused(text)) if text.contains("24.8 or later")));
    }
}
