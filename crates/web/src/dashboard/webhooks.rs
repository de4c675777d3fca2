//! A workspace's webhooks, and one webhook with its deliveries.

use askama::Template;
use axum::{http::StatusCode, response::IntoResponse};
use hopwell_core::{
    JobId, WebhookId,
    webhook::{Delivery, Event, Format, Webhook, WebhookPatch},
};
use hopwell_service::{
    Error, Service,
    webhooks::{NewWebhook, WebhookView, reveal},
};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, NoFields, Scope, Section, SignedIn, format, html, refused,
    urls::QueryParams,
};
use crate::{
    api::{IdPath, webhooks::address},
    app::Context,
    problem::PageResult,
};

#[derive(Template)]
#[template(path = "dashboard/webhooks.html")]
struct List {
    frame: Frame,
    scope: Scope,
    views: Vec<WebhookView>,
    fields: Fields,
    errors: FieldErrors,
    done: Option<&'static str>,
}

#[derive(Template)]
#[template(path = "dashboard/webhook.html")]
struct Page {
    frame: Frame,
    view: WebhookView,
    deliveries: Vec<Delivery>,
    fields: Fields,
    errors: FieldErrors,
    done: Option<&'static str>,
    /// The delivery that has just been sent by hand.
    sent: Option<JobId>,
    /// The secret that has just been made.
    secret: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    owner: String,
    url: String,
    events: Vec<String>,
    /// Empty chooses by the address.
    format: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Button {
    paused: bool,
    /// The delivery to send again, or empty for a test.
    delivery: String,
}

pub(super) async fn list(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    user.scope()?;
    let fields = Fields { events: vec![Event::LinkCreated.name().into()], ..Fields::default() };
    let done = params.get("done").map(|_| "Removed. That address gets no more events.");
    Ok(html(&List { done, ..List::read(&context.service, &user, fields).await? }))
}

/// Responds with the page and not a redirect, because the secret is not shown again.
pub(super) async fn create(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (service, mut errors) = (&context.service, FieldErrors::default());
    let user = user.within_named(service, &fields.owner).await?;
    let (owner, mut error) = (user.viewer.scope.workspace()?, FieldErrors::refusal());
    if let Some(WebhookPatch { url: Some(url), events: Some(events), format, .. }) =
        fields.checked(&mut errors)
    {
        match service.webhooks.create(&user.caller, NewWebhook { owner, url, events, format }).await
        {
            Ok(webhook) => {
                let secret = (webhook.format == Format::Json).then(|| reveal(&webhook.secret));
                let page = Page::new(&user, WebhookView { webhook, waiting: 0 });
                let done = secret.is_none().then_some("Added. Send a test to try it.");
                return Ok(
                    (StatusCode::CREATED, html(&Page { secret, done, ..page })).into_response()
                );
            }
            Err(refusal) => (errors, error) = (FieldErrors::only("url", &refusal), refusal),
        }
    }
    Ok(refused(error, &List { errors, ..List::read(service, &user, fields).await? }))
}

pub(super) async fn show(
    context: Context,
    user: SignedIn,
    IdPath(id): IdPath<WebhookId>,
    params: QueryParams,
) -> PageResult {
    let page = Page::read(&context.service, &user, id).await?;
    let (done, sent) = (params.get("done").map(|_| "Saved."), params.text("sent").parse().ok());
    Ok(html(&Page { done, sent, ..page }))
}

pub(super) async fn save(
    context: Context,
    user: SignedIn,
    IdPath(id): IdPath<WebhookId>,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (service, mut errors) = (&context.service, FieldErrors::default());
    let (page, mut error) = (Page::read(service, &user, id).await?, FieldErrors::refusal());
    if let Some(mut patch) = fields.checked(&mut errors) {
        patch.url.take_if(|url| *url == page.view.webhook.url);
        match service.webhooks.edit(&user.caller, id, &patch).await {
            Ok(_) => return Ok(user.redirect(&format!("/webhooks/{id}?done=save"))),
            Err(refusal) => (errors, error) = (FieldErrors::only("url", &refusal), refusal),
        }
    }
    Ok(refused(error, &Page { fields, errors, ..page }))
}

pub(super) async fn set_paused(
    context: Context,
    user: SignedIn,
    IdPath(id): IdPath<WebhookId>,
    Form(Button { paused, .. }): Form<Button>,
) -> PageResult {
    let patch = WebhookPatch { paused: Some(paused), ..WebhookPatch::default() };
    context.service.webhooks.edit(&user.caller, id, &patch).await?;
    Ok(user.redirect(&format!("/webhooks/{id}")))
}

pub(super) async fn send(
    context: Context,
    user: SignedIn,
    IdPath(id): IdPath<WebhookId>,
    Form(Button { delivery, .. }): Form<Button>,
) -> PageResult {
    let (webhooks, caller) = (&context.service.webhooks, &user.caller);
    let sent = match delivery.as_str() {
        "" => webhooks.test(caller, id).await?,
        delivery => webhooks.resend(caller, id, delivery.parse()?).await?,
    };
    Ok(user.redirect(&format!("/webhooks/{id}?sent={}", sent.id)))
}

pub(super) async fn replace_secret(
    context: Context,
    user: SignedIn,
    IdPath(id): IdPath<WebhookId>,
    _: Form<NoFields>,
) -> PageResult {
    // The page is read first, so that nothing can fail between making the secret and showing it.
    let mut page = Page::read(&context.service, &user, id).await?;
    page.secret = Some(reveal(&context.service.webhooks.replace_secret(&user.caller, id).await?));
    Ok(html(&page))
}

pub(super) async fn remove(
    context: Context,
    user: SignedIn,
    IdPath(id): IdPath<WebhookId>,
    _: Form<NoFields>,
) -> PageResult {
    let owner = context.service.webhooks.remove(&user.caller, id).await?.owner;
    let scope = user.within(&context.service, owner.into()).await?.viewer.scope;
    Ok(user.redirect(&scope.params().with("done", "remove").at("/webhooks")))
}

impl Fields {
    fn of(webhook: &Webhook) -> Self {
        Self {
            owner: String::new(),
            url: webhook.url.as_str().into(),
            events: webhook.events.iter().map(|event| event.name().into()).collect(),
            format: webhook.format.name().into(),
        }
    }

