//! Detects wildcard paths and destination templates, which cannot be imported as links.

/// What go-link services and browsers replace with a visitor's text.
const PLACEHOLDERS: [&str; 8] =
    ["{}", "{*}", "{0}", "{1}", "{path}", "{query}", "{searchTerms}", "=$1"];

/// Detects a path such as `blog/*`, `blog/:slug`, `docs{,/**}`, `(a|b)`, `issue/\d+`, `user/{id}`
/// or `jira/%s`.
pub(crate) fn is_pattern(path: &str) -> bool {
    let has_both =
        |open, close| path.split_once(open).is_some_and(|it: (_, &str)| it.1.contains(close));
    let marks = ["*", "%s", ".+", "\\d", "\\w", "]+", "(?", "^/", "/["];
    path.contains(['*', '%', ':', '(', '{', '[', '\\', '^', '+'])
        && (marks.iter().any(|mark| path.contains(mark))
            || (path.starts_with('^') && path.ends_with('$'))
            || (path.starts_with('[') && path.ends_with(']'))
            || has_both('{', '}')
            || has_both('(', '|')
            || has_parameter(path))
}

/// Detects a destination such as `…/{{.Path}}`, `…/{id}`, `…?q=%s` or `…/:splat`. An advertising
/// macro in the query, such as `{{campaign.name}}`, is allowed, because the old service passed it
/// on unchanged too.
pub(crate) fn is_template(destination: &str) -> bool {
    let path = destination.split(['?', '#']).next().unwrap_or(destination);
    // A GUID in braces is not a placeholder.
    let is_name = |after: &str| after.split_once('}').is_some_and(|(name, _)| !name.contains('-'));
    let is_go_action = |after: &str| {
        let action = after.split("}}").next().unwrap_or(after);
        action.split([' ', '-', '(']).any(|word| word.starts_with('.'))
    };
    has_parameter(path)
        || destination.contains("%s")
        || (destination.contains(['{', '$'])
            && (path.split('/').any(|segment| segment == "$1")
                || path.split('{').skip(1).any(is_name)
                || PLACEHOLDERS.iter().any(|mark| destination.contains(mark))
                || destination.split("{{").skip(1).any(is_go_action)))
}

/// Matches `/:slug` and `/docs-:id*`, but not SharePoint's `/:w:/` or a wiki's `/Help:Contents`.
fn has_parameter(path: &str) -> bool {
    let is_parameter = |word: &str| {
        let name = word.strip_prefix(':').unwrap_or_default().trim_end_matches(['*', '+', '?']);
        name.starts_with(char::is_alphabetic) && !name.contains(':')
    };
    path.split(['/', '-']).any(is_parameter)
}
