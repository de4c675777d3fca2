//! Short domains.

use axum::{
    Json,
    http::{HeaderMap, StatusCode, header},
};
use hopwell_core::{
    AppFile, AppFileText, Brand, Destination, Domain, DomainSettings, Label, OwnerId, time,
};
use hopwell_service::{
    Result, Service, accounts::Caller, certificates::Status, domains::DomainPatch,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    ApiResult,
    body::BufferedBody,
    extract::{Authenticated, DomainPath, image_id, workspace_id},
    json::{self, present, replacement},
};
use crate::{app::Context, problem::Problem};

/// Add a domain
///
/// For administrators. Adding a retired one brings it back, with its links.
#[utoipa::path(post, path = "/api/v1/domains", operation_id = "addDomain", tag = "Domains",
    request_body = NewDomain,
    responses(
        (status = 201, description = "The new domain", body = DomainJson),
        (status = 409, description = "`domain_taken`, or `domain_in_use` without `confirm`"),
    ),
)]
pub(super) async fn add(
    context: Context,
    Authenticated(caller): Authenticated,
    headers: HeaderMap,
    body: BufferedBody,
) -> ApiResult<(StatusCode, Json<DomainJson>)> {
    caller.must_be_admin()?;
    let new: NewDomain = json::parse(body.bytes())?;
    let (host, confirm) = (new.host, new.confirm);
    let patch = EditDomain {
        home_url: new.home_url.map(Some),
        not_found_url: new.not_found_url.map(Some),
        gone_url: new.gone_url.map(Some),
        brand: new.brand.map(Some),
        workspaces: new.workspaces.map(Some),
        private: new.private.map(Some),
        apple_app_site_association: new.apple_app_site_association.map(Some),
        assetlinks: new.assetlinks.map(Some),
    };
    let service = &context.service;
    let domain = Domain::parse(&host)?;
    let request_domain =
        headers.get(header::HOST).and_then(|host| Domain::parse(host.to_str().ok()?).ok());
    if confirm != Some(true)
        && request_domain.as_ref() == Some(&domain)
        && service.domains.may_hide_links(&caller, &domain).await?
    {
        let detail = format!(
            "{domain} now answers with the default domain's links, and they would stop working under \
             that name. To add it anyway, set `confirm` (--confirm on the command line)."
        );
        return Err(Problem::new(StatusCode::CONFLICT, "domain_in_use", detail));
    }
    let settings = service.domains.add(&caller, domain, patch.checked()?).await?;
    Ok((StatusCode::CREATED, Json(DomainJson::new(&settings, service, &caller))))
}

/// List domains
#[utoipa::path(get, path = "/api/v1/domains", operation_id = "listDomains", tag = "Domains",
    responses((status = 200, description = "All of them", body = DomainList)),
)]
pub(super) async fn list(
    context: Context,
    Authenticated(caller): Authenticated,
) -> Json<DomainList> {
    let service = &context.service;
    let all = service.domains.all();
    let added = all.iter().filter(|settings| settings.domain != Domain::DEFAULT);
    Json(DomainList {
        domains: added.map(|settings| DomainJson::new(settings, service, &caller)).collect(),
        default: DomainJson::new(&service.domains.settings(&Domain::DEFAULT), service, &caller),
    })
}

/// Change a domain
///
/// For administrators. The default domain can be changed too.
#[utoipa::path(patch, path = "/api/v1/domains/{host}", operation_id = "editDomain", tag = "Domains",
    params(("host" = String, Path)),
    request_body = EditDomain,
    responses((status = 200, description = "The domain as it now is", body = DomainJson)),
)]
pub(super) async fn edit(
    context: Context,
    Authenticated(caller): Authenticated,
    DomainPath(domain): DomainPath,
    body: BufferedBody,
) -> ApiResult<Json<DomainJson>> {
    caller.must_be_admin()?;
    let patch = json::parse::<EditDomain>(body.bytes())?.checked()?;
    let settings = context.service.domains.edit(&caller, domain, patch).await?;
    Ok(Json(DomainJson::new(&settings, &context.service, &caller)))
}

/// Remove a domain
///
/// For administrators. One that ever had a link is only retired, and then answers 410.
#[utoipa::path(delete, path = "/api/v1/domains/{host}", operation_id = "removeDomain",
    tag = "Domains",
    params(("host" = String, Path)),
    responses((status = 204, description = "It is removed or retired")),
)]
pub(super) async fn remove(
    context: Context,
    Authenticated(caller): Authenticated,
    DomainPath(domain): DomainPath,
) -> ApiResult<StatusCode> {
    context.service.domains.remove(&caller, domain).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewDomain {
    /// In any script.
    #[schema(example = "go.example.com")]
    host: String,
    /// Where `/` leads. By default to the dashboard.
    home_url: Option<String>,
    /// Where an unknown code leads. By default it gets a 404.
    not_found_url: Option<String>,
    /// Where an expired or used-up link leads if it has no `fallback_url`. By default it gets a 410.
    gone_url: Option<String>,
    brand: Option<BrandJson>,
    /// The ids of the only workspaces that may create links on it. By default all may.
    workspaces: Option<Vec<String>>,
    /// Its links answer only signed-in users, and every user can list them at its `/`.
    private: Option<bool>,
    /// The JSON to serve at `/.well-known/apple-app-site-association`, of up to 128 KB.
    apple_app_site_association: Option<Value>,
    /// The JSON to serve at `/.well-known/assetlinks.json`, of up to 128 KB.
    assetlinks: Option<Value>,
    /// Needed to add the host that this request is sent to, while the default domain has links.
    confirm: Option<bool>,
}

/// A merge patch: what is absent stays, and `null` brings back the default.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct EditDomain {
    #[serde(default, deserialize_with = "present")]
    #[schema(example = "https://example.com/")]
    home_url: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    not_found_url: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    gone_url: Option<Option<String>>,
    /// Only the parts that are given change.
    #[serde(default, deserialize_with = "present")]
    brand: Option<Option<BrandJson>>,
    /// The ids of the only workspaces that may create links on it. `null` allows all.
    #[serde(default, deserialize_with = "present")]
    workspaces: Option<Option<Vec<String>>>,
    #[serde(default, deserialize_with = "present")]
    private: Option<Option<bool>>,
    /// The whole file is replaced, here and in `assetlinks`.
    #[serde(default, deserialize_with = "present")]
    apple_app_site_association: Option<Option<Value>>,
    #[serde(default, deserialize_with = "present")]
    assetlinks: Option<Option<Value>>,
}