    fn checked(&self, errors: &mut FieldErrors) -> Option<WebhookPatch> {
        let format = (!self.format.is_empty()).then(|| self.format.parse()).transpose();
        let patch = WebhookPatch {
            url: errors.check("url", address(&self.url)),
            events: errors.check("events", Event::parse_all(&self.events)),
            format: errors.check("format", format).flatten(),
            paused: None,
        };
        errors.is_empty().then_some(patch)
    }

    /// Returns each event, and whether it is chosen.
    fn choices(&self) -> impl Iterator<Item = (Event, bool)> {
        Event::ALL.iter().map(|&it| (it, self.events.iter().any(|name| name == it.name())))
    }

    fn formats(&self) -> Vec<(&'static str, &'static str)> {
        let automatic = self.format.is_empty().then_some(("", "Choose by the address"));
        automatic.into_iter().chain(Format::ALL.iter().map(|it| (it.name(), it.label()))).collect()
    }
}

impl List {
    async fn read(service: &Service, user: &SignedIn, fields: Fields) -> Result<Self, Error> {
        let scope = user.viewer.scope.clone();
        let views = match scope.owners.workspace().filter(|_| scope.may_manage) {
            Some(owner) => service.webhooks.list(&user.caller, owner).await?,
            None => Vec::new(),
        };
        let (frame, errors) = (user.frame(Section::Webhooks), FieldErrors::default());
        Ok(Self { frame, scope, views, fields, errors, done: None })
    }
}

impl Page {
    async fn read(service: &Service, user: &SignedIn, id: WebhookId) -> Result<Self, Error> {
        let view = service.webhooks.get(&user.caller, id).await?;
        let user = user.within(service, view.webhook.owner.into()).await?;
        let deliveries = service.webhooks.deliveries(&user.caller, id).await?;
        Ok(Self { deliveries, ..Self::new(&user, view) })
    }

    fn new(user: &SignedIn, view: WebhookView) -> Self {
        Self {
            frame: user.frame(Section::Webhooks),
            fields: Fields::of(&view.webhook),
            view,
            deliveries: Vec::new(),
            errors: FieldErrors::default(),
            done: None,
            sent: None,
            secret: None,
        }
    }

    fn just_sent(&self) -> Option<&Delivery> {
        self.deliveries.iter().find(|delivery| Some(delivery.id) == self.sent)
    }
}

/// Indents an event, unless the list has cut it short.
fn indented(body: &str) -> String {
    serde_json::from_str::<serde_json::Value>(body)
        .map_or(format!("{body}…"), |it| format!("{it:#}"))
}
