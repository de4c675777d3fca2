//! The operator's own certificate, which is read again when its files change.

use std::{sync::Arc, time::Duration};

use hopwell_core::{InvalidValue, certificate::Certificate, ports::CertificateFiles};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{task::spawn_blocking, time::sleep};

use super::Problem;
use crate::Context;

/// Reading the files also notices a replaced symbolic link, as certbot and Kubernetes make them.
const READ_EVERY: Duration = Duration::from_secs(2);

pub(super) struct WatchedFiles {
    context: Arc<Context>,
    files: Arc<dyn CertificateFiles>,
    default_host: String,
    current: Mutex<Current>,
}

#[derive(Clone)]
pub(super) struct Current {
    /// The last one that could be used.
    pub certificate: Arc<Certificate>,
    /// Why the files cannot be used now.
    fault: Option<String>,
}

impl WatchedFiles {
    pub fn start(
        context: &Arc<Context>,
        files: Arc<dyn CertificateFiles>,
        default_host: &str,
    ) -> Result<Arc<Self>, InvalidValue> {
        let certificate = Arc::new(files.read().map_err(InvalidValue)?);
        if let Some(fault) = certificate.fault(default_host, context.now()) {
            tracing::warn!(fault, "browsers will refuse the certificate in tls_cert");
        }
        let current = Mutex::new(Current { certificate, fault: None });
        let watched = Arc::new(Self {
            context: context.clone(),
            files,
            default_host: default_host.into(),
            current,
        });
        let this = watched.clone();
        context.background.until_stopped(async move {
            loop {
                sleep(READ_EVERY).await;
                let this = this.clone();
                let _ = spawn_blocking(move || this.reload()).await;
            }
        });
        Ok(watched)
    }

    pub fn current(&self) -> Current {
        self.current.lock().clone()
    }

    fn reload(&self) {
        let mut current = self.current();
        let fault_of = |it: &Certificate| it.fault(&self.default_host, self.context.now());
        let outcome = self.files.read().and_then(|new| match fault_of(&new) {
            Some(fault) if fault_of(&current.certificate).is_none() => {
                Err(format!("browsers would refuse the new certificate, because {fault}"))
            }
            _ => Ok(new),
        });
        match outcome {
            Ok(certificate) if certificate == *current.certificate => current.fault = None,
            Ok(certificate) => {
                tracing::info!(expires_at = %certificate.valid_until, "loaded a new certificate");
                current = Current { certificate: certificate.into(), fault: None };
            }
            Err(fault) => {
                if current.fault.as_ref() != Some(&fault) {
                    tracing::warn!(fault, "the previous certificate stays in use");
                }
                current.fault = Some(fault);
            }
        }
        *self.current.lock() = current;
    }
}

impl Current {
    /// Returns the expiry if the certificate is for this host, and what is wrong.
    pub fn status_for(self, host: &str, now: Timestamp) -> (Option<Timestamp>, Option<Problem>) {
        let Certificate { valid_from, valid_until, .. } = *self.certificate;
        let expires_at =
            (self.certificate.covers(host) && valid_from <= now).then_some(valid_until);
        let of_files =
            ("The files have a fault, so the previous certificate is in use.", self.fault);
        let in_use =
            ("Browsers refuse the certificate in tls_cert.", self.certificate.fault(host, now));
        let mut problems = [of_files, in_use].into_iter();
        (
            expires_at,
            problems.find_map(|(advice, detail)| Some(Problem { advice, detail: detail? })),
        )
    }
}
