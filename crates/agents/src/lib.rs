//! Classifies a `User-Agent` header: detects bots, and names the browser, system and device.
//!
//! This crate is internal: its interface may change in any release.

mod keywords;
mod matcher;
mod matches;

use hopwell_core::{Agent, Device};
use keywords::Signal;
use matches::Matches;

/// Classifies a user agent, in time linear in its length.
pub fn classify(user_agent: &str) -> Agent {
    let matches = Matches::in_text(user_agent);
    let is_bare_word = !user_agent.contains(['/', '(']);
    if is_bare_word || has_bot_signals(&matches) || !looks_like_browser(&matches) {
        let browser = matches.bot().unwrap_or(Agent::UNKNOWN);
        return Agent { is_bot: true, device: Device::Other, browser, os: Agent::UNKNOWN };
    }
    let os = matches.system().unwrap_or(Agent::UNKNOWN);
    Agent { is_bot: false, device: device(&matches), browser: browser(&matches), os }
}

/// Whether the client is a chat app or a social network that fetches a link to draw its preview.
/// A search engine's crawler never is.
pub fn is_link_preview(user_agent: &str) -> bool {
    Matches::in_text(user_agent).has(Signal::LinkPreview) && classify(user_agent).is_bot
}

/// Whether the client will display the page. Microsoft Office does not: it fetches a link itself
/// before it opens the link in a browser.
pub fn shows_the_page(agent: &Agent) -> bool {
    !agent.is_bot && agent.browser != "Microsoft Office"
}

fn has_bot_signals(matches: &Matches) -> bool {
    // An app's name may contain a word such as "scan", or the app's domain.
    let is_in_app = matches.app().is_some() || is_web_view(matches);
    let is_legacy = matches.any(&[Signal::LegacyBrowser, Signal::Appliance]);
    matches.bot().is_some()
        || matches.has(Signal::Bot)
        || (matches.any(&[Signal::BotTask, Signal::Domain])
            && !is_in_app
            && !matches.has(Signal::Appliance))
        || (matches.has(Signal::Compatible) && !is_legacy)
}

/// On a phone, tablet or appliance, any program counts as a person's. Elsewhere the user agent must
/// give two of three things: a browser's name, an engine and a platform.
fn looks_like_browser(matches: &Matches) -> bool {
    let name = matches.app().or(matches.browser()).is_some();
    let engine = matches.any(&[Signal::Engine, Signal::WebKit]);
    let platform = matches.system().is_some() || matches.has(Signal::Computer);
    matches.any(&[
        Signal::Phone,
        Signal::Android,
        Signal::Tablet,
        Signal::Appliance,
        Signal::Standalone,
    ]) || [name, engine, platform].into_iter().filter(|&is_given| is_given).count() >= 2
        || is_web_view(matches)
}

/// Android's web view names itself. Apple's sends Safari's user agent without the word "Safari".
fn is_web_view(matches: &Matches) -> bool {
    matches.has(Signal::WebView)
        || (matches.has(Signal::Apple)
            && matches.has(Signal::WebKit)
            && !matches.has(Signal::Safari))
}

fn browser(matches: &Matches) -> &'static str {
    let named = matches.app().or(matches.browser());
    named.unwrap_or(match () {
        () if is_web_view(matches) => "In-app browser",
        () if matches.has(Signal::Chrome) => "Chrome",
        () if matches.has(Signal::Safari) && matches.has(Signal::Android) => "Android Browser",
        () if matches.has(Signal::Safari) && matches.has(Signal::Apple) => "Safari",
        () => Agent::UNKNOWN,
    })
}

fn device(matches: &Matches) -> Device {
    if matches.has(Signal::Appliance) {
        Device::Other
    } else if matches.has(Signal::Laptop) {
        Device::Desktop
    } else if matches.has(Signal::Tablet) {
        Device::Tablet
    } else if matches.any(&[Signal::Phone, Signal::Mobile]) {
        Device::Mobile
    } else if matches.has(Signal::Android) {
        // A browser on an Android tablet omits `Mobile`. Other programs omit it on phones too.
        if matches.has(Signal::Safari) { Device::Tablet } else { Device::Mobile }
    } else if matches.system() == Some("iOS") {
        // An iPad claims to be a Mac, but a browser's name such as `CriOS` still reveals iOS.
        Device::Tablet
    } else if matches.has(Signal::Computer) {
        Device::Desktop
    } else {
        Device::Other
    }
}

#[cfg(test)]
mod tests;
