//! A link's page: the builder that edits it, its statistics, QR code and history.

pub(super) mod aliases;
pub(super) mod edit;
mod history;

use askama::Template;
use edit::EditForm;
use history::History;
use hopwell_core::{LinkKey, OwnerId, Owners, QrStyle, Status, health::State};
use hopwell_service::{Error, Notice, Service, links::LinkView, stats::Subject};
use jiff::Timestamp;

use super::{
    FieldErrors, Frame, Scope, Section, SignedIn,
    builder::{self, CardPreview, Chips, Offers},
    format, html, moderation, refused,
    shown_link::ShownLink,
    stats::{self, StatsView},
    urls::{self, QueryParams},
};
use crate::{
    api::LinkPath,
    app::Context,
    problem::{PageResult, Problem},
};

#[derive(Template)]
#[template(path = "dashboard/link_in_bin.html")]
struct InBin {
    frame: Frame,
    key: LinkKey,
    reference: String,
    /// The query of the list of the link's workspace.
    list: QueryParams,
    may_edit: bool,
}

#[derive(Template)]
#[template(path = "dashboard/link.html")]
struct LinkPage {
    frame: Frame,
    scope: Scope,
    shown: ShownLink,
    status: Status,
    is_domain_retired: bool,
    /// When the link will be erased, if it expires and `expired_retention` is set.
    retained_until: Option<Timestamp>,
    clicks: Option<String>,
    /// Says how often people have opened the link since it ended, and where they went.
    late_visits: Option<String>,
    offers: Offers,
    qr_style: QrStyle,
    done: Option<&'static str>,
    /// The notices that are shown beside their fields.
    notices: Vec<Notice>,
    /// The notices about the fields that were just saved. They are repeated at the top of the page,
    /// from where the fields are out of sight.
    notices_on_saving: Vec<Notice>,
    stats: StatsView,
    form: EditForm,
    errors: FieldErrors,
    history: History,
    aliases: aliases::Aliases,
}

pub(super) async fn show(
    context: Context,
    user: SignedIn,
    LinkPath(key): LinkPath,
    params: QueryParams,
) -> PageResult {
    let service = &context.service;
    let Some(link) = service.links.get_from_bin(&user.caller, &key).await? else {
        return Ok(html(&LinkPage::read(service, &user, &key, &params).await?));
    };
    let user = within_workspace_of(service, &user, link.owner).await?;
    let (frame, scope, reference) =
        (user.frame(Section::Links), &user.viewer.scope, urls::reference(&link.key));
    let page =
        InBin { frame, key: link.key, reference, list: scope.params(), may_edit: scope.may_edit };
    Ok(refused(Error::InBin, &page))
}

/// A link whose workspace is gone is seen only by administrators, and must still open.
pub(super) async fn within_workspace_of(
    service: &Service,
    user: &SignedIn,
    owner: Option<OwnerId>,
) -> Result<SignedIn, Error> {
    match user.within(service, Owners::Only(owner)).await {
        Err(Error::NotFound(_)) => user.within(service, Owners::All).await,
        within => within,
    }
}

fn late_visits(service: &Service, view: &LinkView) -> Option<String> {
    let (link, count) = (&view.link, view.late_visits?);
    let has_own = link.settings.extra.fallback_url.is_some() && !link.settings.paused;
    let outcome = match service.domains.settings(&link.key.domain).gone {
        _ if has_own => "Visitors go to its fallback.",
        Some(_) => "Visitors go to its domain’s page for ended links.",
        None => "Visitors are told that it is gone, unless it gets a fallback.",
    };
    Some(match count {
        0 => format!("This link has ended, and nobody has opened it since. {outcome}"),
        _ => format!(
            "This link has ended, and people have opened it {} since. {outcome}",
            format::counted(count, "time")
        ),
    })
}

pub(super) async fn csv(
    context: Context,
    user: SignedIn,
    LinkPath(key): LinkPath,
    params: QueryParams,
) -> PageResult {
    let (selection, controls) =
        stats::select(&context.service, &user, &Subject::Link(key), "", &params).await?;
    stats::csv(&context.service, &selection, &controls).await
}

impl LinkPage {
    fn has_password(&self) -> bool {
        self.shown.link.settings.campaign.password.is_some()
    }

    fn chips(&self) -> Chips {
        Chips::of(&self.form.fields, self.has_password(), None)
    }

    fn card(&self) -> CardPreview {
        CardPreview::of(&self.form.fields, &self.frame)
    }

    fn is_watched(&self) -> bool {
        let can_answer = matches!(self.status, Status::Active | Status::Scheduled | Status::Paused);
        can_answer && self.shown.link.settings.exemption().is_none()
    }

    fn qr_logo(&self) -> String {
        self.qr_style.logo.map(|id| id.to_string()).unwrap_or_default()
    }

    fn qr_preview(&self) -> String {
        let key = &self.shown.link.key;
        builder::qr_path(&self.frame, key.domain.as_stored(), key.code.as_str())
    }

    fn move_path(&self) -> String {
        let references = [self.shown.reference.clone()];
        urls::of_selection("/move", &references, &self.scope.params()).unwrap_or("/".into())
    }

    async fn read(
        service: &Service,
        user: &SignedIn,
        key: &LinkKey,
        params: &QueryParams,
    ) -> Result<Self, Problem> {
        let view = service.links.get(&user.caller, key).await?;
        let user = &within_workspace_of(service, user, view.link.owner).await?;
        let frame = user.frame(Section::Links);
        let late_visits = late_visits(service, &view);
        let qr_style = service.presets.qr_style(&user.caller, view.link.owner).await?;
        let shown =
            ShownLink::new(view.link, service.public_url()).with_health(view.health, service.now());
        let subject = Subject::Link(shown.link.key.clone());
        let below = params.text("history").parse().ok();
        let notices = service.notices(&shown.link.settings);
        let is_saved =
            |notice: &&Notice| params.text("saved").split(',').any(|it| it == notice.field);
        Ok(Self {
            status: view.status,
            late_visits,
            offers: Offers::read(service, user).await,
            qr_style,
            is_domain_retired: view.is_domain_retired,
            notices_on_saving: notices.iter().filter(is_saved).cloned().collect(),
            notices,
            retained_until: service.retained_until(&shown.link),
            clicks: view.clicks.map(|clicks| format::counted(clicks, "click")),
            scope: user.viewer.scope.clone(),
            done: match params.text("done") {
                "save" => Some("Saved."),
                "check" => Some("The destination has been checked."),
                "add-alias" => Some("The alias is added, and works at once."),
                "remove-alias" => Some("The alias is removed."),
                "winner" => Some("The A/B test has ended, and its winner is now the destination."),
                _ => moderation::action::outcome(params),
            },
            stats: StatsView::read(service, user, &subject, &shown.path, params).await?,
            form: EditForm::of(&shown.link, &frame.zone),
            errors: FieldErrors::default(),
            history: History::read(service, user, &shown.link, below, &frame).await?,
            aliases: aliases::Aliases::of(&shown.link, service.public_url()),
            shown,
            frame,
        })
    }
}
