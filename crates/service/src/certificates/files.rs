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
    files: Arc<dyn CertificateFiles>,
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
        context: &Context,
        files: Arc<dyn CertificateFiles>,
    ) -> Result<Arc<Self>, InvalidValue> {
        let current =
            Current { certificate: files.read().map_err(InvalidValue)?.into(), fault: None };
        let watched = Arc::new(Self { files, current: Mutex::new(current) });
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
        let (outcome, mut current) = (self.files.read(), self.current());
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
        let expires_at = self.certificate.covers(host).then_some(self.certificate.valid_until);
        let problem = |advice, detail| Some(Problem { advice, detail });
        let problem = match (self.fault, expires_at) {
            (Some(fault), _) => {
                problem("The files have a fault, so the previous certificate is in use.", fault)
            }
            (_, None) => problem(
                "The certificate in tls_cert does not cover this name.",
                format!("It is for {}.", self.certificate.names.join(", ")),
            ),
            (_, Some(end)) if end < now => {
                problem("Put a renewed certificate into tls_cert.", String::new())
            }
            _ => None,
        };
        (expires_at, problem)
    }
}
