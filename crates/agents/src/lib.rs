//! Tells people from machines by what they call themselves, and names browser, system and device.
//!
//! This crate is internal: its interface may change in any release.

mod clues;
mod lexicon;
mod words;

use clues::Clues;
use hopwell_core::{Agent, Device};
use words::Mark;

/// Takes time in proportion to the text's length.
pub fn classify(user_agent: &str) -> Agent {
    let clues = Clues::in_text(user_agent);
    let is_bare_word = !user_agent.contains(['/', '(']);
    if is_bare_word || gives_itself_away(&clues) || !has_a_browsers_shape(&clues) {
        let browser = clues.bot().unwrap_or(Agent::UNKNOWN);
        return Agent { is_bot: true, device: Device::Other, browser, os: Agent::UNKNOWN };
    }
    let os = clues.system().unwrap_or(Agent::UNKNOWN);
    Agent { is_bot: false, device: device(&clues), browser: browser(&clues), os }
}

/// Whether a browser is what fetches. Office fetches a link itself before it opens one in a browser.
pub fn shows_the_page(agent: &Agent) -> bool {
    !agent.is_bot && agent.browser != "Microsoft Office"
}

fn gives_itself_away(clues: &Clues) -> bool {
    // Apps are named for every trade, and some after their sites.
    let is_in_app = clues.app().is_some() || is_web_view(clues);
    let is_of_old_habits = clues.any(&[Mark::Veteran, Mark::Appliance]);
    clues.bot().is_some()
        || clues.has(Mark::Machine)
        || (clues.any(&[Mark::Trade, Mark::Domain]) && !is_in_app && !clues.has(Mark::Appliance))
        || (clues.has(Mark::Compatible) && !is_of_old_habits)
}

/// On a device that no server is, any program has a person before it. Elsewhere it takes two of
/// a browser's name, its engine and its platform.
fn has_a_browsers_shape(clues: &Clues) -> bool {
    let name = clues.app().or(clues.browser()).is_some();
    let engine = clues.any(&[Mark::Engine, Mark::WebKit]);
    let platform = clues.system().is_some() || clues.has(Mark::Computer);
    clues.any(&[Mark::Phone, Mark::Android, Mark::Tablet, Mark::Appliance, Mark::Standalone])
        || [name, engine, platform].into_iter().filter(|&is_given| is_given).count() >= 2
        || is_web_view(clues)
}

/// Android's says so. Apple's is Safari's string without Safari.
fn is_web_view(clues: &Clues) -> bool {
    clues.has(Mark::WebView)
        || (clues.has(Mark::Apple) && clues.has(Mark::WebKit) && !clues.has(Mark::Safari))
}

fn browser(clues: &Clues) -> &'static str {
    let named = clues.app().or(clues.browser());
    named.unwrap_or(match () {
        () if is_web_view(clues) => "In-app browser",
        () if clues.has(Mark::Chrome) => "Chrome",
        () if clues.has(Mark::Safari) && clues.has(Mark::Android) => "Android Browser",
        () if clues.has(Mark::Safari) && clues.has(Mark::Apple) => "Safari",
        () => Agent::UNKNOWN,
    })
}

fn device(clues: &Clues) -> Device {
    if clues.has(Mark::Appliance) {
        Device::Other
    } else if clues.has(Mark::Laptop) {
        Device::Desktop
    } else if clues.has(Mark::Tablet) {
        Device::Tablet
    } else if clues.any(&[Mark::Phone, Mark::Mobile]) {
        Device::Mobile
    } else if clues.has(Mark::Android) {
        // A browser on an Android tablet leaves out `Mobile`. Other programs never say it.
        if clues.has(Mark::Safari) { Device::Tablet } else { Device::Mobile }
    } else if clues.system() == Some("iOS") {
        // An iPad poses as a Mac, but some of its browsers keep their own names.
        Device::Tablet
    } else if clues.has(Mark::Computer) {
        Device::Desktop
    } else {
        Device::Other
    }
}

#[cfg(test)]
mod tests;
