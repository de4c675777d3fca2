//! The keywords that are looked for in user agents.
//!
//! Each list is comma-separated and case-insensitive. A keyword also matches inside a longer word,
//! unless `<` forbids a letter before it or `>` forbids one after it. `~` stands for a space where
//! a real one would be taken for the list's separator.

mod bots;
mod names;
mod platforms;

pub(crate) use bots::BOTS;
pub(crate) use names::{APPS, BROWSERS, SYSTEMS};

/// Display names, each with its keywords. The first row that matches wins.
pub(crate) type Names = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy)]
pub(crate) enum Signal {
    /// A keyword that only bots use.
    Bot,
    /// A task that bots do, such as "scan". An app's name may contain it too.
    BotTask,
    /// A bot that draws link previews.
    LinkPreview,
    /// A top-level domain. Bots often include their operator's site.
    Domain,
    /// A harmless word that contains a bot keyword, such as the phone maker Cubot.
    FalsePositive,
    /// The word "compatible", which crawlers copied from Internet Explorer. No modern browser sends
    /// it.
    Compatible,
    /// A browser that is old enough to send "compatible".
    LegacyBrowser,
    /// A program that people use, and that names no platform.
    Standalone,
    Engine,
    WebKit,
    Safari,
    Chrome,
    WebView,
    Apple,
    Android,
    Mobile,
    Phone,
    Tablet,
    /// A television, console, headset, watch or car.
    Appliance,
    Computer,
    /// A computer that runs a system made for phones.
    Laptop,
}

pub(crate) const SIGNALS: &[(Signal, &str)] = &[
    (Signal::Bot, bots::ROBOTS),
    (Signal::Bot, bots::CONTACTS),
    (Signal::Bot, bots::AUTOMATION),
    (Signal::Bot, bots::LIBRARIES),
    (Signal::BotTask, bots::TASKS),
    (Signal::BotTask, bots::SIGNATURES),
    (Signal::LinkPreview, bots::LINK_PREVIEWS),
    (Signal::Domain, bots::DOMAINS),
    (Signal::FalsePositive, bots::FALSE_POSITIVES),
    (Signal::Compatible, "compatible"),
    (Signal::LegacyBrowser, platforms::LEGACY_BROWSERS),
    (Signal::Standalone, platforms::STANDALONE),
    (
        Signal::Engine,
        "gecko/, <safari, <chrome/, trident/, presto/, goanna/, <khtml/, browser, navigator",
    ),
    (Signal::WebKit, "(khtml"),
    (Signal::Safari, "safari"),
    (Signal::Chrome, "chrome/, crios/, crmo/, chromium/"),
    (Signal::WebView, "; wv), webview"),
    (Signal::Apple, "iphone, <ipad, <ipod>, macintosh"),
    (Signal::Android, "android, <adr>, harmonyos, openharmony"),
    (Signal::Mobile, "mobile, <mobi>, (phone;"),
    (Signal::Phone, platforms::PHONES),
    (Signal::Tablet, platforms::TABLETS),
    (Signal::Appliance, platforms::APPLIANCES),
    (Signal::Computer, platforms::COMPUTERS),
    (Signal::Laptop, "chromebook, (pc;"),
];
