//! The page of Open Graph tags that a link-preview bot gets for a link with a social card.

use askama::Template;
use axum::http::StatusCode;
use hopwell_core::Card;
use hopwell_service::{Service, resolve::Controlled};

use crate::page::Page;

#[derive(Template)]
#[template(path = "card.html")]
struct CardPage<'a> {
    card: &'a Card,
    image: Option<String>,
    /// Networks open `og:url` in place of the link that was shared, so it must be the short link.
    short_url: String,
    /// The way on for a person who was taken for a bot. A protected link has none.
    destination: Option<&'a str>,
}

pub(super) async fn page(service: &Service, link: &Controlled, card: &Card, query: &str) -> Page {
    let key = &link.redirect.link.key;
    let image = match &card.image_url {
        Some(url) => service.images.url_for_card(url, &key.domain).await,
        None => None,
    };
    let mut short_url = service.public_url().short_url(key);
    if link.campaign.forward_query && !query.is_empty() {
        short_url += &format!("?{query}");
    }
    let variant = link.campaign.split.as_slice().iter().find(|variant| variant.weight > 0);
    let destination = variant.map_or(&*link.redirect.location, |variant| variant.long_url.as_str());
    let destination = (!link.campaign.is_gated()).then_some(destination);
    Page::render(StatusCode::OK, &CardPage { card, image, short_url, destination })
}
