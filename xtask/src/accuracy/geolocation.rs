//! Checks geolocation against MaxMind's own test databases.

use std::path::Path;

use anyhow::{Context, Result, ensure};

const CITY: &str = "GeoLite2-City-Test.mmdb";
const COUNTRY: &str = "GeoLite2-Country-Test.mmdb";
const CASES: [(&str, &str, [Option<&str>; 3]); 6] = [
    (CITY, "81.2.69.142", [Some("GB"), Some("England"), Some("London")]),
    (CITY, "89.160.20.112", [Some("SE"), Some("Östergötland County"), Some("Linköping")]),
    (CITY, "2001:218::1", [Some("JP"), None, None]),
    (CITY, "127.0.0.1", [None, None, None]),
    (COUNTRY, "81.2.69.142", [Some("GB"), None, None]),
    (COUNTRY, "::ffff:89.160.20.112", [Some("SE"), None, None]),
];

pub(super) fn check(dir: &Path) -> Result<()> {
    for (file, address, expected) in CASES {
        let places = hopwell_geoip::open(&dir.join(file)).context(file)?;
        let place = places.locate(address.parse()?);
        let country = place.country.as_ref().map(|country| country.as_str());
        let found = [country, place.region.as_deref(), place.city.as_deref()];
        ensure!(found == expected, "{file} puts {address} in {found:?}, not {expected:?}");
        ensure!(places.credit().is_some(), "{file} gets no credit");
    }
    println!("Places: all {} look-ups in MaxMind's test files are right", CASES.len());
    Ok(())
}
