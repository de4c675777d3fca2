//! Parses a line of a plain list, a hosts file or an Adblock list. A feed may mix the three.

use std::net::IpAddr;

use hopwell_core::Pattern;

use super::cells;

/// Any other Adblock option limits a rule to some requests or sites.
const OPTIONS_FOR_WHOLE_HOSTS: [&str; 4] = ["all", "doc", "document", "important"];
const LOCAL_NAMES: [&str; 8] = [
    "broadcasthost",
    "local",
    "localhost",
    "localhost.localdomain",
    "localhost4",
    "localhost4.localdomain4",
    "localhost6",
    "localhost6.localdomain6",
];

/// Returns `None` for a line that is not understood, and no entries for a line of local names.
pub(super) fn entries(line: &str) -> Option<Vec<Pattern>> {
    if line.starts_with('"') {
        // A spreadsheet has saved the list as a table of one column.
        let cells = cells::split(line, ',').ok()?;
        return if cells[1..].iter().all(|cell| cell.is_empty()) {
            unquoted(&cells[0])
        } else {
            None
        };
    }
    unquoted(line)
}

fn unquoted(line: &str) -> Option<Vec<Pattern>> {
    let line = without_comment(line);
    if let Some((address, names)) = line.split_once(char::is_whitespace) {
        return of_hosts_file(address, names);
    }
    // Strip a trailing separator, except from a URL, which may really end in one.
    let line = if line.contains(['/', '?']) { line } else { line.trim_end_matches([',', ';']) };
    if is_local(line) {
        return Some(Vec::new());
    }
    line.strip_prefix("||").map_or_else(|| entry(line), of_adblock_rule).map(|entry| vec![entry])
}

/// `#` and `;` start a comment only after a space, because a URL may contain them.
pub(super) fn without_comment(line: &str) -> &str {
    let mut marks = line.match_indices(['#', ';']).map(|(at, _)| &line[..at]);
    marks.find(|before| before.ends_with(char::is_whitespace)).unwrap_or(line).trim_end()
}

/// Parses an entry, but rejects text that would parse as something that the list does not mean.
pub(super) fn entry(text: &str) -> Option<Pattern> {
    // The decoder replaces invalid bytes with this character.
    let is_damaged = text.contains(char::REPLACEMENT_CHARACTER);
    // A cosmetic rule, such as `good.example##a[href="/ad"]`, only hides part of a page.
    let is_cosmetic_rule = text.split(['/', '?']).next().is_some_and(|host| host.contains('#'));
    if is_damaged || is_cosmetic_rule { None } else { text.parse().ok() }
}

fn of_hosts_file(address: &str, names: &str) -> Option<Vec<Pattern>> {
    // An address may name its interface, as in `fe80::1%lo0`.
    let address: IpAddr = address.split('%').next()?.parse().ok()?;
    let names = names.split('#').next()?.split_whitespace();
    let names = names.filter(|name| !is_local(name) && name.parse() != Ok(address));
    let hosts: Vec<_> = names.map(host).collect();
    if is_sink(address) && hosts.iter().any(Option::is_some) {
        return Some(hosts.into_iter().flatten().collect());
    }
    // After any other address, one bad name rejects the line, which may be a sentence.
    hosts.into_iter().collect()
}

fn of_adblock_rule(rule: &str) -> Option<Pattern> {
    let (name, end) = rule.split_once('^')?;
    let is_whole = match end.strip_prefix('$') {
        Some(options) => options.split(',').all(|option| OPTIONS_FOR_WHOLE_HOSTS.contains(&option)),
        None => matches!(end, "" | "|"),
    };
    host(name).filter(|_| is_whole)
}

fn host(name: &str) -> Option<Pattern> {
    entry(name).filter(Pattern::is_host)
}

fn is_local(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    LOCAL_NAMES.iter().any(|local| name.eq_ignore_ascii_case(local))
        || (!name.contains('.') && name.to_ascii_lowercase().starts_with("ip6-"))
        || name.parse().is_ok_and(is_sink)
}

fn is_sink(address: IpAddr) -> bool {
    address.is_unspecified() || address.is_loopback()
}
