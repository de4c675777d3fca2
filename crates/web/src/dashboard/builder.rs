//! The link builder: the one form that makes a link on the home page and edits it on its own page.
//!
//! The server draws all of it. While the user types, `builder.js` asks [`live`] for the parts that
//! change, so nothing about a link is worked out a second time in the browser.

mod chips;
pub(super) mod live;

pub(super) use chips::Chips;
use hopwell_core::{Destination, ImageId, ShownHost, TagUse};
use hopwell_service::{Service, presets::UtmTemplate, tags::TagColors};
use serde::Serialize;

use super::{Frame, SignedIn, link_form::LinkFields, urls::QueryParams};

const MAX_TAGS_OFFERED: usize = 500;

/// What the workspace has saved for its forms to offer.
#[derive(Default)]
pub(super) struct Offers {
    pub tags: Vec<TagUse>,
    pub colors: TagColors,
    pub templates: Vec<UtmTemplate>,
}

impl Offers {
    /// What cannot be read is left out, because a page works without it.
    pub async fn read(service: &Service, user: &SignedIn) -> Self {
        let Some(owner) = user.viewer.scope.owners.workspace() else { return Self::default() };
        let (tags, colors, templates) = tokio::join!(
            service.links.tags(&user.caller, owner, "", MAX_TAGS_OFFERED),
            service.tags.colors(&user.caller, owner),
            service.presets.utm_templates(&user.caller, owner),
        );
        Self {
            tags: tags.unwrap_or_default(),
            colors: colors.unwrap_or_default(),
            templates: templates.unwrap_or_default(),
        }
    }
}

/// The social card as the builder shows it.
#[derive(Serialize)]
pub(super) struct CardPreview {
    pub title: String,
    pub description: String,
    /// The path of an uploaded image, or a `data:` URL. The dashboard loads nothing from another host.
    pub image: Option<String>,
    /// Stands in place of an image that is not shown.
    pub remark: String,
    /// The link has no card of its own, so apps show that of its destination.
    pub is_left_to_page: bool,
}

impl CardPreview {
    pub fn of(fields: &LinkFields, frame: &Frame) -> Self {
        let host = |url: &str| Some(ShownHost::of(Destination::of_link(url).ok()?.as_str()).ascii);
        let [title, description, image_url] =
            [&fields.card_title, &fields.card_description, &fields.card_image_url]
                .map(|text| text.trim());
        if [title, description, image_url] == [""; 3] {
            return Self {
                title: host(&fields.long_url).unwrap_or("No card yet".into()),
                description: "The page’s own preview is used.".into(),
                image: None,
                remark: String::new(),
                is_left_to_page: true,
            };
        }
        let image = ImageId::at(image_url).map(|id| frame.image(&id));
        let remark =
            host(image_url).filter(|_| image.is_none()).map(|host| format!("Image from {host}"));
        let title = if title.is_empty() { "No title" } else { title };
        Self {
            title: title.into(),
            description: description.into(),
            image,
            remark: remark.unwrap_or_default(),
            is_left_to_page: false,
        }
    }
}

/// Returns the path of the QR code that a link with this code would have. Without a code it is a
/// sample.
pub(super) fn qr_path(frame: &Frame, host: &str, code: &str) -> String {
    let scope = frame.viewer.as_ref().map(|viewer| viewer.scope.params()).unwrap_or_default();
    let params = QueryParams::default().with("domain", host).with("code", code).joined(&scope);
    params.at(&format!("{}/qr.svg", frame.root))
}

pub(super) fn country_codes() -> String {
    Vec::from_iter(hopwell_core::campaign::country_codes()).join(" ")
}
