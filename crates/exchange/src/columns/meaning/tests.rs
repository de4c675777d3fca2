use super::*;

#[test]
fn every_name_is_plain_and_has_one_meaning() {
    for &(field, rank, names) in names::HEADINGS {
        for name in names.split_whitespace() {
            assert_eq!(Meaning::of(name), Some(Meaning { field, rank }), "{name}");
        }
    }
}

#[test]
fn reads_a_heading_in_any_spelling() {
    for (heading, field) in [
        (" LONG_URL ", Some(Field::Destination)),
        ("originalURL", Some(Field::Destination)),
        ("URL (short)", Some(Field::ShortUrl)),
        ("Created (UTC)", Some(Field::CreatedAt)),
        ("Clicks [total]", Some(Field::Clicks)),
        ("Date d’expiration", Some(Field::ExpiresAt)),
        ("Kürzel", Some(Field::Code)),
        ("meta.validUntil", Some(Field::ExpiresAt)),
        ("Our short link", Some(Field::ShortUrl)),
        ("Link expiry date", Some(Field::ExpiresAt)),
        ("Created by", None),
        ("Expiration reason", None),
        ("expiredUrl", Some(Field::Fallback)),
        ("domain.id", None),
        ("metadata.url", None),
    ] {
        assert_eq!(Meaning::of(heading).map(|meaning| meaning.field), field, "{heading}");
    }
}
