//! Tags in one field, separated by commas. As in CSV, a tag that contains a comma is quoted.

pub(super) fn join(tags: &[String]) -> String {
    tags.iter().map(|tag| written(tag)).collect::<Vec<_>>().join(", ")
}

pub(in crate::dashboard) fn written(tag: &str) -> String {
    match tag.contains(',') || tag.starts_with('"') {
        true => format!("\"{}\"", tag.replace('"', "\"\"")),
        false => tag.to_owned(),
    }
}

pub(in crate::dashboard) fn split(mut text: &str) -> Vec<String> {
    let mut tags = Vec::new();
    while !text.is_empty() {
        let (tag, rest) = quoted(text.trim_start()).unwrap_or_else(|| {
            let (tag, rest) = text.split_once(',').unwrap_or((text, ""));
            (tag.trim().to_owned(), rest)
        });
        tags.extend((!tag.is_empty()).then_some(tag));
        text = rest;
    }
    tags
}

/// Returns the first tag and the text after its comma, if the whole tag is in quotes.
fn quoted(text: &str) -> Option<(String, &str)> {
    let (mut tag, mut rest) = (String::new(), text);
    loop {
        let (piece, after) = rest.strip_prefix('"')?.split_once('"')?;
        tag += piece;
        rest = after;
        if !rest.starts_with('"') {
            break;
        }
        tag.push('"');
    }
    let rest = rest.trim_start();
    Some((tag, if rest.is_empty() { rest } else { rest.strip_prefix(',')? }))
}

#[cfg(test)]
mod tests;
