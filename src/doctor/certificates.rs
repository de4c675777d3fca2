//! Checks the certificate files, the orders, and the certificate that a visit was shown.

use std::{io, ops::Range, time::Duration};

use hopwell_certificates::PemFiles;
use hopwell_core::{
    Domain,
    ports::{CertificateFiles, Directory},
    time::{self, Clock},
};
use hopwell_service::certificates::last_failure;
use jiff::Timestamp;

use super::Report;
use crate::{clock::SystemClock, settings::Settings};

pub(super) const SUBJECT: &str = "Certificate";
const WEEK: Duration = Duration::from_secs(7 * 86_400);

/// A running server keeps its last good certificate, so a visit does not show a fault in the files.
pub(super) fn check_files(settings: &Settings, report: &mut Report) -> io::Result<()> {
    let Settings { tls_cert: Some(chain), tls_key: Some(key), public_url: Some(url), .. } =
        settings
    else {
        return Ok(());
    };
    let read = PemFiles { chain: chain.clone(), key: key.clone() }.read();
    match read.map(|it| it.fault(url.host_of(&Domain::DEFAULT), SystemClock.now())) {
        Ok(None) => report.ok(SUBJECT, "tls_cert and tls_key belong together."),
        Ok(Some(fault)) => report.fail(SUBJECT, format!("Replace the one in tls_cert: {fault}.")),
        Err(fault) => report.fail(SUBJECT, format!("The server would not start again: {fault}.")),
    }
}

pub(super) async fn check_order(
    directory: &dyn Directory,
    host: &str,
    report: &mut Report,
) -> io::Result<()> {
    let Ok(Some(failure)) = last_failure(directory, host).await else { return Ok(()) };
    let (advice, detail) = (failure.cause.advice(), failure.detail);
    report.fail(SUBJECT, format!("The order for {host} failed. {advice} ({detail})"))
}

pub(super) fn check_expiry(
    host: &str,
    Range { start, end }: Range<Timestamp>,
    report: &mut Report,
) -> io::Result<()> {
    let margin = WEEK.min(start.duration_until(end).unsigned_abs() / 4);
    let found = format!("The certificate for {host} is valid until {end:.0}.");
    match end < time::after(SystemClock.now(), margin) {
        true => report.warn(SUBJECT, format!("{found} It should have been renewed.")),
        false => report.ok(SUBJECT, found),
    }
}
