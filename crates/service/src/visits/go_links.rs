//! Checks the address that a visitor's extra path has led to, which nobody has checked before.

use std::{sync::Arc, time::Duration};

use hopwell_core::{
    Destination, PathTemplate,
    ports::{StoreError, StoreResult},
};
use tokio::time::timeout;

use super::Admission;
use crate::{Wiring, domains::DomainTable, resolve::Controlled, safety::Blocklists};

pub(super) struct GoLinks {
    domains: Arc<DomainTable>,
    blocklists: Arc<Blocklists>,
    store_timeout: Duration,
}

impl GoLinks {
    pub fn new(wiring: &Wiring, blocklists: &Arc<Blocklists>) -> Self {
        let (domains, store_timeout) = (wiring.domains.clone(), wiring.config.store_timeout);
        Self { domains, blocklists: blocklists.clone(), store_timeout }
    }

    pub async fn refusal(
        &self,
        link: &Controlled,
        location: &str,
    ) -> StoreResult<Option<Admission>> {
        let address = Destination::from_stored(location.to_owned());
        if location.len() > Destination::MAX_BYTES || self.domains.link_at(&address).is_some() {
            return Ok(Some(Admission::NoSuchPath));
        }
        let loaded = timeout(self.store_timeout, self.blocklists.loaded()).await;
        loaded.map_err(StoreError::unavailable)??;
        let mut findings = self.blocklists.findings_for([&address]);
        if !findings.is_empty() {
            // The link answers, so an administrator has overruled what covers the link itself.
            let own = Destination::from_stored(link.redirect.location.to_string());
            let template = link.extra.path_template.as_ref().map(PathTemplate::as_destination);
            let overruled = link.campaign.destinations().chain([&own]).chain(template);
            let overruled = self.blocklists.findings_for(overruled);
            findings.retain(|finding| !overruled.contains(finding));
        }
        Ok(findings.into_iter().next().map(Admission::Withheld))
    }
}
