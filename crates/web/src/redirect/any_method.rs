//! A request with another method than `GET` or `HEAD`, which a 307 or a 308 passes on with its body.

use hopwell_core::{Domain, fits_a_header};
use hopwell_service::{
    Service,
    resolve::{Redirect, Resolution, Reuse},
    visits::Intent,
};

use super::{PageRef, RedirectRequest, campaign, ended, refusal};
use crate::{page, server::header_lines::HeaderLines};

/// Whether the link sends the request on as it is, with no page in between.
pub(super) fn is_passed_on(resolution: &Resolution) -> bool {
    match resolution {
        Resolution::Redirect(redirect) => {
            redirect.status.keeps_method() && fits_a_header(&redirect.location)
        }
        Resolution::Controlled(link) => {
            link.redirect.status.keeps_method()
                && !link.campaign.is_gated()
                && link.warning.is_none()
        }
        _ => false,
    }
}

pub(super) async fn pass_on(
    service: &Service,
    request: &RedirectRequest<'_, impl HeaderLines>,
    resolution: Resolution,
    domain: &Domain,
) -> Result<Redirect, PageRef> {
    let (wrong_method, is_passed_on) =
        (PageRef::Fixed(&page::WRONG_METHOD), is_passed_on(&resolution));
    let redirect = match resolution {
        Resolution::Redirect(redirect) if is_passed_on => {
            request.record(service, &redirect, None);
            redirect
        }
        Resolution::Controlled(link) if is_passed_on => {
            campaign::follow(service, &link, request, &Intent::Follow, false).await?
        }
        Resolution::Redirect(_) | Resolution::Controlled(_) | Resolution::Preview(_) => {
            return Err(wrong_method);
        }
        Resolution::UsedUp(link) => return Err(ended::follow(service, &link.used_up(), request)),
        Resolution::Ended(link) => return Err(ended::follow(service, &link, request)),
        other => return Err(refusal(service, other, domain)),
    };
    Ok(Redirect { reuse: Reuse::Never, ..redirect })
}
