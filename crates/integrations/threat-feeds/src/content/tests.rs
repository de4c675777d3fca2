use std::io::{self, Write};

use flate2::{Compression, write::GzEncoder};

use super::*;

const A_AND_B: &str = "a.example/x b.example/y,z";
const PHISHTANK: &str = "phish_id,url,phish_detail_url,verified,target
1,https://a.example/x,https://tank.example/detail?id=1,yes,\"Bank, The\"
2,\"https://b.example/y,z\",https://tank.example/detail?id=2,yes,Other
";
const URLHAUS: &str = r#"########################
# Recent URLs, a dump  #
# Terms: https://haus.example/terms/
#
# id,dateadded,url,url_status,tags,urlhaus_link
"1","2026-01-02 03:04:05","http://a.example/x","online","elf,arm","https://haus.example/url/1/"
"2","2026-01-02 03:04:06","http://b.example/y,z","offline","","https://haus.example/url/2/"
"#;
const LIST: &str = "# Bad pages\nhttps://a.example/x\nhttps://b.example/y,z\n";

/// Returns the entries, followed by the count of skipped lines if there are any.
fn outcome(bytes: impl Read, limits: Limits) -> Result<String, String> {
    let mut words = Vec::new();
    let skipped = read(bytes, limits, &mut |entry| words.push(entry.to_string()));
    let skipped = skipped.map_err(|error| error.to_string())?.count;
    words.extend((skipped > 0).then(|| format!("-{skipped}")));
    Ok(words.join(" "))
}

/// An expected error is given as a part of its message.
#[track_caller]
fn check(feed: impl AsRef<[u8]>, expected: Result<&str, &str>) {
    let shown = String::from_utf8_lossy(feed.as_ref());
    match (outcome(feed.as_ref(), LIMITS), expected) {
        (Err(error), Err(cause)) => assert!(error.contains(cause), "{error}\n{shown:.400}"),
        (got, _) => assert_eq!(got.as_deref().map_err(String::as_str), expected, "{shown:.400}"),
    }
}

fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn plain_lists() {
    check(
        "! a\n; b\n\n A.example # c\n192.0.2.7\t; d\n*.b.example",
        Ok("a.example 192.0.2.7 b.example"),
    );
    check("https://a.example/p;q,r#s # c\nb.example/d/", Ok("a.example/p;q,r b.example/d/"));
    check("[2001:db8::1]\nlocalhost\n127.0.0.1", Ok("[2001:db8::1]"));
    check("URL\n\"https://a.example/x\"\nhttps://b.example/y,z", Ok(A_AND_B));
    check("# A url, host, or domain\na.example,,\nb.example", Ok("a.example b.example"));
    check("My list\na.example\nb.example", Ok("a.example b.example -1"));
    check("a.example\n192.0.2.0/24\nb.example\n<none>", Ok("a.example b.example -2"));
}

#[test]
fn hosts_files() {
    let own = "127.0.0.1 localhost localhost.localdomain local\n255.255.255.255 broadcasthost\n\
               ::1 ip6-localhost ip6-loopback\nfe80::1%lo0 localhost\nff02::2 ip6-allrouters\n\
               0.0.0.0 0.0.0.0\n";
    check(own, Err("no entries"));
    check(format!("{own}0.0.0.0 a.example b.example # c.example"), Ok("a.example b.example"));
    check("127.0.0.1\ta.example#c\n::1 ip6-b.example", Ok("a.example ip6-b.example"));
    check("192.0.2.1 a.example\n0.0.0.0 b^d b.example\n0.0.0.0 word", Ok("a.example b.example -1"));
}

#[test]
fn only_adblock_rules_for_whole_hosts_count() {
    let rules = "[Adblock Plus 2.0]\n! Title\n||a.example^\n||b.example^$all\n";
    check(rules, Ok("a.example b.example"));
    for rule in
        ["@@||c.example^", "||c.example^$script", "||c.example/ad^", "c.example##a[href='/']"]
    {
        check(format!("{rules}{rule}"), Ok("a.example b.example -1"));
    }
}

#[test]
fn tables() {
    check("Domain,note\na.example,x\nb.example", Ok("a.example b.example"));
    check("domain,url\na.example,https://a.example/x", Ok("a.example/x"));
    check(
        "Export of 2 May\n\nid; HOST \n;a.example\n; note\n;;\n2;b.example;",
        Ok("a.example b.example"),
    );
    check("id\tnote\thostname\n\t\ta.example", Ok("a.example"));
    check(";url\n0;https://a.example/x", Ok("a.example/x"));
    check("tags , url\n \"x, y.example\" , \"https://a.example/x\" ", Ok("a.example/x"));
    check("\"# Dump\",\"\"\n\"# id\",\"url\"\n\"1\",\"https://a.example/x\"", Ok("a.example/x"));
    check("note,host\n\"one\n\n\"\"two\"\", c.example\",a.example", Ok("a.example"));
    check("host,type\na.example,domain", Ok("a.example"));
    check("https://a.example/?f=id,url", Ok("a.example/?f=id,url"));
    check("Title\n# host,note\na.example,\"one\ntwo\"", Ok("a.example"));
    check("export.csv\nurl,tag\nhttps://a.example/x,y", Err("line 2 is a header"));
}

