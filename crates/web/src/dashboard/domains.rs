//! The short domains, for administrators.

use std::sync::Arc;

use askama::Template;
use axum::{http::StatusCode, response::IntoResponse};
use hopwell_core::{
    AppFile, AppFileText, Brand, Destination, Domain, DomainSettings, Label, OwnerId,
};
use hopwell_service::{
    Error, Service,
    certificates::{State, Status},
    domains::DomainPatch,
    workspaces::WorkspaceView,
};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, NoFields, Section, SignedIn, html, refused, urls::QueryParams,
};
use crate::{api::DomainPath, app::Context, page, problem::PageResult};

#[derive(Template)]
#[template(path = "dashboard/domains.html")]
struct Domains {
    frame: Frame,
    done: Option<&'static str>,
    cards: Vec<Card>,
    /// The workspaces that a domain can be reserved for.
    workspaces: Vec<WorkspaceView>,
    new: Fields,
    errors: FieldErrors,
}

struct Card {
    settings: Arc<DomainSettings>,
    name: String,
    /// `None` unless this server speaks HTTPS itself.
    certificate: Option<Status>,
    fields: Fields,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    host: String,
    home_url: String,
    not_found_url: String,
    gone_url: String,
    brand_name: String,
    brand_color: String,
    /// An image's id, or `false`.
    logo: String,
    confirmed: bool,
    reserved: bool,
    workspace: Vec<OwnerId>,
    private: bool,
    apple_app_site_association: String,
    assetlinks: String,
}

#[derive(Template)]
#[template(path = "dashboard/confirm_domain.html")]
struct ConfirmDomain {
    frame: Frame,
    domain: Domain,
    default_host: String,
}

/// Returns the host and name of each active domain, or with a workspace only those that are open to
/// it. Returns nothing if that leaves only the default domain.
pub(super) fn offered(service: &Service, workspace: Option<OwnerId>) -> Vec<(String, String)> {
    let mut domains = service.domains.all();
    domains.retain(|settings| {
        !settings.is_retired && (workspace.is_none() || settings.is_open_to(workspace))
    });
    let has_choice = domains.iter().any(|settings| settings.domain != Domain::DEFAULT);
    let cards =
        domains.into_iter().filter(|_| has_choice).map(|settings| Card::of(settings, service));
    cards.map(|card| (card.fields.host, card.name)).collect()
}

pub(super) async fn show(context: Context, admin: SignedIn, params: QueryParams) -> PageResult {
    let done = match params.text("done") {
        "add" => Some("The domain is added. Point its DNS record at this server."),
        "retry" => {
            Some("The certificate is ordered again as soon as the authority's limits allow.")
        }
        "save" => Some("Saved."),
        "retire" => Some("The domain is retired, and its links say that they are gone."),
        "remove" => Some("The domain is removed."),
        _ => None,
    };
    Ok(html(&Domains { done, ..Domains::read(&context.service, &admin).await? }))
}

pub(super) async fn add(context: Context, admin: SignedIn, Form(new): Form<Fields>) -> PageResult {
    let service = &context.service;
    let added = match Domain::parse(&new.host) {
        Ok(domain)
            if !new.confirmed && service.domains.may_hide_links(&admin.caller, &domain).await? =>
        {
            let default_host = service.public_url().host_of(&Domain::DEFAULT).to_owned();
            let frame = admin.frame(Section::Server);
            return Ok(html(&ConfirmDomain { frame, domain, default_host }));
        }
        Ok(domain) => service.domains.add(&admin.caller, domain, DomainPatch::default()).await,
        Err(error) => Err(error.into()),
    };
    let Err(error) = added else { return Ok(admin.redirect("/domains?done=add")) };
    let errors = FieldErrors::only("host", &error);
    Ok(refused(error, &Domains { new, errors, ..Domains::read(service, &admin).await? }))
}

