//! A link's page: its report, its QR code, the form that edits it, and its history.

pub(super) mod edit;
mod history;

use askama::Template;
use axum::{
    Extension,
    extract::State,
    http::{HeaderValue, header},
    response::Response,
};
use edit::EditForm;
use history::History;
use hopwell_core::{LinkKey, Status};
use hopwell_service::{Notice, Service, reports::Subject};
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{
    FieldErrors, Frame, Section, SignedIn, format, html, moderation,
    shown_link::ShownLink,
    stats::{self, ReportView},
    urls::Choices,
};
use crate::{
    api::{
        LinkPath, Query,
        qr::{self, Format, QrOptions},
    },
    app::Context,
    problem::Problem,
};

/// With the extension, this stays under the 255 bytes that file systems allow.
const LETTERS_IN_FILE_NAME: usize = 60;

#[derive(Template)]
#[template(path = "dashboard/link.html")]
struct LinkPage {
    frame: Frame,
    shown: ShownLink,
    status: Status,
    is_domain_retired: bool,
    /// When it is erased, if it expires and expired links are not kept for ever.
    retained_until: Option<Timestamp>,
    clicks: Option<String>,
    /// The list that its tags lead to.
    owners_links: Choices,
    done: Option<&'static str>,
    /// For beside their fields.
    notices: Vec<Notice>,
    /// Those about the fields that were just saved, which are out of sight at the top of the page.
    notices_on_saving: Vec<Notice>,
    report: ReportView,
    form: EditForm,
    errors: FieldErrors,
    history: History,
}

pub(super) async fn show(
    State(context): State<Context>,
    user: SignedIn,
    LinkPath(key): LinkPath,
    choices: Choices,
) -> Result<Response, Problem> {
    Ok(html(&LinkPage::read(&context.service, &user, &key, &choices).await?))
}

pub(super) async fn csv(
    State(context): State<Context>,
    user: SignedIn,
    LinkPath(key): LinkPath,
    choices: Choices,
) -> Result<Response, Problem> {
    stats::csv(&context.service, &user, &Subject::Link(key), &choices).await
}

pub(super) async fn qr_code(
    Extension(format): Extension<Format>,
    State(context): State<Context>,
    user: SignedIn,
    LinkPath(key): LinkPath,
    Query(options): Query<QrOptions>,
) -> Result<Response, Problem> {
    let mut response = qr::answer(&context.service, &user.caller, &key, format, options).await?;
    let name: String =
        key.code.as_str().replace('/', "-").chars().take(LETTERS_IN_FILE_NAME).collect();
    let name = utf8_percent_encode(&name, NON_ALPHANUMERIC);
    let download = format!("attachment; filename*=UTF-8''{name}-qr.{}", format.extension());
    if let Ok(download) = HeaderValue::try_from(download) {
        response.headers_mut().insert(header::CONTENT_DISPOSITION, download);
    }
    Ok(response)
}

impl LinkPage {
    async fn read(
        service: &Service,
        user: &SignedIn,
        key: &LinkKey,
        choices: &Choices,
    ) -> Result<Self, Problem> {
        let frame = user.frame(Section::Links);
        let view = service.links.get(&user.caller, key).await?;
        let shown = ShownLink::new(view.link, service.public_url());
        let subject = Subject::Link(key.clone());
        let below = choices.text("history").parse().ok();
        let notices = service.notices(&shown.link.settings);
        let is_saved =
            |notice: &&Notice| choices.text("saved").split(',').any(|it| it == notice.field);
        Ok(Self {
            status: view.status,
            is_domain_retired: view.is_domain_retired,
            notices_on_saving: notices.iter().filter(is_saved).cloned().collect(),
            notices,
            retained_until: service.retained_until(&shown.link),
            clicks: view.clicks.map(|clicks| format::counted(clicks, "click")),
            owners_links: match shown.link.owner.filter(|&id| id != user.caller.user_id()) {
                Some(other) => Choices::default().with("owner", &other.to_string()),
                None => Choices::default(),
            },
            done: match choices.text("done") {
                "save" => Some("Saved."),
                _ => moderation::action::outcome(choices),
            },
            report: ReportView::read(service, user, &subject, &shown.path, choices).await,
            form: EditForm::of(&shown.link, &frame.zone),
            errors: FieldErrors::default(),
            history: History::read(service, user, &shown.link, below, &frame).await?,
            shown,
            frame,
        })
    }
}
