//! "Try it as": where an imagined visitor would be sent. Nothing is counted.

use hopwell_core::{Destination, Domain, LinkSettings, Status, campaign::Profile};

use crate::{PlaceSource, Service};

#[derive(Debug)]
pub struct Trial {
    /// Says in a sentence or two what decides the outcome.
    pub reason: String,
    /// Each address that the visitor may get, with its probability. Empty if they get none.
    pub destinations: Vec<(Destination, f64)>,
}

impl Service {
    /// The settings need not be saved.
    pub fn try_link(
        &self,
        domain: &Domain,
        settings: &LinkSettings,
        status: Status,
        mut visitor: Profile,
    ) -> Trial {
        let only = |reason: &str, to: Option<&Destination>| Trial {
            reason: reason.to_owned(),
            destinations: to.map(|to| (to.clone(), 1.0)).into_iter().collect(),
        };
        let (domain, campaign) = (self.domains.settings(domain), &settings.campaign);
        let fallback = settings.extra.fallback_url.as_ref().filter(|_| !settings.paused);
        let ignores_country =
            self.place_source() == PlaceSource::Nothing && visitor.country.take().is_some();
        let mut trial = match status {
            _ if domain.is_retired => return only("The link's domain is retired.", None),
            Status::Quarantined | Status::Blocked => {
                return only("The link is blocked or in quarantine.", None);
            }
            Status::InBin => return only("The link is in the bin.", None),
            Status::Expired | Status::UsedUp => {
                return match (fallback, &domain.gone) {
                    (Some(_), _) => {
                        only("The link has ended, so visitors get its fallback.", fallback)
                    }
                    (None, Some(page)) => only(
                        "The link has ended, so visitors get the domain's page for that.",
                        Some(page),
                    ),
                    (None, None) => only("The link has ended, and visitors are told so.", None),
                };
            }
            Status::Paused | Status::NeedsPassword => {
                return only(
                    "The link is paused, and answers as an unknown one does.",
                    domain.not_found.as_ref(),
                );
            }
            Status::Active | Status::Scheduled => match campaign.rules.first_match(&visitor) {
                Some((index, rule)) => {
                    only(&format!("Rule {} matches.", index + 1), Some(&rule.long_url))
                }
                None if campaign.split.as_slice().is_empty() => {
                    let has_rules = !campaign.rules.as_slice().is_empty();
                    let reason = if has_rules {
                        "No rule matches."
                    } else {
                        "Everybody goes to the same page."
                    };
                    only(reason, Some(&settings.destination))
                }
                None => {
                    let total = campaign.split.total_weight() as f64;
                    let variants =
                        campaign.split.as_slice().iter().filter(|variant| variant.weight > 0);
                    let destinations =
                        variants.map(|it| (it.long_url.clone(), f64::from(it.weight) / total));
                    Trial {
                        reason: "The A/B test decides.".into(),
                        destinations: destinations.collect(),
                    }
                }
            },
        };
        let has_countries = campaign.rules.as_slice().iter().any(|rule| !rule.country.is_empty());
        for (applies, remark) in [
            (ignores_country && has_countries, " This server does not know visitors' countries."),
            (
                settings.extra.fallback_for_broken().is_some() && self.watchdog.config().is_some(),
                " While that page is broken, the visitor gets the fallback.",
            ),
            (campaign.password.is_some(), " The visitor must enter the password first."),
            (
                status == Status::Scheduled,
                " Until its start, the link answers as an unknown one does.",
            ),
        ] {
            trial.reason.extend(applies.then_some(remark));
        }
        trial
    }
}
