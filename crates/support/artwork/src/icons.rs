use icondata_bs as bootstrap;

use crate::GREY;

/// The name of the icon for whatever has none of its own.
pub const ANY_ICON: &str = "any";

/// Returns the icon of a site, a browser, a system, a device or a source, as an SVG file.
pub fn icon(name: &str) -> Option<String> {
    let icon = match name {
        "X" => bootstrap::BsTwitterX,
        "Facebook" => bootstrap::BsFacebook,
        "Messenger" => bootstrap::BsMessenger,
        "Instagram" => bootstrap::BsInstagram,
        "Threads" => bootstrap::BsThreads,
        "WhatsApp" => bootstrap::BsWhatsapp,
        "LinkedIn" => bootstrap::BsLinkedin,
        "Google" | "Google app" => bootstrap::BsGoogle,
        "Gmail" | "Outlook" | "Yahoo Mail" | "Proton Mail" | "Thunderbird" => bootstrap::BsEnvelope,
        "YouTube" => bootstrap::BsYoutube,
        "Reddit" => bootstrap::BsReddit,
        "TikTok" => bootstrap::BsTiktok,
        "Pinterest" => bootstrap::BsPinterest,
        "Snapchat" => bootstrap::BsSnapchat,
        "Telegram" => bootstrap::BsTelegram,
        "Slack" => bootstrap::BsSlack,
        "Discord" => bootstrap::BsDiscord,
        "Microsoft Teams" => bootstrap::BsMicrosoftTeams,
        "Microsoft Office" => bootstrap::BsMicrosoft,
        "Bluesky" => bootstrap::BsBluesky,
        "GitHub" => bootstrap::BsGithub,
        "Bing" | "Bing app" => bootstrap::BsBing,
        "DuckDuckGo" | "Yahoo" | "Yandex" | "Baidu" | "Ecosia" => bootstrap::BsSearch,
        "ChatGPT" => bootstrap::BsOpenai,
        "Claude" => bootstrap::BsClaude,
        "Perplexity" => bootstrap::BsPerplexity,
        "Wikipedia" => bootstrap::BsWikipedia,
        "Medium" => bootstrap::BsMedium,
        "Substack" => bootstrap::BsSubstack,
        "Twitch" => bootstrap::BsTwitch,
        "WeChat" => bootstrap::BsWechat,
        "LINE" => bootstrap::BsLine,
        "Chrome" | "ChromeOS" => bootstrap::BsBrowserChrome,
        "Edge" => bootstrap::BsBrowserEdge,
        "Firefox" => bootstrap::BsBrowserFirefox,
        "Safari" => bootstrap::BsBrowserSafari,
        "Android" => bootstrap::BsAndroid2,
        "iOS" | "macOS" => bootstrap::BsApple,
        "Windows" | "Windows Phone" => bootstrap::BsWindows,
        "Linux" => bootstrap::BsTux,
        "desktop" => bootstrap::BsLaptop,
        "mobile" => bootstrap::BsPhone,
        "tablet" => bootstrap::BsTablet,
        "other" => bootstrap::BsTv,
        "qr" => bootstrap::BsQrCode,
        "link" | "direct" => bootstrap::BsLink45deg,
        ANY_ICON => bootstrap::BsGlobe2,
        _ => return None,
    };
    Some(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 16 16\" fill=\"{GREY}\">{}</svg>",
        icon.data
    ))
}
