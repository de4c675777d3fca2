//! The pages under `/-/`. Handlers only translate HTTP. The service makes every decision.

mod account;
mod analytics;
mod api_reference;
mod assets;
mod audit;
mod backups;
mod branding;
mod builder;
mod campaigns;
mod chart;
mod clicks;
mod compare;
mod cookies;
mod domains;
mod draft;
mod error_page;
mod field_errors;
mod forgot_password;
mod form;
mod format;
mod frame;
mod home;
mod images;
mod import_export;
mod keys;
mod link;
mod link_form;
mod members;
mod moderation;
mod move_links;
mod operator_link;
pub(crate) mod private_domains;
pub(crate) mod public;
mod qr_codes;
mod scope;
mod second_factor;
mod security_headers;
mod session;
mod shared_report;
mod shares;
mod shown_link;
mod sign_in;
mod single_sign_on;
mod stats;
mod submission;
mod tags;
mod urls;
mod user;
mod users;
mod utm_templates;
mod watchdog;
mod webhooks;
mod welcome;
mod workspaces;

use axum::{
    Extension, Router, middleware,
    routing::{any, get, post},
};
pub(crate) use field_errors::FieldErrors;
pub(crate) use form::{Form, NoFields, refused};
pub(crate) use frame::{Frame, Section, Viewer, html};
use moderation::blocklist;
pub use operator_link::operator_link;
use scope::Scope;
pub(crate) use session::SignedIn;

use crate::{api::qr::Format, app::Context};

