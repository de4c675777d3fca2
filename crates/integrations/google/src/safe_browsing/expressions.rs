//! The host-suffix and path-prefix expressions under which an address may be listed.

use hopwell_core::{Canonical, CanonicalHost};
use psl::Type;

const MAX_DOMAINS: usize = 4;
const MAX_FOLDERS: usize = 4;

/// Returns at most 30 expressions: five hosts times six paths.
pub fn of(address: &Canonical) -> Vec<String> {
    let (hosts, paths) = (hosts(&address.host), paths(address));
    hosts.iter().flat_map(|host| paths.iter().map(move |path| format!("{host}{path}"))).collect()
}

/// Returns the host and its shortest parent domains, ending with the eTLD+1.
fn hosts(host: &CanonicalHost) -> Vec<&str> {
    let suffix = public_suffix(host.as_str());
    let mut hosts = vec![host.as_str()];
    let domains: Vec<_> =
        host.and_parents().skip(1).take_while(|name| name.len() > suffix.len()).collect();
    hosts.extend(&domains[domains.len().saturating_sub(MAX_DOMAINS)..]);
    hosts
}

/// Ignores the private section of the Public Suffix List, as Chromium does. Otherwise a domain's
/// owner could add it there to hide its subdomains from a listing.
fn public_suffix(mut name: &str) -> &str {
    while let Some(suffix) = psl::suffix(name.as_bytes()) {
        name = &name[name.len() - suffix.as_bytes().len()..];
        match name.split_once('.') {
            Some((_, parent)) if suffix.typ() == Some(Type::Private) => name = parent,
            _ => break,
        }
    }
    name
}

/// Returns the path with and without its query, and its first folders, starting from the root.
fn paths(Canonical { path, query, .. }: &Canonical) -> Vec<String> {
    let mut paths = Vec::from_iter(query.iter().map(|query| format!("{path}?{query}")));
    paths.push(path.clone());
    let folders = path.match_indices('/').take(MAX_FOLDERS).map(|(slash, _)| &path[..=slash]);
    paths.extend(folders.filter(|folder| folder != path).map(str::to_owned));
    paths
}

#[cfg(test)]
mod tests;
