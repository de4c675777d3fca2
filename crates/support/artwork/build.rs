//! Writes the table of countries: each one's name, its flag, and its outline reduced to what a
//! small map can show.

use std::{env, error::Error, f32::consts::PI, fmt::Write, fs, path::Path};

use geo::{Area, Centroid, Coord, LineString, MapCoords, Polygon, Simplify};
use twemoji_assets::svg::SvgTwemojiAsset;

const WIDTH: f32 = 1_000.0;
/// These are in the map's own units, of which about two make a pixel.
const TOLERANCE: f32 = 0.8;
const MIN_ISLAND_AREA: f32 = 3.0;
const MIN_COUNTRY_AREA: f32 = 12.0;

/// The longitude and latitude of the places that have no outline of their own.
const DOTS: [(&str, f32, f32); 6] = [
    ("GF", -53.1, 3.9),
    ("GP", -61.6, 16.2),
    ("MQ", -61.0, 14.6),
    ("RE", 55.5, -21.1),
    ("TW", 121.0, 23.7),
    ("YT", 45.2, -12.8),
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let (world, mut table) = (world_data::load(), String::from("&[\n"));
    for code in
        ('A'..='Z').flat_map(|first| ('A'..='Z').map(move |second| format!("{first}{second}")))
    {
        let Some(flag) = flag(&code) else { continue };
        let name = flag.label.and_then(|label| label.strip_prefix("flag: ")).unwrap_or(&code);
        let parts = world.countries.get(&code).into_iter().flat_map(|country| &country.polygons);
        let (outline, dot) = outline(&Vec::from_iter(parts.map(|part| part.map_coords(project))));
        let dot =
            dot.or(DOTS.iter().find(|it| it.0 == code).map(|&(_, x, y)| project(Coord { x, y })));
        let (flag, dot) = (flag.data.0, dot.map(|at| (at.x.round() as i16, at.y.round() as i16)));
        writeln!(
            table,
            "Country {{ code: {code:?}, name: {name:?}, flag: {flag:?}, outline: {outline:?}, dot: {dot:?} }},"
        )?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("countries.rs"), table + "]")?)
}

/// A flag's emoji is its country's code in regional indicator letters.
fn flag(code: &str) -> Option<&'static SvgTwemojiAsset> {
    let letter = |letter: char| char::from_u32('🇦' as u32 + letter as u32 - 'A' as u32);
    SvgTwemojiAsset::from_emoji(&String::from_iter(code.chars().filter_map(letter)))
}

/// Applies Kavrayskiy's seventh projection, with the North Pole at the top edge.
fn project(Coord { x: longitude, y: latitude }: Coord<f32>) -> Coord<f32> {
    let (longitude, latitude) = (longitude.to_radians(), latitude.to_radians());
    let x = 1.5 * longitude * (1.0 / 3.0 - (latitude / PI).powi(2)).sqrt();
    let scale = WIDTH / (PI * 3_f32.sqrt());
    Coord { x: WIDTH / 2.0 + x * scale, y: (PI / 2.0 - latitude) * scale }
}

/// Returns an SVG path, and for a country that is too small to see also the place for a dot.
fn outline(parts: &[Polygon<f32>]) -> (String, Option<Coord<f32>>) {
    let visible = parts.iter().filter(|part| part.unsigned_area() >= MIN_ISLAND_AREA);
    let rings = visible.flat_map(|part| [part.exterior()].into_iter().chain(part.interiors()));
    let largest = parts.iter().max_by(|a, b| a.unsigned_area().total_cmp(&b.unsigned_area()));
    let dot =
        largest.filter(|part| part.unsigned_area() < MIN_COUNTRY_AREA).and_then(Centroid::centroid);
    (rings.map(path).collect(), dot.map(Coord::from))
}

fn path(ring: &LineString<f32>) -> String {
    let simplified = ring.simplify(&TOLERANCE);
    let mut points =
        Vec::from_iter(simplified.coords().map(|at| (at.x.round() as i32, at.y.round() as i32)));
    points.dedup();
    let [(x, y), _, _, _, ..] = points[..] else { return String::new() };
    let steps = points
        .windows(2)
        .map(|pair| format!("{} {}", pair[1].0 - pair[0].0, pair[1].1 - pair[0].1));
    format!("M{x} {y}l{}z", Vec::from_iter(steps).join(" ").replace(" -", "-"))
}
