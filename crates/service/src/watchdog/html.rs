//! Reads what a page says about itself.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    time::Duration,
};

use encoding_rs::Encoding;
use hopwell_core::Destination;
use html_escape::decode_html_entities;
use lol_html::{AsciiCompatibleEncoding, HtmlRewriter, Settings, element, text};

/// Some large sites have half a megabyte of scripts before their title.
pub(super) const MAX_BYTES: usize = 1 << 20;
const MAX_TITLE_CHARS: usize = 200;
const MAX_DESCRIPTION_CHARS: usize = 500;
/// A later refresh usually ends an idle session, and forwards nobody.
const MAX_REFRESH_DELAY: Duration = Duration::from_secs(30);
const META_NAMES: [&str; 7] = [
    "og:title",
    "og:description",
    "og:image",
    "twitter:title",
    "twitter:image",
    "description",
    "refresh",
];

#[derive(Debug, PartialEq)]
pub(super) struct Page {
    pub title: Option<String>,
    pub card_title: Option<String>,
    pub description: Option<String>,
    pub image: Option<Destination>,
    pub icon: Option<Destination>,
    /// Where the page sends its visitors by itself.
    pub refresh: Option<Destination>,
}

pub(super) fn is_html(content_type: &str) -> bool {
    ["text/html", "application/xhtml"].iter().any(|kind| content_type.starts_with(kind))
}

impl Page {
    /// `refresh` is the header of that name, and `html` is empty for another kind of file.
    pub fn read(
        url: &Destination,
        content_type: &str,
        refresh: Option<String>,
        html: &[u8],
    ) -> Self {
        let found = scan(content_type, html);
        let first = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| found.get(name))
                .map(|raw| decode_html_entities(raw).into_owned())
        };
        let line = |names, max_chars| one_line(&first(names)?, max_chars);
        let refresh = refresh.or_else(|| first(&["refresh"]));
        Self {
            title: line(&["title"][..], MAX_TITLE_CHARS),
            card_title: line(&["og:title", "twitter:title"], MAX_TITLE_CHARS),
            description: line(&["og:description", "description"], MAX_DESCRIPTION_CHARS),
            image: first(&["og:image", "twitter:image"]).and_then(|image| url.join(&image)),
            icon: url.join(first(&["icon"]).as_deref().unwrap_or("/favicon.ico")),
            refresh: refresh.and_then(|it| url.join(refresh_target(&it)?)).filter(|to| to != url),
        }
    }
}

/// Returns the first of each thing that is wanted, with its character references.
fn scan(content_type: &str, html: &[u8]) -> HashMap<&'static str, String> {
    let (found, mut title) = (RefCell::new(HashMap::new()), String::new());
    let note = |name, value| _ = found.borrow_mut().entry(name).or_insert(value);
    let is_in_svg = Cell::new(false);
    let label = content_type.parse::<mime::Mime>().ok();
    let label = label.as_ref().and_then(|kind| kind.get_param(mime::CHARSET));
    let encoding = label.and_then(|label| {
        AsciiCompatibleEncoding::new(Encoding::for_label(label.as_str().as_bytes())?)
    });
    let settings = Settings::new()
        .with_encoding(encoding.unwrap_or_else(AsciiCompatibleEncoding::utf_8))
        .with_adjust_charset_on_meta_tag(encoding.is_none())
        .append_element_content_handler(element!("title", |_| {
            is_in_svg.set(false);
            Ok(())
        }))
        // A drawing has titles of its own.
        .append_element_content_handler(element!("svg title", |_| {
            is_in_svg.set(true);
            Ok(())
        }))
        .append_element_content_handler(text!("title", |text| {
            title.push_str(text.as_str());
            if text.last_in_text_node() {
                let title = std::mem::take(&mut title);
                if !is_in_svg.get() {
                    note("title", title);
                }
            }
            Ok(())
        }))
        .append_element_content_handler(element!("meta[content]", |meta| {
            for name in
                ["property", "name", "http-equiv"].map(|it| meta.get_attribute(it)).iter().flatten()
            {
                if let Some(known) =
                    META_NAMES.iter().find(|known| known.eq_ignore_ascii_case(name))
                {
                    note(known, meta.get_attribute("content").unwrap_or_default());
                }
            }
            Ok(())
        }))
        .append_element_content_handler(element!(
            "link[rel~=icon i][href]:not([type*=svg], [href*='.svg'], [href^='data:'])",
            |link| {
                note("icon", link.get_attribute("href").unwrap_or_default());
                Ok(())
            }
        ));
    // What was found before a fault in the markup is still good.
    let _ = HtmlRewriter::new(settings, |_: &[u8]| {}).write(html);
    found.into_inner()
}

/// Parses a value such as `0; url='/next'`.
fn refresh_target(value: &str) -> Option<&str> {
    let (delay, rest) = value.trim().split_once([';', ',', ' '])?;
    let rest = rest.trim_start_matches([';', ',', ' ']);
    let named = rest.split_once('=').filter(|(name, _)| name.trim().eq_ignore_ascii_case("url"));
    let is_soon = delay.parse::<f64>().ok()? <= MAX_REFRESH_DELAY.as_secs_f64();
    is_soon.then(|| named.map_or(rest, |it| it.1).trim().trim_matches(['\'', '"']))
}

fn one_line(text: &str, max_chars: usize) -> Option<String> {
    let words =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.is_empty());
    let line = Vec::from_iter(words.take(max_chars)).join(" ");
    match line.chars().count() {
        0 => None,
        length if length > max_chars => Some(format!("{line:.0$}…", max_chars - 1)),
        _ => Some(line),
    }
}

#[cfg(test)]
mod tests;
