//! The words that dates are written with, in lower case.

pub(super) const NEVER: [&str; 14] = [
    "never",
    "no",
    "false",
    "-1",
    "no expiry",
    "no expiration",
    "unlimited",
    "infinity",
    "nie",
    "niemals",
    "jamais",
    "nunca",
    "mai",
    "nooit",
];

const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero janeiro gennaio januari",
    "february februar février febrero fevereiro febbraio februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
];

const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: &str = "t st nd rd th at of the m um uhr er à de del om 年 月 日";

/// The zones of RFC 2822, and Central Europe's. Others, such as IST and BST, are ambiguous.
const ZONES: [(&str, i8); 14] = [
    ("z", 0),
    ("ut", 0),
    ("utc", 0),
    ("gmt", 0),
    ("est", -5),
    ("edt", -4),
    ("cst", -6),
    ("cdt", -5),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
    ("cet", 1),
    ("cest", 2),
];

pub(super) enum Word {
    Month(i8),
    Morning,
    Afternoon,
    Zone { hours: i8 },
    Filler,
}

impl Word {
    pub fn parse(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        let shortens = |names: &str| {
            word.chars().count() >= 3 && names.split(' ').any(|name| name.starts_with(&word))
        };
        match word.as_str() {
            "am" | "a" => return Some(Self::Morning),
            "pm" | "p" => return Some(Self::Afternoon),
            _ => {}
        }
        if let Some(&(_, hours)) = ZONES.iter().find(|(name, _)| *name == word) {
            return Some(Self::Zone { hours });
        }
        if FILLERS.split(' ').any(|filler| filler == word) || shortens(WEEKDAYS) {
            return Some(Self::Filler);
        }
        MONTHS.into_iter().zip(1..).find(|(names, _)| shortens(names)).map(|it| Self::Month(it.1))
    }
}
