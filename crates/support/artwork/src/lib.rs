//! The world map, flags and icons of reports. `docs/credits.md` credits their makers.
//!
//! This crate is internal: its interface may change in any release.

mod icons;

pub use icons::{ANY_ICON, icon};

/// It suits both a light and a dark page.
const GREY: &str = "#878d9c";

/// The part of the map that is shown. It leaves out the poles and the empty Pacific.
pub const MAP_VIEW: [u16; 4] = [70, 14, 910, 456];

pub struct Country {
    /// Two capital letters, as in ISO 3166-1.
    pub code: &'static str,
    pub name: &'static str,
    /// An SVG file.
    pub flag: &'static str,
    /// An SVG path, to be filled by the rule `evenodd`.
    pub outline: &'static str,
    /// Where to mark a country that is too small to see.
    pub dot: Option<(i16, i16)>,
}

/// Sorted by code.
pub static COUNTRIES: &[Country] = include!(concat!(env!("OUT_DIR"), "/countries.rs"));

pub fn country(code: &str) -> Option<&'static Country> {
    COUNTRIES.iter().find(|country| country.code.eq_ignore_ascii_case(code))
}

/// Returns an SVG file of all land.
pub fn world_map() -> String {
    let [x, y, width, height] = MAP_VIEW;
    let drawn = COUNTRIES.iter().filter(|country| !country.outline.is_empty());
    let paths: String = drawn.map(|it| format!("<path d=\"{}\"/>", it.outline)).collect();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"{x} {y} {width} {height}\" \
         fill=\"{GREY}\" fill-opacity=\".22\" fill-rule=\"evenodd\">{paths}</svg>"
    )
}

#[cfg(test)]
mod tests {
    use super::country;

    #[test]
    fn large_and_small_countries_have_a_name_a_flag_and_a_place_on_the_map() {
        // Natural Earth's own codes for France, Norway, Kosovo and Taiwan are irregular.
        for code in ["US", "FR", "NO", "XK", "TW", "SG", "HK", "MT"] {
            let found = country(code).unwrap();
            assert!(found.flag.starts_with("<svg"), "{code}");
            assert!(!found.outline.is_empty() || found.dot.is_some(), "{code}");
        }
        assert_eq!(country("gb").unwrap().name, "United Kingdom");
    }
}
