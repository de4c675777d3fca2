//! Parses single cells, in the many forms that programs and people write.

pub(crate) mod address;
pub(crate) mod count;
pub(crate) mod date;
pub(crate) mod list;
pub(crate) mod pattern;

const NOTHING: [&str; 13] =
    ["", "-", "–", "—", "null", "\\n", "n/a", "#n/a", "na", "none", "nil", "nan", "undefined"];

const NO: [&str; 17] = [
    "false", "0", "0.0", "no", "n", "f", "off", "falsch", "nein", "faux", "non", "falso", "não",
    "onwaar", "✗", "✘", "❌",
];

/// Statuses that mean that a link did not redirect. An unknown status is treated the same way.
const STOPPED: &str = "paused banned blocked quarantined disabled inactive deactivated deleted \
    removed suspended trash draft drafts ended retired stopped revoked spam phishing malware off no false \
    0 404 410 inaktiv gesperrt deaktiviert inactif inactivo inativo inattivo inactief";
/// Statuses that do not pause a link: either it worked, or another field such as its expiry holds
/// it back. A table of redirects has HTTP statuses here.
const RUNNING: &str = "active enabled live on ok yes true 1 published publish public online valid \
    approved archived scheduled expired used_up needs_password in_bin permanent temporary 200 301 302 \
    303 307 308 aktiv actif activo activa ativo ativa attivo actief";

/// Whether a cell is one of the ways to write that there is no value.
pub(crate) fn is_nothing(cell: &str) -> bool {
    is_among(&NOTHING, cell)
}

/// Whether a cell is a database's null. Free text uses this stricter test, because "None" may be a
/// title.
pub(crate) fn is_null(cell: &str) -> bool {
    matches!(cell, "NULL" | "null" | "\\N")
}

/// Parses a flag. Any value but an explicit no is true, because a password or a deletion date may
/// serve as the flag.
pub(crate) fn flag(cell: &str) -> Option<bool> {
    let is_zero_date = cell.starts_with("0000-00-00") || cell.starts_with("0001-01-01");
    (!is_nothing(cell)).then(|| !(is_among(&NO, cell) || cell == "nee" || is_zero_date))
}

pub(crate) fn is_stopped(status: &str) -> bool {
    STOPPED.split(' ').any(|word| word.eq_ignore_ascii_case(status))
}

pub(crate) fn is_running(status: &str) -> bool {
    RUNNING.split(' ').any(|word| word.eq_ignore_ascii_case(status))
}

fn is_among(words: &[&str], cell: &str) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}
