//! The answers that the builder's script asks for while its user types. Nothing here changes a link.

use axum::{Json, response::Response};
use hopwell_core::{
    Alias, Destination, Domain, Link, LinkKey, LinkSettings, Owners, PasswordHash, Status,
    campaign::Profile,
};
use hopwell_service::{Error, Service, trial::Trial};
use serde::{Deserialize, Serialize};

use super::{CardPreview, Chips, qr_path};
use crate::{
    api::trial::TrialJson,
    app::Context,
    dashboard::{
        FieldErrors, Form, Frame, Section, SignedIn,
        error_page::for_script,
        field_errors::plain,
        link_form::{LinkFields, UtmFields},
        urls,
    },
    problem::Problem,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::dashboard) struct Typed {
    owner: String,
    /// The link that is being edited, and its fields as they were drawn. Empty for a new link.
    link: String,
    drawn: String,
    alias: String,
    domain: String,
    /// A system and a device, such as `ios mobile`. It is empty unless "Try it as" is open.
    try_device: String,
    try_country: String,
    try_language: String,
    #[serde(flatten)]
    fields: LinkFields,
}

#[derive(Serialize)]
struct Update {
    long_url: String,
    utm: UtmFields,
    chips: Chips,
    card: CardPreview,
    alias: Option<Verdict>,
    /// The QR code's path, for a new link.
    qr: Option<String>,
    trial: Option<TrialJson>,
}

#[derive(Serialize)]
struct Verdict {
    is_free: bool,
    message: String,
}

pub(in crate::dashboard) async fn update(
    context: Context,
    user: SignedIn,
    Form(mut typed): Form<Typed>,
) -> Response {
    for_script(async {
        let service = &context.service;
        let saved = match typed.link.as_str() {
            "" => None,
            reference => {
                Some(service.links.get(&user.caller, &urls::referenced(reference)?).await?.link)
            }
        };
        let user = user.within_named(service, &typed.owner).await?;
        let domain = match (&saved, typed.domain.as_str()) {
            (Some(link), _) => link.key.domain.clone(),
            (None, "") => Domain::DEFAULT,
            (None, host) => service.domains.named(host)?,
        };
        typed.fields.apply_utm();
        let (frame, alias) =
            (user.frame(Section::Links), Some(typed.alias.trim()).filter(|it| !it.is_empty()));
        let verdict = match alias {
            Some(alias) => Some(verdict(service, &user, &domain, alias).await?),
            None => None,
        };
        let free_alias = alias.filter(|_| verdict.as_ref().is_some_and(|it| it.is_free));
        let has_password =
            saved.as_ref().is_some_and(|link| link.settings.campaign.password.is_some());
        let default_expiry =
            service.default_expiry().filter(|_| saved.is_none()).map(|at| frame.date(&at));
        Ok(Json(Update {
            chips: Chips::of(&typed.fields, has_password, default_expiry.as_deref()),
            card: CardPreview::of(&typed.fields, &frame),
            alias: verdict,
            qr: saved
                .is_none()
                .then(|| qr_path(&frame, &typed.domain, free_alias.unwrap_or_default())),
            trial: (!typed.try_device.is_empty()).then(|| {
                let unfinished = |reason| Trial { reason, destinations: Vec::new() };
                trial(service, &typed, &domain, saved, &frame).unwrap_or_else(unfinished).into()
            }),
            long_url: typed.fields.long_url,
            utm: typed.fields.utm,
        }))
    })
    .await
}

async fn verdict(
    service: &Service,
    user: &SignedIn,
    domain: &Domain,
    alias: &str,
) -> Result<Verdict, Problem> {
    let refusal = |error: Error| Verdict { is_free: false, message: plain(error) };
    let key = match Alias::parse(alias) {
        Ok(alias) => LinkKey { domain: domain.clone(), code: alias.code().clone() },
        Err(error) => return Ok(refusal(error.into())),
    };
    Ok(match service.links.is_free(&user.caller, user.viewer.scope.workspace()?, &key).await {
        Ok(true) => Verdict { is_free: true, message: "This alias is free.".into() },
        Ok(false) => refusal(Error::AliasTaken),
        Err(error @ Error::BelowGoLink(_)) => refusal(error),
        Err(error) => return Err(error.into()),
    })
}

/// Tries the link as it is typed. The error says which field is unfinished.
fn trial(
    service: &Service,
    typed: &Typed,
    domain: &Domain,
    saved: Option<Link>,
    frame: &Frame,
) -> Result<Trial, String> {
    let (os, device) = typed.try_device.split_once(' ').unwrap_or_default();
    let visitor =
        Profile::parse(&typed.try_country, os, device, &typed.try_language).map_err(plain)?;
    let destination = Destination::of_link(&typed.fields.long_url).map_err(plain)?;
    let (drawn, mut errors) =
        (serde_json::from_str(&typed.drawn).unwrap_or_default(), FieldErrors::default());
    let patch = typed.fields.changes_from(&drawn, &frame.zone, &mut errors);
    if let Some((_, error)) = errors.first() {
        return Err(error.to_owned());
    }
    let sets_password = matches!(patch.password, Some(Some(_)));
    let old =
        saved.as_ref().map_or(LinkSettings::leading_to(destination), |link| link.settings.clone());
    let (mut settings, now) = (patch.applied_to(old), service.now());
    let status = match saved {
        Some(link) => Link { settings: settings.clone(), ..link }.status(now),
        None => {
            Status::of(settings.paused, settings.expires_at, now).under(&settings.campaign, 0, now)
        }
    };
    if sets_password {
        settings.campaign.password = Some(PasswordHash::lost());
    }
    Ok(service.try_link(domain, &settings, status, visitor))
}

pub(in crate::dashboard) async fn suggestions(context: Context, user: SignedIn) -> Response {
    for_script(async {
        let values = match user.scope()?.owners {
            Owners::Only(Some(owner)) => {
                context.service.campaigns.utm_suggestions(&user.caller, owner).await?
            }
            _ => Default::default(),
        };
        Ok(Json(values))
    })
    .await
}

#[derive(Deserialize)]
pub(in crate::dashboard) struct NewTemplate {
    #[serde(default)]
    owner: String,
    template_name: String,
    #[serde(flatten)]
    utm: UtmFields,
}

pub(in crate::dashboard) async fn save_template(
    context: Context,
    user: SignedIn,
    Form(new): Form<NewTemplate>,
) -> Response {
    for_script(async {
        let owner =
            user.within_named(&context.service, &new.owner).await?.viewer.scope.workspace()?;
        let template = new.utm.as_template(&new.template_name)?;
        context.service.presets.save_utm_template(&user.caller, owner, &template).await?;
        Ok(Json(template))
    })
    .await
}
