//! The messages and warnings that the server prints when it starts.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use hopwell_core::{KeySecret, PublicUrl, Token};
use hopwell_service::accounts::invitation_link;

use super::process;
use crate::{
    output,
    settings::{self, Settings},
};

const USUAL_CODE_LENGTH: u8 = 7;
const GUESSABLE_KEY_LENGTH: usize = 16;

/// Prints to standard output, not the log, because the text may hold a key and a one-time link.
pub(super) fn print(
    settings: &Settings,
    (address, https_address): (SocketAddr, Option<SocketAddr>),
    public_url: &PublicUrl,
    new_key: Option<&KeySecret>,
    set_up: Option<&Token>,
) {
    let local = reachable(address);
    // With HTTPS on, the API answers over plain HTTP only on loopback.
    let server = match https_address.is_some() && !local.ip().is_loopback() {
        true => public_url.to_string(),
        false => format!("http://{local}{}", public_url.prefix()),
    };
    let also = https_address.map(|address| format!(" and https://{address}")).unwrap_or_default();
    let acme_notice = match settings.uses_acme() {
        true => format!(
            "Certificates come from {}, under its terms of service. The log says when.\n",
            settings.acme_directory.host_str().unwrap_or_default()
        ),
        false => String::new(),
    };
    let place = match (&settings.link_store, &settings.database) {
        (Some(url), _) => url.product().into(),
        (None, Some(_)) => "PostgreSQL".into(),
        (None, None) => settings.absolute_data_dir(),
    };
    let base = settings.public_url.as_ref().map_or(server.clone(), PublicUrl::to_string);
    let dashboard_notice = match set_up {
        Some(token) if !settings.password_sign_in => format!(
            "To use the dashboard, connect the administrator's account to single sign-on at this \
             one-time link:\n\n  {}",
            invitation_link(&base, token)
        ),
        Some(token) => format!(
            "To use the dashboard, choose your email address and password at this one-time \
             link:\n\n  {}",
            invitation_link(&base, token)
        ),
        None => format!("The dashboard is at {base}/-/"),
    };
    let shown_key = new_key.filter(|_| !process::prints_to_the_journal()).map(KeySecret::reveal);
    let key_notice = match (new_key, shown_key) {
        (_, Some(key)) => format!(
            "The administrator's API key is shown only this once:\n\n  {key}\n\n\
             If it is lost, `hopwell admin issue-key` makes another. "
        ),
        (Some(_), None) => "No API key is shown, since the journal would keep it. Make one in the \
                            dashboard, or with `hopwell admin issue-key`. "
            .into(),
        (None, None) => String::new(),
    };
    let local_notice = match public_url.is_local() {
        true => "They work only on this machine. Set public_url to the address that people use.\n",
        false => "",
    };
    let _ = output::line(format_args!(
        "Hopwell is listening on http://{address}{also}\n\
         Short links start with {public_url}/ and are kept in {place}\n{local_notice}{acme_notice}\n\
         {dashboard_notice}\n\n\
         {key_notice}To make a link:\n\n  {}\n",
        hopwell_web::first_link_command(&server, shown_key.unwrap_or("$HOPWELL_KEY")),
    ));
}

fn reachable(address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => address,
        SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, address.port()).into(),
    }
}

pub(super) fn log_warnings(settings: &Settings, connections: usize) {
    let length = settings.code_min_length;
    if length < USUAL_CODE_LENGTH
        && let Ok(policy) = settings.length_policy()
    {
        tracing::warn!(
            "at this code_max_density, code_min_length={length} lasts for {} ids and then codes \
             widen; a higher density makes it last, and makes links easier to guess",
            policy.capacity(length)
        );
    }
    if settings.public_url.is_none() && settings.listen.ip().is_unspecified() {
        tracing::warn!("set public_url to the address that visitors use, or short links are wrong");
    }
    if settings.admin_key.as_ref().is_some_and(|key| key.reveal().len() < GUESSABLE_KEY_LENGTH) {
        tracing::warn!("admin_key is short enough to be guessed");
    }
    if settings.anonymous {
        warn_of_unprotected_anonymous_use(settings);
    }
    if !settings.edge_ttl.is_zero() && settings.edge_purge.is_empty() {
        tracing::warn!("edge_ttl is set and edge_purge is not, so an edit can take that long");
    }
    if connections < settings.max_connections {
        tracing::warn!(connections, "the limit on open files allows fewer than max_connections");
    }
    settings::warn_of_unknown_variables();
}

fn warn_of_unprotected_anonymous_use(settings: &Settings) {
    let has_google = settings.safe_browsing_key.is_some() || settings.web_risk_key.is_some();
    if settings.blocklist.is_empty() && settings.allowlist.is_empty() && !has_google {
        tracing::warn!(
            "anonymous is on with no blocklist and no Google key, so phishers can use it"
        );
    }
    if settings.create_rate.is_none() {
        tracing::warn!("anonymous is on and create_rate is off, so nothing limits strangers");
    }
}
