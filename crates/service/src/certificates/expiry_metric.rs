//! A gauge for each domain, which is read at each scrape so that a removed domain leaves none behind.

use std::{
    fmt,
    sync::{Arc, Weak},
};

use prometheus_client::{
    collector::Collector, encoding::DescriptorEncoder, metrics::MetricType, registry::Registry,
};

use super::{Certificates, host_of};

#[derive(Debug)]
struct Expiry(Weak<Certificates>);

pub(super) fn register(certificates: &Arc<Certificates>, registry: &mut Registry) {
    registry.register_collector(Box::new(Expiry(Arc::downgrade(certificates))));
}

impl Collector for Expiry {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let Some(certificates) = self.0.upgrade() else { return Ok(()) };
        let name = "certificate_expiry_timestamp_seconds";
        let help = "When a domain's certificate expires, or 0 if it has none";
        let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
        for settings in certificates.domains.all().iter().filter(|it| !it.is_retired) {
            let expires_at = certificates.status(&settings.domain).expires_at.unwrap_or_default();
            let labels = [("host", host_of(&certificates.domains, &settings.domain))];
            family.encode_family(&labels)?.encode_gauge(&expires_at.as_second())?;
        }
        Ok(())
    }
}
