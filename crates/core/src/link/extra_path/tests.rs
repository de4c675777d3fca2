use proptest::{prelude::*, test_runner::RngSeed};
use url::Url;

use super::*;

fn filled(template: &str, path: &str) -> Option<String> {
    template.parse::<PathTemplate>().unwrap().filled(&ExtraPath::parse(path)?)
}

#[test]
fn text_is_encoded_for_the_place_where_it_lands() {
    for (template, path, expected) in [
        ("a.example/T-{1}", "12/unused", "https://a.example/T-12"),
        ("https://a.example/{2}/x/{1}", "a%20b/c%2Fd", "https://a.example/c%2Fd/x/a%20b"),
        ("https://a.example/w/{path}", "C++/Talk:é;1/", "https://a.example/w/C++/Talk:%C3%A9%3B1/"),
        (
            "https://a.example/?q={path}&x={3}",
            "a&b=c/d+e",
            "https://a.example/?q=a%26b%3Dc%2Fd%2Be&x=",
        ),
        ("https://a.example/#/{path}", "a%23/b%3F", "https://a.example/#/a%23/b%3F"),
        ("https://a.example/%7B1%7D", "%7B2%7D/x", "https://a.example/%7B2%7D"),
        ("https://a.example/{path}", "//b.example", "https://a.example/b.example"),
        (r#"https://a.example/?q={"a":{1}}"#, "7", "https://a.example/?q={%22a%22:7}"),
    ] {
        assert_eq!(filled(template, path).as_deref(), Some(expected));
    }
    for path in ["..", "a/../b", "%2e%2E/b", "..%2Fb", "a%5C..%5Cb", ".", "%FF"] {
        assert_eq!(ExtraPath::parse(path), None, "{path}");
    }
    assert_eq!(filled("https://a.example/x/.%2{1}/y", "e"), None);
}

#[test]
fn a_path_goes_before_the_query_and_only_where_there_is_a_path() {
    let path = ExtraPath::parse("a/b").unwrap();
    for (location, expected) in [
        ("https://a.example/", "https://a.example/a/b"),
        ("https://a.example/d?x=/#y", "https://a.example/d/a/b?x=/#y"),
        ("app://open", "app://open/a/b"),
        ("app://", "app://"),
        ("mailto:a@example.com?body=x://y", "mailto:a@example.com?body=x://y"),
    ] {
        assert_eq!(path.appended_to(location), expected);
    }
}

#[test]
fn a_bad_template_is_refused_with_its_cause() {
    for (typed, cause) in [
        ("https://{1}.example.com/", "host"),
        ("https://example.com{path}", "host"),
        ("https://example.com:{1}/", "host"),
        ("https://{1}@example.com/", "host"),
        ("https:///{1}/x", "host"),
        ("https://example.com/{id}", "{id} is not"),
        ("https://example.com/{0}", "{0} is not"),
        ("https://example.com/%s", "1 to 12 placeholders"),
        ("https://example.com/{1}/..", "1 to 12 placeholders"),
        ("javascript://x/{1}", "The template must start"),
    ] {
        let error = typed.parse::<PathTemplate>().unwrap_err();
        assert!(error.0.contains(cause), "{typed}: {error}");
    }
}

#[test]
fn at_most_eight_codes_are_tried_and_the_longest_first() {
    let splits = Vec::from_iter(ExtraPath::splits("a%20b/2/3/4/5/6/7/8/9/10%2F"));
    assert_eq!(splits.len(), 8);
    assert_eq!(splits[0], (Code::from_stored("a b/2/3/4/5/6/7/8"), "9/10%2F"));
    assert_eq!(splits[7].0.as_str(), "a b");
}

fn hostile_path() -> impl Strategy<Value = String> {
    let pieces = "/ / // . .. %2e %2E %2f %5c \\ %25 %252e % @ : ; %3f %23 & = + %0d%0a %09 %20 \
                  {1} {path} é a 2 e evil.example https:";
    let piece = prop::sample::select(Vec::from_iter(pieces.split_whitespace()));
    prop::collection::vec(piece, 1..10).prop_map(|pieces| pieces.concat())
}

/// Parses an address as a browser does, and checks that a server which decodes before it resolves
/// dots finds none either.
fn as_requested(address: &str) -> Url {
    let url = Url::parse(address).unwrap();
    assert_eq!(url.as_str(), address);
    assert_eq!(&url[..url::Position::BeforePath], "https://a.example:8443");
    let decoded = percent_decode_str(url.path()).decode_utf8_lossy();
    assert!(!decoded.split(['/', '\\']).any(|segment| segment == ".."), "{address}");
    url
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_path_changes_the_host_or_leaves_its_place(typed in hostile_path()) {
        let Some(path) = ExtraPath::parse(&typed) else { return Ok(()) };
        let url = as_requested(&path.appended_to("https://a.example:8443/docs?x=1#top"));
        prop_assert!(url.path().starts_with("/docs/"));
        prop_assert_eq!((url.query(), url.fragment()), (Some("x=1"), Some("top")));
        prop_assert!(!as_requested(&path.appended_to("https://a.example:8443/")).path().starts_with("//"));

        let template = "https://a.example:8443/t/x{1}/end?q={path}&n={2}&last=1#{1}";
        let url = as_requested(&filled(template, &typed).unwrap());
        let segments = Vec::from_iter(url.path_segments().unwrap());
        prop_assert_eq!((segments.len(), segments[0], segments[2]), (3, "t", "end"));
        let second = path.0.get(1).cloned().unwrap_or_default();
        let expected = [("q", path.0.join("/")), ("n", second), ("last", "1".into())];
        prop_assert_eq!(Vec::from_iter(url.query_pairs()), expected.map(|(name, it)| (name.into(), it.into())));
        let fragment = percent_decode_str(url.fragment().unwrap()).decode_utf8().unwrap();
        prop_assert_eq!(&fragment, &path.0[0]);
    }
}
