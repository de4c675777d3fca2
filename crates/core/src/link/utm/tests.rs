use super::Utm;

fn utm(source: &str, medium: &str) -> Utm {
    Utm::parse([source, medium, "", "", ""]).unwrap()
}

#[test]
fn setting_a_parameter_leaves_every_other_byte() {
    for (url, expected) in [
        ("https://a.example/", "https://a.example/?utm_source=x%20%26%20y"),
        ("https://a.example/?", "https://a.example/?utm_source=x%20%26%20y"),
        ("a.example/p#top?x", "a.example/p?utm_source=x%20%26%20y#top?x"),
        (
            "https://a.example/?q=a+b%2fc&&flag&",
            "https://a.example/?q=a+b%2fc&&flag&utm_source=x%20%26%20y",
        ),
        (
            "https://a.example/?a=%ZZ&utm%5Fsource=1&b&utm_source=2",
            "https://a.example/?a=%ZZ&utm_source=x%20%26%20y&b",
        ),
        (
            "https://a.example/?utm_source=x+%26+y&utm_medium=m",
            "https://a.example/?utm_source=x+%26+y&utm_medium=m",
        ),
    ] {
        assert_eq!(utm("x & y", "").added_to(url), expected);
    }
    assert_eq!(utm("{{site}}", "").added_to("a.example"), "a.example?utm_source={{site}}");
}

#[test]
fn only_what_was_changed_is_applied() {
    let url = "https://a.example/?utm_source=typed&utm_medium=email#end";
    let removed = utm("old", "").changes_applied(&utm("old", "email"), url);
    assert_eq!(removed, "https://a.example/?utm_source=typed#end");
    assert_eq!(Utm::default().changes_applied(&Utm::of(url), url), "https://a.example/#end");
}

#[test]
fn any_value_reads_back_and_can_be_removed_without_a_trace() {
    let mut random = fastrand::Rng::with_seed(21);
    let mut text = |pieces: &[&str]| -> String {
        (0..random.usize(1..8)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    };
    for _ in 0..2_000 {
        let url =
            format!("https://a.example/{}z", text(&["?", "&a", "=", "#", "%", "+", "b", "%26"]));
        let tags = utm(&text(&["&", "=", "#", "%", "+", "é", "a b", "?", "🙂"]), "m");
        let tagged = tags.added_to(&url);
        assert_eq!(Utm::of(&tagged), tags, "{tagged}");
        // An empty query has no separator to put back.
        let expected = match url.split_once('#') {
            Some((base, fragment)) if base.find('?') == Some(base.len() - 1) => {
                format!("{}#{fragment}", &base[..base.len() - 1])
            }
            _ => url,
        };
        assert_eq!(Utm::default().changes_applied(&tags, &tagged), expected);
    }
}

#[test]
fn a_name_becomes_a_slug() {
    assert_eq!(Utm::slug(" Mother’s Day: 20% off! "), "mothers-day-20-off");
    assert_eq!(Utm::slug("Frühling 春_2027"), "frühling-春_2027");
}

#[test]
fn a_further_destination_follows_only_the_values_that_it_shared() {
    let [before, now] =
        ["?utm_source=a&utm_medium=m", "?utm_source=b&utm_medium=m&utm_term=t"].map(Utm::of);
    for (url, is_new, expected) in [
        ("/?utm_source=a", false, "/?utm_source=b&utm_term=t"),
        ("/?utm_source=own", false, "/?utm_source=own&utm_term=t"),
        ("/", true, "/?utm_source=b&utm_medium=m&utm_term=t"),
    ] {
        assert_eq!(now.followed_by(&before, url, is_new), expected);
    }
}
