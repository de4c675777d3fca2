use super::*;

fn page(content_type: &str, html: impl AsRef<[u8]>) -> Page {
    let url = Destination::parse("https://example.com/a/b").unwrap();
    Page::read(&url, content_type, None, html.as_ref())
}

#[test]
fn a_title_is_read_as_a_browser_shows_it() {
    let long = "x".repeat(199) + "…";
    for (content_type, html, title) in [
        (
            "text/html",
            &b"<TITLE>\n Fish &amp;\tchips &#8211; <b>now</b> </title><title>No</title>"[..],
            Some("Fish & chips – <b>now</b>"),
        ),
        ("text/html; charset=iso-8859-1", b"<title>Caf\xe9</title>", Some("Café")),
        ("text/html", b"<meta charset=shift_jis><title>\x93\xfa\x96\x7b</title>", Some("日本")),
        (
            "text/html; charset=utf-8",
            b"<meta charset=latin1><title>Caf\xc3\xa9</title>",
            Some("Café"),
        ),
        (
            "text/html",
            b"<script>'<title>No</title>'</script><!--<title>No</title>--><title>a\x07b</title>",
            Some("a b"),
        ),
        ("text/html", b"<svg><title>Logo</title></svg>", None),
        ("text/html", b"<svg><title/><title></title></svg><title>Page</title>", Some("Page")),
        ("text/html", b"<title> </title>", None),
        ("text/html", &[b"<title>", &[b'x'; 5_000][..], b"</title>"].concat(), Some(&long)),
    ] {
        assert_eq!(page(content_type, html).title.as_deref(), title, "{}", html.escape_ascii());
    }
}

#[test]
fn a_card_and_an_icon_are_found_relative_to_the_page() {
    let page = page(
        "text/html",
        "<meta name=description content=Plain><meta property='og:description' content='For &quot;cards&quot;'>
         <meta property=og:title content=Card><meta property=og:image content='c.png?a=1&amp;b=2'>
         <link rel=icon href=/logo.svg><link rel='Shortcut Icon' href=//cdn.example.com/i.ico>",
    );
    assert_eq!(page.card_title.unwrap(), "Card");
    assert_eq!(page.description.unwrap(), "For \"cards\"");
    assert_eq!(page.image.unwrap().as_str(), "https://example.com/a/c.png?a=1&b=2");
    assert_eq!(page.icon.unwrap().as_str(), "https://cdn.example.com/i.ico");
}

#[test]
fn only_a_quick_refresh_to_another_address_forwards() {
    for (content, to) in [
        ("0;url=/next?a=b", Some("https://example.com/next?a=b")),
        ("3, URL = 'https://example.org/'", Some("https://example.org/")),
        ("0.5 next?a=b", Some("https://example.com/a/next?a=b")),
        ("900; url=/signed-out", None),
        ("0; url=b", None),
        ("0; url=javascript:alert(1)", None),
        ("5", None),
    ] {
        let page = page("text/html", format!("<meta http-equiv=Refresh content=\"{content}\">"));
        assert_eq!(page.refresh.as_ref().map(Destination::as_str), to, "{content}");
    }
    let hidden =
        page("text/html", "<noscript><meta http-equiv=refresh content='0;url=/no'></noscript>");
    assert_eq!(hidden.refresh, None);
}
