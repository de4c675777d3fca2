//! A visit to a link that has expired or is used up.

use hopwell_core::fits_a_header;
use hopwell_service::{Service, resolve::Ended, visits::Intent};

use super::{PageRef, RedirectRequest, safety_pages};
use crate::{page, server::header_lines::HeaderLines};

/// Leads to the link's fallback, or else to its domain's page for ended links, or else answers 410.
#[cold]
pub(super) fn follow(
    service: &Service,
    ended: &Ended,
    request: &RedirectRequest<'_, impl HeaderLines>,
) -> PageRef {
    if let Some(link) = &ended.link
        && !matches!(request.intent, Some(Intent::Prefetch))
    {
        service.late_visits.record(link.id, &String::from_utf8_lossy(request.header("user-agent")));
    }
    if let Ended { link: Some(link), fallback: Some(to), warning: Some(warning) } = ended {
        return safety_pages::warning(&link.key, to.as_str(), warning, service.public_url()).into();
    }
    match ended.fallback.as_ref().or(request.domain(service).gone.as_ref()) {
        Some(to) if fits_a_header(to.as_str()) => page::elsewhere(to.as_str()).into(),
        _ => PageRef::Fixed(&page::GONE),
    }
}
