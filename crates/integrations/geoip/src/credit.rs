//! The attribution that each free database's licence requires, in its vendor's words.

use std::path::Path;

use hopwell_core::ports::Credit;
use maxminddb::Metadata;

/// GeoLite comes last, because other vendors' files mention it to claim compatibility.
const VENDORS: [(&[&str], Credit); 4] = [
    (&["dbip", "db-ip"], Credit { text: "IP Geolocation by DB-IP", url: "https://db-ip.com" }),
    (
        &["ipinfo"],
        Credit { text: "IP address data is powered by IPinfo", url: "https://ipinfo.io" },
    ),
    (
        &["ip2location", "ip2lite"],
        Credit {
            text: "This site uses the IP2Location LITE database for IP geolocation",
            url: "https://lite.ip2location.com",
        },
    ),
    (
        &["geolite"],
        Credit {
            text: "This product includes GeoLite Data created by MaxMind",
            url: "https://www.maxmind.com",
        },
    ),
];

/// Finds the vendor in the metadata, or else in the file name, which is all that a repackaged file
/// may have.
pub(crate) fn required_for(metadata: &Metadata, path: &Path) -> Option<Credit> {
    let description = metadata.description.get("en").map_or("", String::as_str);
    let labels = format!("{} {description}", metadata.database_type);
    named_in(&labels).or_else(|| named_in(&path.file_name()?.to_string_lossy()))
}

fn named_in(text: &str) -> Option<Credit> {
    let text = text.to_ascii_lowercase();
    let vendor = VENDORS.iter().find(|(names, _)| names.iter().any(|name| text.contains(name)));
    vendor.map(|(_, credit)| *credit)
}