/// What visitors see on the domain's pages for unknown, ended and protected links, and on previews.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Brand)]
struct BrandJson {
    #[serde(default, deserialize_with = "present")]
    #[schema(max_length = 100)]
    name: Option<Option<String>>,
    /// The id of an uploaded image.
    #[serde(default, deserialize_with = "present")]
    logo: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(example = "1a2b3c")]
    color: Option<Option<String>>,
}

impl BrandJson {
    fn new(Brand { name, logo, color }: &Brand) -> Self {
        Self {
            name: Some(name.clone().map(Label::into_string)),
            logo: Some(logo.map(|id| id.to_string())),
            color: Some(color.map(String::from)),
        }
    }
}

impl EditDomain {
    fn checked(self) -> Result<DomainPatch> {
        let page = |typed: Option<Option<String>>| {
            typed.map(|url| url.as_deref().map(Destination::parse).transpose()).transpose()
        };
        let ids = |ids: Vec<String>| ids.iter().map(|id| workspace_id("workspaces", id)).collect();
        let workspaces = self.workspaces.map(|only| only.map(ids).transpose()).transpose()?;
        let all =
            |part| BrandJson { name: Clone::clone(&part), logo: Clone::clone(&part), color: part };
        let brand = self.brand.map_or(all(None), |brand| brand.unwrap_or(all(Some(None))));
        let file = |file: AppFile, json| {
            replacement(json, |json: Value| {
                file.parse(&json.as_str().map_or(json.to_string(), str::to_owned))
            })
        };
        Ok(DomainPatch {
            is_private: replacement(self.private, Ok)?,
            apple_app_site_association: file(AppFile::Apple, self.apple_app_site_association)?,
            assetlinks: file(AppFile::Android, self.assetlinks)?,
            gone: page(self.gone_url)?,
            brand_name: replacement(brand.name, |name| Brand::name(&name))?,
            brand_logo: replacement(brand.logo, |id| image_id("logo", &id).map(Some))?,
            brand_color: replacement(brand.color, |color| color.parse().map(Some))?,
            home: page(self.home_url)?,
            not_found: page(self.not_found_url)?,
            workspaces,
        })
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct DomainList {
    /// Those that were added, by name.
    domains: Vec<DomainJson>,
    default: DomainJson,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Domain)]
pub(super) struct DomainJson {
    /// In lower-case ASCII.
    host: String,
    /// What its short links start with.
    base_url: String,
    #[schema(required)]
    home_url: Option<String>,
    #[schema(required)]
    not_found_url: Option<String>,
    #[schema(required)]
    gone_url: Option<String>,
    brand: BrandJson,
    retired: bool,
    private: bool,
    #[schema(required)]
    apple_app_site_association: Option<Value>,
    #[schema(required)]
    assetlinks: Option<Value>,
    /// The only workspaces that may create links on it. `null` if all may.
    #[schema(required, value_type = Option<Vec<String>>)]
    workspaces: Option<Vec<OwnerId>>,
    /// Only for administrators, and only if the server speaks HTTPS itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    certificate: Option<CertificateJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Certificate)]
struct CertificateJson {
    /// `pending`, `valid`, `failed` or `expired`.
    state: &'static str,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    /// When it will be renewed or tried again. `null` for the operator's own certificate.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    next_order_at: Option<Timestamp>,
    /// What is wrong, and what to do. A valid certificate has one if its renewal has failed.
    #[schema(required)]
    problem: Option<String>,
}

impl From<Status> for CertificateJson {
    fn from(Status { state, expires_at, next_order_at, problem }: Status) -> Self {
        let problem = problem.map(|it| match it.detail.as_str() {
            "" => it.advice.into(),
            detail => format!("{} ({detail})", it.advice),
        });
        let next_order_at = next_order_at.map(time::whole_seconds);
        Self { state: state.name(), expires_at, next_order_at, problem }
    }
}

impl DomainJson {
    fn new(settings: &DomainSettings, service: &Service, caller: &Caller) -> Self {
        let public_url = service.public_url();
        let certificates = service.certificates.as_ref().filter(|_| caller.must_be_admin().is_ok());
        let address = |page: &Option<Destination>| Some(page.as_ref()?.as_str().to_owned());
        let json = |file: &Option<AppFileText>| file.as_ref()?.as_str().parse().ok();
        Self {
            private: settings.is_private,
            apple_app_site_association: json(&settings.apple_app_site_association),
            assetlinks: json(&settings.assetlinks),
            host: public_url.host_of(&settings.domain).to_owned(),
            base_url: public_url.base_of(&settings.domain).into_owned(),
            home_url: address(&settings.home),
            not_found_url: address(&settings.not_found),
            gone_url: address(&settings.gone),
            brand: BrandJson::new(&settings.brand),
            retired: settings.is_retired,
            workspaces: settings.workspaces.clone(),
            certificate: certificates
                .filter(|_| !settings.is_retired)
                .map(|all| all.status(&settings.domain).into()),
        }
    }
}