#[test]
fn a_bad_row_costs_only_itself() {
    for (feed, first_row) in [(PHISHTANK, "1,https"), (URLHAUS, "\"1\",")] {
        for row in [
            "3,\"https://c.example/,https://tank.example/3,yes,Other",
            "\"3\",\"now\",\"http://c.example/,\"online\",\"\",\"https://haus.example/3/\"",
            "3,https://tank.example/3,yes,Other",
            "3,https://c.example/,more,https://tank.example/3,yes,Other,x",
            "nonsense",
        ] {
            let expected = format!("{A_AND_B} -1");
            check(feed.replace(first_row, &format!("{row}\n{first_row}")), Ok(&expected));
            check(format!("{feed}{row}"), Ok(&expected));
        }
    }
}

#[test]
fn the_way_it_was_saved_makes_no_difference() {
    for feed in [LIST, PHISHTANK, URLHAUS] {
        let marked = format!("\u{FEFF}{feed}");
        let (start, end) = feed.split_at(30);
        for bytes in [
            feed.into(),
            feed.replace('\n', "\r\n").into(),
            feed.replace('\n', "\r").into(),
            feed.replace('\n', " \n\n,,\n").into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            [b"# caf\xE9\n", feed.as_bytes()].concat(),
            gzip(&marked),
            [gzip(start), gzip(end)].concat(),
            marked.into(),
        ] {
            check(bytes, Ok(A_AND_B));
        }
    }
}

#[test]
fn an_entry_with_a_bad_byte_is_skipped_and_counted() {
    for line in
        [&b"https://b.example/\xE9"[..], b"0.0.0.0 caf\xE9.example", b"https://b.example/\xE2\x82"]
    {
        for mark in ["", "\u{FEFF}"].map(str::as_bytes) {
            check(
                [mark, b"a.example\n", line, b"\nc.example"].concat(),
                Ok("a.example c.example -1"),
            );
            check([mark, b"a.example\nc.example\n", line].concat(), Ok("a.example c.example -1"));
        }
    }
    check(b"host,note\na.example,x\n\xE9.example,x\nc.example,y", Ok("a.example c.example -1"));

    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let (start, half_a_pair) = (utf16("\u{FEFF}a.example\nhttps://b.example/"), vec![0x3D, 0xD8]);
    check([start, half_a_pair, utf16("\nc.example")].concat(), Ok("a.example c.example -1"));
}

/// Skipping the line would release the links that its entry has quarantined.
#[test]
fn a_bad_byte_beside_an_entry_does_no_harm() {
    check(b"a.example\nb.example # caf\xE9", Ok("a.example b.example"));
    check(b"host,note\na.example,x\nb.example,caf\xE9", Ok("a.example b.example"));
}

#[test]
fn a_character_or_a_line_break_may_be_split_between_reads() {
    struct Trickle<'a>(&'a [u8]);
    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }
    let feed = "\u{FEFF}a.example\r\nbücher.example\r\nno\r\nno\r\nno\r\n";
    for bytes in [feed.into(), feed.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()] {
        let error = outcome(Trickle(&bytes), LIMITS).unwrap_err();
        assert!(error.contains("2 could be read and 3 could not, starting with line 3"), "{error}");
    }
}

#[test]
fn phishtanks_escaped_ampersands_are_read_as_plain_ones() {
    let feed = PHISHTANK.replace("a.example/x", "a.example/x?a=1&amp;b=2");
    check(feed, Ok("a.example/x?a=1&b=2 b.example/y,z"));
}

#[test]
fn what_is_no_list_is_refused_with_the_cause() {
    for (feed, cause) in [
        ("", "no entries"),
        ("# Nothing today\n", "no entries"),
        ("phish_id,url\n", "no entries"),
        ("id,address\n1,a.example", "column named url"),
        ("\n<!DOCTYPE html>\na.example\nb.example", "HTML"),
        ("<pre>\na.example\nb.example", "HTML"),
        ("a.example\nb.example\n</BODY>", "HTML"),
        ("<?xml version=\"1.0\"?>\n<url>\nhttps://a.example/\n</url>", "XML"),
        ("{\"error\": \"no key\"}", "JSON"),
        ("[\n\"a.example\",\n\"b.example\"\n]", "JSON"),
        ("Too many requests.\nhttps://help.example/limits", "error message"),
        ("https://feed.example/ is down", "error message"),
        ("192.0.2.1 is banned by feed.example", "error message"),
        ("a.example\r\nno\r\nno", "1 could be read and 2 could not, starting with line 2"),
        ("PK\x03\x04", "zip archive; use the CSV"),
        ("BZh91AY&SY", "bzip2; use the CSV"),
    ] {
        check(feed, Err(cause));
    }
    let packed = gzip(LIST);
    for length in 2..packed.len() {
        check(&packed[..length], Err("incomplete gzip"));
    }
}

#[test]
fn an_overlong_line_is_skipped() {
    let padded =
        |length: usize| format!("a.example\nb.example{}\nc.example", " ".repeat(length - 9));
    check(padded(lines::MAX_LINE_BYTES), Ok("a.example b.example c.example"));
    check(padded(lines::MAX_LINE_BYTES + 1), Ok("a.example c.example -1"));
    check(format!("<html>{}", padded(200_000).replacen('\n', "", 1)), Err("HTML"));
}

#[test]
fn limits_are_kept() {
    let limits = Limits { entries: 2, bytes: 1000 };
    assert_eq!(outcome(LIST.as_bytes(), limits).unwrap(), A_AND_B);
    let three = "0.0.0.0 a.example b.example c.example".as_bytes();
    assert!(outcome(three, limits).unwrap_err().contains("limit of 2 entries"));
    assert!(outcome(io::repeat(b'a'), limits).unwrap_err().contains("limit of 1000 bytes"));
    assert!(outcome(&gzip([b'\n'; 1001])[..], limits).unwrap_err().contains("limit of 1000 bytes"));
}