pub(super) async fn save(
    context: Context,
    admin: SignedIn,
    DomainPath(domain): DomainPath,
    Form(typed): Form<Fields>,
) -> PageResult {
    let (service, mut errors) = (&context.service, FieldErrors::default());
    let color = Some(typed.brand_color.trim()).filter(|color| !color.is_empty());
    let patch = DomainPatch {
        home: errors.check("home_url", Destination::optional("The page", &typed.home_url)),
        not_found: errors
            .check("not_found_url", Destination::optional("The page", &typed.not_found_url)),
        gone: errors.check("gone_url", Destination::optional("The page", &typed.gone_url)),
        brand_name: errors.check("brand_name", Brand::name(&typed.brand_name)),
        brand_logo: Some(typed.logo.parse().ok()),
        brand_color: errors.check("brand_color", color.map(str::parse).transpose()),
        workspaces: Some(typed.reserved.then(|| typed.workspace.clone())),
        is_private: Some(typed.private),
        apple_app_site_association: errors.check(
            "apple_app_site_association",
            AppFile::Apple.parse(&typed.apple_app_site_association),
        ),
        assetlinks: errors.check("assetlinks", AppFile::Android.parse(&typed.assetlinks)),
    };
    let mut error = FieldErrors::refusal();
    if errors.is_empty() {
        match service.domains.edit(&admin.caller, domain.clone(), patch).await {
            Ok(_) => return Ok(admin.redirect("/domains?done=save")),
            Err(refusal) => error = refusal,
        }
        errors = FieldErrors::only(FieldErrors::FORM, &error);
    }
    let mut page = Domains::read(service, &admin).await?;
    if let Some(card) = page.cards.iter_mut().find(|card| card.settings.domain == domain) {
        (card.fields, card.errors) = (Fields { host: card.fields.host.clone(), ..typed }, errors);
    }
    Ok(refused(error, &page))
}

/// Shows a domain's page for an ended link, as its visitors see it.
pub(super) async fn sample(
    context: Context,
    admin: SignedIn,
    DomainPath(domain): DomainPath,
) -> PageResult {
    admin.caller.must_be_admin()?;
    // The logo must come from the dashboard's own host.
    let brand = context.service.domains.settings(&domain).brand.clone();
    let branded = page::GONE.branded(
        &DomainSettings { brand, ..DomainSettings::default() },
        context.service.public_url(),
    );
    Ok((StatusCode::OK, branded.as_ref().unwrap_or(&page::GONE).response()).into_response())
}

pub(super) async fn retry_certificate(
    context: Context,
    admin: SignedIn,
    DomainPath(domain): DomainPath,
    _: Form<NoFields>,
) -> PageResult {
    admin.caller.must_be_admin()?;
    let Some(certificates) = &context.service.certificates else {
        return Ok(admin.redirect("/domains"));
    };
    certificates.retry(&admin.caller, &domain).await?;
    Ok(admin.redirect("/domains?done=retry"))
}

pub(super) async fn remove(
    context: Context,
    admin: SignedIn,
    DomainPath(domain): DomainPath,
    _: Form<NoFields>,
) -> PageResult {
    let is_kept = context.service.domains.remove(&admin.caller, domain).await?;
    Ok(admin.redirect(if is_kept { "/domains?done=retire" } else { "/domains?done=remove" }))
}

impl Domains {
    async fn read(service: &Service, admin: &SignedIn) -> Result<Self, Error> {
        admin.caller.must_be_admin()?;
        let (domains, mut workspaces) =
            (service.domains.all(), service.workspaces.list(&admin.caller).await?);
        // The API can also reserve a domain for other users' personal workspaces, and saving must keep those.
        for &id in domains.iter().flat_map(|settings| settings.workspaces.iter().flatten()) {
            if workspaces.iter().all(|known| known.id != id) {
                match service.workspaces.get(&admin.caller, id).await {
                    Err(Error::NotFound(_)) => {}
                    view => workspaces.push(view?),
                }
            }
        }
        Ok(Self {
            frame: admin.frame(Section::Server),
            done: None,
            cards: domains.into_iter().map(|settings| Card::of(settings, service)).collect(),
            workspaces,
            new: Fields::default(),
            errors: FieldErrors::default(),
        })
    }
}

impl Card {
    fn of(settings: Arc<DomainSettings>, service: &Service) -> Self {
        let host = service.public_url().host_of(&settings.domain);
        let [home_url, not_found_url, gone_url] =
            [&settings.home, &settings.not_found, &settings.gone]
                .map(|page| page.as_ref().map_or("", Destination::as_str).to_owned());
        let name = Domain::from_stored(host).readable();
        let (reserved, workspace) =
            (settings.workspaces.is_some(), settings.workspaces.clone().unwrap_or_default());
        let text =
            |file: &Option<AppFileText>| file.as_ref().map_or("", AppFileText::as_str).to_owned();
        let fields = Fields {
            private: settings.is_private,
            apple_app_site_association: text(&settings.apple_app_site_association),
            assetlinks: text(&settings.assetlinks),
            host: host.to_owned(),
            home_url,
            not_found_url,
            gone_url,
            brand_name: settings.brand.name.clone().map(Label::into_string).unwrap_or_default(),
            brand_color: settings.brand.color.map(String::from).unwrap_or_default(),
            logo: settings.brand.logo.map(|id| id.to_string()).unwrap_or_default(),
            confirmed: false,
            reserved,
            workspace,
        };
        let certificate = service.certificates.as_ref().map(|all| all.status(&settings.domain));
        Self { settings, name, certificate, fields, errors: FieldErrors::default() }
    }
}