pub(crate) fn router(context: &Context) -> Router<Context> {
    let qr_code = |format: Format| get(qr_codes::of_link).layer(Extension(format));
    let routes = Router::new()
        .route("/-/", get(home::show).post(home::create))
        .route("/-/selection", get(home::deletion::confirm).post(home::selection::apply))
        .route("/-/links/{code}", get(link::show).post(link::edit::save))
        .route("/-/links/{code}/destination", post(link::edit::restore))
        .route("/-/links/{code}/winner", post(link::edit::end_split))
        .route("/-/links/{code}/aliases", post(link::aliases::change))
        .route("/-/links/{code}/check", post(watchdog::check))
        .route("/-/links/{code}/clicks.csv", get(link::csv))
        .route("/-/links/{code}/qr.svg", qr_code(Format::Svg))
        .route("/-/links/{code}/qr.png", qr_code(Format::Png))
        .route("/-/domains/{host}/links/{code}", get(link::show).post(link::edit::save))
        .route("/-/domains/{host}/links/{code}/destination", post(link::edit::restore))
        .route("/-/domains/{host}/links/{code}/winner", post(link::edit::end_split))
        .route("/-/domains/{host}/links/{code}/aliases", post(link::aliases::change))
        .route("/-/domains/{host}/links/{code}/check", post(watchdog::check))
        .route("/-/domains/{host}/links/{code}/clicks.csv", get(link::csv))
        .route("/-/domains/{host}/links/{code}/qr.svg", qr_code(Format::Svg))
        .route("/-/domains/{host}/links/{code}/qr.png", qr_code(Format::Png))
        .route("/-/import", get(import_export::show).post(import_export::import))
        .route("/-/export", get(import_export::export))
        .route("/-/analytics", get(analytics::show))
        .route("/-/analytics/clicks.csv", get(analytics::csv))
        .route("/-/analytics/summary", post(analytics::subscribe))
        .route("/-/clicks", get(clicks::show))
        .route("/-/compare", get(compare::show))
        .route("/-/shares", get(shares::show).post(shares::create))
        .route("/-/shares/{id}/revoke", post(shares::revoke))
        .route("/-/webhooks", get(webhooks::list).post(webhooks::create))
        .route("/-/webhooks/{id}", get(webhooks::show).post(webhooks::save))
        .route("/-/webhooks/{id}/pause", post(webhooks::set_paused))
        .route("/-/webhooks/{id}/send", post(webhooks::send))
        .route("/-/webhooks/{id}/secret", post(webhooks::replace_secret))
        .route("/-/webhooks/{id}/remove", post(webhooks::remove))
        .route("/-/total", get(home::list::total))
        .route("/-/builder", post(builder::live::update))
        .route("/-/builder/page", post(watchdog::page_card))
        .route("/-/builder/suggestions", get(builder::live::suggestions))
        .route("/-/builder/template", post(builder::live::save_template))
        .route("/-/qr.svg", get(qr_codes::preview))
        .route("/-/campaigns", get(campaigns::list))
        .route("/-/campaigns/new", get(campaigns::new::show).post(campaigns::new::create))
        .route("/-/campaign", get(campaigns::show))
        .route("/-/campaign/clicks.csv", get(analytics::csv))
        .route("/-/campaign/qr.zip", get(qr_codes::of_tag))
        .route("/-/tags", get(tags::show).post(tags::change))
        .route("/-/utm-templates", get(utm_templates::show).post(utm_templates::change))
        .route("/-/branding", get(branding::show).post(branding::change))
        .route("/-/images", post(images::upload))
        .route("/-/images/{id}", get(images::serve))
        .route("/-/icons/{id}", get(images::serve_icon))
        .route("/-/move", get(move_links::show).post(move_links::submit))
        .route("/-/switch", get(scope::switch))
        .route("/-/workspaces", get(workspaces::show).post(workspaces::create))
        .route("/-/workspaces/{id}", get(members::show).post(members::rename))
        .route("/-/workspaces/{id}/remove", post(members::delete_workspace))
        .route("/-/workspaces/{id}/members", post(members::add))
        .route("/-/workspaces/{id}/members/{user_id}", post(members::set_role))
        .route("/-/workspaces/{id}/members/{user_id}/remove", post(members::remove))
        .route("/-/audit", get(audit::show))
        .route("/-/audit/export", get(audit::export))
        .route("/-/two-factor", get(second_factor::show).post(second_factor::submit))
        .route("/-/forgot-password", get(forgot_password::show).post(forgot_password::submit))
        .route("/-/oidc/start", get(single_sign_on::start))
        .route("/-/oidc/callback", get(single_sign_on::callback))
        .route("/-/enter/{token}", get(operator_link::show).post(operator_link::submit))
        .route("/-/sign-in", get(sign_in::show).post(sign_in::submit))
        .route("/-/sign-out", post(sign_in::sign_out))
        .route("/-/account", get(account::show))
        .route("/-/account/email", post(account::change_email))
        .route("/-/account/password", post(account::change_password))
        .route("/-/account/two-factor", post(account::change_second_factor))
        .route("/-/account/single-sign-on", post(account::connect))
        .route("/-/keys", get(keys::show).post(keys::issue))
        .route("/-/keys/{id}/revoke", post(keys::revoke))
        .route("/-/users", get(users::show).post(users::invite::submit))
        .route("/-/users/erasure", post(users::erase))
        .route("/-/users/{id}", get(user::show))
        .route("/-/users/{id}/invitation", post(user::invite))
        .route("/-/users/{id}/role", post(user::set_role))
        .route("/-/users/{id}/access", post(user::change_access))
        .route("/-/users/{id}/export", get(user::export))
        .route("/-/users/{id}/remove", post(user::remove))
        .route("/-/moderation", get(moderation::queue::show).post(moderation::action::apply))
        .route("/-/moderation/links", get(moderation::links::show))
        .route("/-/moderation/accounts", get(moderation::accounts::show))
        .route("/-/moderation/blocklist", get(blocklist::show).post(blocklist::add))
        .route("/-/moderation/blocklist/{id}/remove", post(blocklist::remove))
        .route("/-/moderation/blocklist/release", post(blocklist::release))
        .route("/-/domains", get(domains::show).post(domains::add))
        .route("/-/domains/{host}", post(domains::save))
        .route("/-/domains/{host}/sample", get(domains::sample))
        .route("/-/domains/{host}/certificate", post(domains::retry_certificate))
        .route("/-/domains/{host}/remove", post(domains::remove))
        .route("/-/backups", get(backups::show).post(backups::take))
        .route("/-/watchdog", get(watchdog::show))
        .route("/-/private", get(private_domains::hand_over))
        .route("/-/private/{token}", get(private_domains::redeem))
        .route("/-/drafts/{token}", get(draft::show).post(draft::discard))
        .route("/-/api", get(api_reference::show))
        .route("/-/welcome/{token}", get(welcome::show).post(welcome::submit))
        .route("/-/welcome/{token}/single-sign-on", post(welcome::connect))
        .route("/-/assets/{fingerprint}/{name}", get(assets::serve))
        .route("/-/{*unknown}", any(error_page::no_such_page));
    as_pages(routes, context)
}

fn as_pages(routes: Router<Context>, context: &Context) -> Router<Context> {
    routes
        .method_not_allowed_fallback(submission::reopened)
        .layer(middleware::from_fn_with_state(context.clone(), submission::receive))
        .layer(middleware::map_response_with_state(
            Frame::root_of(context),
            error_page::render_problem,
        ))
        .layer(middleware::map_response(security_headers::add))
}
