use std::{fs, path::PathBuf};

use hopwell_testkit::Mmdb;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

const VISITOR: &str = "203.0.113.7";

fn saved(name: &str, bytes: &[u8]) -> (TempDir, PathBuf) {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join(name);
    fs::write(&path, bytes).unwrap();
    (dir, path)
}

fn file(kind: &str, record: &Value) -> Vec<u8> {
    Mmdb::new(kind).add(["203.0.113.0/24", "2001:db8::/32"], record).bytes()
}

fn all_in(city: &str) -> Vec<u8> {
    file("City", &Mmdb::city("GB", "England", city))
}

fn place(places: &dyn Places, address: &str) -> String {
    let Place { country, region, city } = places.locate(address.parse().unwrap());
    let country = country.map(|country| country.to_string().into());
    [country, region, city].map(|part| part.unwrap_or("?".into())).join("/")
}

#[test]
fn every_layout_is_read() {
    let names = |name: &str| json!({"geoname_id": 7, "names": {"de": "Anders", "en": name}});
    for (record, expected) in [
        (Mmdb::city("SE", "Skåne", "Malmö"), "SE/Skåne/Malmö"),
        (
            json!({"country": {"iso_code": "SE"}, "registered_country": {"iso_code": "DE"}}),
            "SE/?/?",
        ),
        (
            json!({"country": {"iso_code": "GB"}, "subdivisions": [names("England"), names("Kent")]}),
            "GB/England/?",
        ),
        (json!({"country_code": "jp"}), "JP/?/?"),
        (json!({"country_code": "CA", "country": "Canada", "asn": "AS64500"}), "CA/?/?"),
        (json!({"country": "US", "region": "Ohio", "city": "Akron"}), "US/Ohio/Akron"),
        (
            json!({"country_code": "GB", "state1": "Wales", "state2": "Gwent", "city": "Usk"}),
            "GB/Wales/Usk",
        ),
        (
            json!({"country_code": "IT", "region_name": "Lazio", "city_name": "Rome"}),
            "IT/Lazio/Rome",
        ),
        (json!({"country_code": "FR", "state1": "", "city": "-", "latitude": 1.5}), "FR/?/?"),
    ] {
        let (_dir, path) = saved("places.mmdb", &file("Any", &record));
        let places = open(&path).unwrap();
        for address in [VISITOR, "::ffff:203.0.113.7", "2001:db8::7"] {
            assert_eq!(place(&*places, address), expected, "{record}");
        }
        assert_eq!(place(&*places, "192.0.2.1"), "?/?/?");
    }
}

#[test]
fn the_credit_follows_the_vendor() {
    for (kind, name, expected) in [
        ("DBIP-City-Lite", "GeoLite2-City.mmdb", Some("https://db-ip.com")),
        ("GeoLite2-Country", "a.mmdb", Some("https://www.maxmind.com")),
        ("ipinfo bundle_location_lite.mmdb", "a.mmdb", Some("https://ipinfo.io")),
        ("IP2LITE-City", "a.mmdb", Some("https://lite.ip2location.com")),
        ("country ipvAll", "dbip-country.mmdb", Some("https://db-ip.com")),
        ("GeoIP2-City", "a.mmdb", None),
    ] {
        let (_dir, path) = saved(name, &file(kind, &json!({"country_code": "GB"})));
        assert_eq!(open(&path).unwrap().credit().map(|credit| credit.url), expected, "{kind}");
    }
}

fn bad_files() -> [(Vec<u8>, &'static str); 6] {
    let good = all_in("Leeds");
    let overwritten = |byte| [&[byte; 400], &good[400..]].concat();
    [
        (Vec::new(), "not an MMDB file"),
        (good[..good.len() / 2].to_vec(), "incomplete"),
        (overwritten(0), "damaged"),
        (overwritten(0xFF), "damaged"),
        (b"\x1F\x8B\x08\0".to_vec(), "unpack"),
        (file("ASN", &json!({"autonomous_system_number": 64_500})), "\"ASN\", which names no"),
    ]
}

#[test]
fn a_bad_file_is_refused_with_the_cause() {
    for (bytes, cause) in bad_files() {
        let (dir, path) = saved("places.mmdb", &bytes);
        let error = open(&path).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert!(matches!(open(dir.path()), Err(BadFile::NotAFile)));
    }
}

#[test]
fn no_damaged_byte_causes_a_panic() {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..40 {
        let mut bytes = all_in("Leeds");
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
        let (_dir, path) = saved("places.mmdb", &bytes);
        match Database::read(&path) {
            Ok(database) => _ = database.locate_all(&[VISITOR.parse().unwrap()]),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 0);
}

/// Polls twice: the first poll sees a change, and the second sees that the file is stable.
fn settle(watcher: &mut Watcher) -> Result<(), BadFile> {
    assert!(watcher.poll().is_none());
    let outcome = watcher.poll().unwrap();
    assert!(watcher.poll().is_none());
    outcome
}

#[test]
fn a_file_that_is_overwritten_or_renamed_over_comes_into_force() {
    let (dir, path) = saved("places.mmdb", &all_in("Leeds"));
    let (places, mut watcher) = Watcher::begin(&path).unwrap();
    assert!(watcher.poll().is_none());
    assert_eq!(place(&*places, VISITOR), "GB/England/Leeds");

    fs::write(&path, all_in("York")).unwrap();
    settle(&mut watcher).unwrap();
    assert_eq!(place(&*places, VISITOR), "GB/England/York");

    let download = dir.path().join("download");
    fs::write(&download, all_in("Bath")).unwrap();
    let same_time = fs::metadata(&path).unwrap().modified().unwrap();
    fs::File::options().write(true).open(&download).unwrap().set_modified(same_time).unwrap();
    fs::rename(download, &path).unwrap();
    settle(&mut watcher).unwrap();
    assert_eq!(place(&*places, VISITOR), "GB/England/Bath");
}

#[test]
fn the_last_good_file_outlasts_bad_ones() {
    let (_dir, path) = saved("places.mmdb", &all_in("York"));
    let (places, mut watcher) = Watcher::begin(&path).unwrap();
    for (bytes, cause) in bad_files() {
        fs::write(&path, bytes).unwrap();
        assert!(settle(&mut watcher).unwrap_err().to_string().contains(cause));
        fs::remove_file(&path).unwrap();
        assert!(matches!(settle(&mut watcher), Err(BadFile::Unreadable(_))));
        assert_eq!(place(&*places, VISITOR), "GB/England/York");
    }
    fs::write(&path, all_in("Leeds")).unwrap();
    settle(&mut watcher).unwrap();
    assert_eq!(place(&*places, VISITOR), "GB/England/Leeds");
}
