//! Layouts of other products, beyond the samples.

use crate::check::check;

#[test]
fn shlink_api() {
    check(
        r#"{"shortUrls": {"data": [{"shortCode": "a", "shortUrl": "https://s.io/a",
            "longUrl": "https://x.org", "dateCreated": "2024-01-01T01:00:00+01:00", "tags": ["t"],
            "visitsSummary": {"total": 9, "nonBots": 7, "bots": 2}, "domain": null, "title": null,
            "meta": {"validSince": "2024-02-01T00:00:00Z", "validUntil": null, "maxVisits": 20},
            "forwardQuery": true}], "pagination": {"currentPage": 1}}}"#,
        &["1 s.io/a x.org/ #t created=2024-01-01T00:00:00Z starts=2024-02-01T00:00:00Z clicks=9 \
           taken=9/20 forwards"],
    );
}

#[test]
fn bitly_api() {
    check(
        r#"{"links": [{"id": "bit.ly/a", "link": "https://bit.ly/a", "long_url": "https://x.org",
            "custom_bitlinks": ["https://go.io/b"], "archived": true, "created_by": "me",
            "tags": [], "deeplinks": [], "references": {"group": "https://api.example/g"}}],
            "pagination": {"next": "https://api.example/?page=2"}}"#,
        &["1 bit.ly/a x.org/", "1 go.io/b x.org/"],
    );
}

#[test]
fn yourls_api() {
    check(
        r#"{"links": {"link_1": {"shorturl": "https:\/\/s.io\/a", "url": "https:\/\/x.org",
            "timestamp": "2015-01-20 14:03:11", "ip": "192.0.2.1", "clicks": "3"}},
            "stats": {"total_links": "1", "total_clicks": "3"}, "statusCode": 200}"#,
        &["1 s.io/a x.org/ created=2015-01-20T14:03:11Z clicks=3"],
    );
}

#[test]
fn dub_api() {
    check(
        r#"[{"id": "link_1", "domain": "s.io", "key": "a", "url": "https://x.org",
            "shortLink": "https://s.io/a", "expiredUrl": "https://y.org", "password": "secret",
            "tags": [{"id": "tag_1", "name": "t"}], "geo": {"DE": "https://x.de"}, "clicks": 2}]"#,
        &["1 s.io/a x.org/ #t clicks=2 paused"],
    );
}

#[test]
fn rebrandly_and_short_io() {
    check(
        r#"[{"id": "9f86", "slashtag": "a", "destination": "https://x.org", "status": "active",
            "domain": {"id": "1", "fullName": "s.io", "active": false}}]"#,
        &["1 s.io/a x.org/"],
    );
    check(
        r#"{"count": 1, "links": [{"idString": "lnk_1", "path": "a", "source": "api",
            "originalURL": "https://x.org", "shortURL": "http://s.io/a", "hasPassword": true,
            "secureShortURL": "https://s.io/a", "expiresAt": 4102444800000}]}"#,
        &["1 s.io/a x.org/ expires=2100-01-01T00:00:00Z paused"],
    );
}

#[test]
fn polr_golink_and_slash() {
    check(
        "id,short_url,long_url,clicks,secret_key,is_disabled,is_custom\n1,a,x.org,4,,0,1",
        &["2 /a x.org/ clicks=4"],
    );
    check(r#"{"Short": "a", "Long": "https://x.org", "Owner": "me"}"#, &["1 /a x.org/"]);
    check(
        r#"{"shortcuts": [{"id": 1, "name": "a", "link": "https://x.org", "title": "T"}]}"#,
        &["1 /a x.org/ \"T\""],
    );
}
