//! Reading one cell, in the spellings that programs and people use.

pub(crate) mod address;
pub(crate) mod count;
pub(crate) mod date;
pub(crate) mod list;

const NOTHING: [&str; 13] =
    ["", "-", "–", "—", "null", "\\n", "n/a", "#n/a", "na", "none", "nil", "nan", "undefined"];

const NO: [&str; 14] = [
    "false", "0", "0.0", "no", "n", "f", "off", "falsch", "nein", "faux", "non", "falso", "não",
    "onwaar",
];

/// Statuses. 0 is in neither list, since products disagree on it.
const STOPPED: &str = "paused banned blocked quarantined disabled inactive deactivated deleted \
    removed suspended trash draft ended retired stopped off no false inaktiv gesperrt deaktiviert \
    inactif inactivo inativo inattivo inactief";
const NOT_STOPPED: &str = "active enabled live on ok yes true 1 published publish archived \
    scheduled expired aktiv actif activo ativo attivo actief";

/// Whether a cell is one of the ways to write that there is no value.
pub(crate) fn is_nothing(cell: &str) -> bool {
    is_among(&NOTHING, cell)
}

/// What a database writes for no value. Text is held to this, since "None" may be a title.
pub(crate) fn is_null(cell: &str) -> bool {
    matches!(cell, "NULL" | "null" | "\\N")
}

/// Anything but a plain no is a yes, since a password or a date of deletion stands for one.
pub(crate) fn flag(cell: &str) -> Option<bool> {
    let is_zero_date = cell.starts_with("0000-00-00") || cell.starts_with("0001-01-01");
    (!is_nothing(cell)).then(|| !(is_among(&NO, cell) || cell == "nee" || is_zero_date))
}

/// Whether a link with this status did not redirect. An archived one did.
pub(crate) fn is_stopped(status: &str) -> bool {
    STOPPED.split(' ').any(|word| word.eq_ignore_ascii_case(status))
}

pub(crate) fn is_known_status(status: &str) -> bool {
    NOT_STOPPED.split(' ').any(|word| word.eq_ignore_ascii_case(status))
        || is_stopped(status)
        || is_nothing(status)
}

fn is_among(words: &[&str], cell: &str) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}
