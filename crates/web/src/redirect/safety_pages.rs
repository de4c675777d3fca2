//! The pages for a link that is blocked, quarantined or suspicious. They never show an
//! administrator's note, nor the destination of a blocked or quarantined link.

use askama::Template;
use axum::http::StatusCode;
use hopwell_core::{
    Disguise, LinkKey, PublicUrl, Restriction, ShownHost,
    ports::{Advisor, Threat},
};

use crate::page::Page;

#[derive(Template)]
#[template(path = "withheld.html")]
struct Withheld<'a> {
    title: &'a str,
    message: &'a str,
    advisory: Option<(Threat, Advisor)>,
}

#[derive(Template)]
#[template(path = "warning.html")]
struct Warning<'a> {
    title: &'a str,
    message: &'a str,
    host: ShownHost,
    destination: &'a str,
    abuse_report_url: String,
}

/// Google's terms forbid stating a threat as certain, and naming Google on any other page.
pub(crate) fn withheld(restriction: &Restriction) -> Page {
    let suspicion = |harm| format!("It leads to a site that is suspected of {harm}.");
    let (title, message) = match restriction {
        Restriction::Google { threat, .. } => ("This link may be unsafe", suspicion(threat.harm())),
        Restriction::Feed { .. } | Restriction::Forwards { .. } | Restriction::Malware { .. } => {
            ("This link may be unsafe", suspicion("phishing or malware"))
        }
        Restriction::Review
        | Restriction::Unscanned { .. }
        | Restriction::Lapsed
        | Restriction::Imported { .. } => (
            "This link is waiting to be checked",
            "It is in quarantine until it has passed a safety check. Please try again later."
                .into(),
        ),
        _ => (
            "This link has been blocked",
            "It may be harmful, or it breaks the rules of this service.".into(),
        ),
    };
    let advisory = match *restriction {
        Restriction::Google { threat, advisor } => Some((threat, advisor)),
        _ => None,
    };
    let page = Withheld { title, message: &message, advisory };
    Page::render(StatusCode::UNAVAILABLE_FOR_LEGAL_REASONS, &page)
}

pub(crate) fn warning(
    key: &LinkKey,
    destination: &str,
    cause: &Restriction,
    public_url: &PublicUrl,
) -> Page {
    let page = Warning {
        title: "Take care with this link",
        message: warning_text(cause),
        host: ShownHost::of(destination),
        destination,
        abuse_report_url: abuse_report_url(key, public_url),
    };
    Page::render(StatusCode::OK, &page)
}

pub(crate) fn warning_text(cause: &Restriction) -> &'static str {
    match cause {
        Restriction::Disguised { how: Disguise::LookAlike } => {
            "The name of its site has letters that look like others, so it may be an imitation."
        }
        Restriction::Disguised { how: Disguise::UserInfo } => {
            "Its address starts with the name of one site, and leads to another."
        }
        _ => "People have reported it, and nobody has checked their reports yet.",
    }
}

pub(crate) fn abuse_report_url(key: &LinkKey, public_url: &PublicUrl) -> String {
    let query = serde_urlencoded::to_string([("short_url", public_url.short_url(key))]);
    let base = key.domain.host().map_or(public_url.prefix().into(), |_| public_url.to_string());
    format!("{base}/-/report?{}", query.unwrap_or_default())
}

fn learn_more(threat: &Threat) -> &'static str {
    match threat {
        Threat::Phishing => {
            "https://developers.google.com/search/docs/monitor-debug/security/social-engineering"
        }
        Threat::Malware | Threat::UnwantedSoftware => {
            "https://developers.google.com/search/docs/monitor-debug/security/malware"
        }
        Threat::HarmfulApp => {
            "https://developers.google.com/android/play-protect/potentially-harmful-applications"
        }
    }
}

pub(crate) fn credit(advisor: &Advisor) -> &'static str {
    match advisor {
        Advisor::SafeBrowsing => "https://developers.google.com/safe-browsing/v4/advisory",
        Advisor::WebRisk => "https://cloud.google.com/web-risk/docs/advisory",
    }
}
