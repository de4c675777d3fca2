//! Builds the service's configuration from the settings.

use std::{net::SocketAddr, path::Path, sync::Arc};

use anyhow::{Context, Result};
use hopwell_certificates::{Acme, PemFiles};
use hopwell_core::ports::{CertificateFiles, Places};
use hopwell_service::{
    Config,
    accounts::{SignInConfig, SingleSignOnConfig},
    backups::BackupConfig,
    certificates::CertificateSource,
    edge::EdgeConfig,
    links::CreateRates,
    safety::SafetyConfig,
    watchdog::WatchdogConfig,
};
use hopwell_web::Proxies;

use crate::settings::Settings;

pub(super) fn build(settings: &Settings, address: SocketAddr, proxies: &Proxies) -> Result<Config> {
    let own_address = || format!("http://{address}").parse().context("set public_url");
    Ok(Config {
        backups: backups(settings)?,
        public_url: settings.public_url.clone().map_or_else(own_address, Ok)?,
        certificates: certificates(settings)?,
        code_length: settings.length_policy()?,
        default_ttl: settings.default_ttl,
        expired_retention: settings.expired_retention,
        create_rates: settings.create_rate.map(|per_key| {
            CreateRates::new(per_key, settings.anonymous_rate, settings.total_create_rate)
        }),
        anonymous: settings.anonymous,
        anonymous_aliases: settings.anonymous_aliases,
        scanner_defence: settings.scanner_defence,
        safety: safety(settings),
        watchdog: settings.fetch_destinations.then(|| WatchdogConfig {
            every: settings.fetch_every,
            host_rate: settings.fetch_host_rate,
            virus_scanner: settings.clamav.clone().map(|clamd| Arc::new(clamd) as _),
        }),
        data_dir: settings.absolute_data_dir(),
        cache_bytes: settings.cache_size,
        edge: EdgeConfig { ttl: settings.edge_ttl, purged: settings.edge_purge.clone() },
        click_retention: settings.click_retention,
        spool_bytes: settings.spool_size,
        store_timeout: settings.store_timeout,
        places: settings.geoip.as_deref().map(open_geoip).transpose()?,
        countries_from_proxy: proxies.provides_countries(),
        sign_in: SignInConfig {
            allows_passwords: settings.password_sign_in,
            requires_second_factor: settings.require_two_factor,
            single_sign_on: single_sign_on(settings)?,
        },
        mailer: (settings.smtp_url.as_ref().zip(settings.mail_from.clone()))
            .map(|(url, from)| hopwell_mail::open(url, from).context("bad smtp_url"))
            .transpose()?,
        audit_retention: settings.audit_retention,
        outbound: Arc::new(hopwell_outbound::Client::new(
            settings.outbound_allow.clone(),
            hopwell_outbound::system_look_up(),
        )),
        link_json: hopwell_web::link_json,
    })
}

fn certificates(settings: &Settings) -> Result<Option<CertificateSource>> {
    if let Some((chain, key)) = settings.tls_cert.clone().zip(settings.tls_key.clone()) {
        let files = PemFiles { chain, key };
        // A fault should stop the server before it opens any storage.
        files.read().map_err(anyhow::Error::msg)?;
        return Ok(Some(CertificateSource::Files(Arc::new(files))));
    }
    Ok(authority(settings)?.map(|authority| CertificateSource::Acme(Arc::new(authority))))
}

pub fn authority(settings: &Settings) -> Result<Option<Acme>> {
    let contact = settings.acme_email.as_ref().map(|email| email.as_str().to_owned());
    let open = || Acme::new(&settings.acme_directory, contact, settings.acme_ca.as_deref());
    (settings.uses_acme().then(open).transpose())
        .context("cannot trust acme_directory; check acme_ca, or install ca-certificates")
}

fn single_sign_on(settings: &Settings) -> Result<Option<SingleSignOnConfig>> {
    let (Some(issuer), Some(client_id)) = (&settings.oidc_issuer, &settings.oidc_client_id) else {
        return Ok(None);
    };
    let provider = hopwell_oidc::open(hopwell_oidc::Settings {
        issuer: issuer.clone(),
        client_id: client_id.clone(),
        client_secret: settings.oidc_client_secret.clone(),
        groups_claim: (!settings.oidc_groups.is_empty())
            .then(|| settings.oidc_groups_claim.clone()),
    })?;
    Ok(Some(SingleSignOnConfig {
        provider,
        email_domains: settings.oidc_email_domains.clone(),
        groups: settings.oidc_groups.clone(),
    }))
}

fn safety(settings: &Settings) -> SafetyConfig {
    let threat_services = settings.safe_browsing_key.iter().chain(&settings.web_risk_key);
    SafetyConfig {
        threat_feeds: settings.blocklist.clone(),
        threat_feed_refresh: settings.blocklist_refresh,
        allowlist: settings.allowlist.clone(),
        schemes: settings.destination_schemes.clone(),
        threat_services: threat_services.cloned().collect(),
        safe_browsing_quota: settings.safe_browsing_quota,
        scan_timeout: settings.google_timeout,
        hold_unscanned: settings.hold_unscanned,
        rescan_every: settings.rescan_every,
        rescan_rate: settings.rescan_rate,
        remote_rescan_rate: settings.google_rescan_rate,
        reports_to_warn: settings.reports_to_warn,
    }
}

fn backups(settings: &Settings) -> Result<Option<BackupConfig>> {
    let Some(location) = settings.backup_location() else { return Ok(None) };
    settings.must_allow_backups()?;
    Ok(Some(BackupConfig {
        place: location.absolute(),
        store: location.store(&settings.data_dir).context("bad backup_dir")?,
        every: settings.backup_every,
        keep: settings.backup_keep,
    }))
}

fn open_geoip(path: &Path) -> Result<Arc<dyn Places>> {
    hopwell_geoip::open(path)
        .with_context(|| format!("cannot use {} (the geoip setting)", path.display()))
}
