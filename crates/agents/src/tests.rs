use super::*;

const WINDOWS: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)";
const MAC: &str = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)";
const LINUX: &str = "Mozilla/5.0 (X11; Linux x86_64)";
const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_3 like Mac OS X)";
const IPAD: &str = "Mozilla/5.0 (iPad; CPU OS 18_3 like Mac OS X)";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 10; K)";
const WEB_VIEW: &str = "Mozilla/5.0 (Linux; Android 15; Pixel 8 Build/AP4A.250105.002; wv)";
const BLINK: &str = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0";
const WEBKIT: &str = "AppleWebKit/605.1.15 (KHTML, like Gecko)";

#[track_caller]
fn check(parts: &[&str], expected: &str) {
    let user_agent = parts.join(" ");
    let Agent { is_bot, device, browser, os } = classify(&user_agent);
    let kind = if is_bot { "bot" } else { device.name() };
    assert_eq!(format!("{kind}, {browser}, {os}"), expected, "{user_agent}");
}

#[test]
fn browsers_are_named_with_their_systems_and_devices() {
    check(&[WINDOWS, BLINK, "Safari/537.36"], "desktop, Chrome, Windows");
    check(&[WINDOWS, BLINK, "Safari/537.36 Edg/141.0.0.0"], "desktop, Edge, Windows");
    check(&[LINUX, BLINK, "Safari/537.36 OPR/120.0.0.0"], "desktop, Opera, Linux");
    check(&[MAC, WEBKIT, "Version/18.3 Safari/605.1.15"], "desktop, Safari, macOS");
    check(&["Mozilla/5.0 (X11; CrOS x86_64 1.0)", BLINK, "Safari/1"], "desktop, Chrome, ChromeOS");
    check(&[IPHONE, WEBKIT, "Version/18.3 Mobile/15E148 Safari/604.1"], "mobile, Safari, iOS");
    check(&[IPHONE, WEBKIT, "CriOS/141.0 Mobile/15E148 Safari/604.1"], "mobile, Chrome, iOS");
    check(&[IPAD, WEBKIT, "FxiOS/140.0 Mobile/15E148 Safari/604.1"], "tablet, Firefox, iOS");
    check(&[MAC, WEBKIT, "CriOS/141 Version/18.3 Safari/605.1.15"], "tablet, Chrome, iOS");
    check(&[ANDROID, BLINK, "Mobile Safari/537.36"], "mobile, Chrome, Android");
    check(&[ANDROID, BLINK, "SamsungBrowser/28.0 Safari/1"], "tablet, Samsung Internet, Android");
    for (platform, expected) in [
        ("(X11; Linux x86_64;", "desktop, Firefox, Linux"),
        ("(Android 15; Mobile;", "mobile, Firefox, Android"),
        ("(Android 15; Tablet;", "tablet, Firefox, Android"),
    ] {
        check(&["Mozilla/5.0", platform, "rv:140.0) Gecko/140.0 Firefox/140.0"], expected);
    }
}

#[test]
fn old_and_unusual_browsers_are_people() {
    let explorer = "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; .NET4.0C; Tablet PC 2.0)";
    check(&[explorer], "desktop, Internet Explorer, Windows");
    check(&["Opera/9.80 (J2ME/MIDP; Opera Mini/8.0; U; en)"], "mobile, Opera Mini, unknown");
    check(&["Lynx/2.9.2 libwww-FM/2.14"], "other, Lynx, unknown");
    check(&["Mozilla/5.0 (SMART-TV; Linux; Tizen 8.0)", BLINK], "other, Chrome, Tizen");
    check(&[WINDOWS, BLINK, "Safari/537.36 Newcomer/1.0"], "desktop, Chrome, Windows");
}

#[test]
fn a_browser_in_an_app_is_named_for_the_app() {
    for (suffix, app) in [
        ("[FBAN/FBIOS;FBAV/500.0;FBMD/iPhone]", "Facebook"),
        ("Instagram 370.0.0 (iPhone16,1; iOS 18_3) [FBAV/1]", "Instagram"),
        ("musical_ly_39.0.0 JsSdk/2.0", "TikTok"),
        ("[LinkedInApp]/9.31", "LinkedIn"),
        ("MicroMessenger/8.0.56 NetType/WIFI", "WeChat"),
        ("BabyMonitor/2.1 example.com", "In-app browser"),
        ("", "In-app browser"),
    ] {
        check(&[IPHONE, WEBKIT, "Mobile/15E148", suffix], &format!("mobile, {app}, iOS"));
    }
    check(&[WEB_VIEW, BLINK, "Mobile Safari/537.36"], "mobile, In-app browser, Android");
}

#[test]
fn a_phone_may_be_called_anything() {
    for model in ["CUBOT_X70", "Robot 5 Build/TP1A", "Spider A8", "Scan Pro", "Shop.com P1"] {
        let platform = format!("Mozilla/5.0 (Linux; Android 13; {model})");
        check(&[&platform, BLINK, "Mobile Safari/537.36"], "mobile, Chrome, Android");
    }
    let facebook = "Mobile Safari/537.36 [FB_IAB/FB4A;FBMF/CUBOT;FBBD/Cubot]";
    check(&[WEB_VIEW, BLINK, facebook], "mobile, Facebook, Android");
    check(&[WEB_VIEW, BLINK, facebook, "ExampleBot/1"], "bot, unknown, unknown");
}

#[test]
fn what_is_not_shaped_like_a_browser_is_a_bot() {
    for text in ["", " ", "iphone", "Mozilla/5.0", "curl/8.14.1", "okhttp/5.0", "名前/1", WINDOWS]
    {
        check(&[text], "bot, unknown, unknown");
    }
    check(&["Newcomer/1.0 (Linux x86_64)"], "bot, unknown, unknown");
    check(&[WINDOWS, "AppleWebKit/537.36"], "bot, unknown, unknown");
}

#[test]
fn a_bot_that_imitates_a_browser_is_detected() {
    for sign in [
        "NewcomerBot/1.0",
        "HeadlessChrome/141.0",
        "PageMonitor/2",
        "(compatible; Newcomer/1.0)",
        "(+https://newcomer.example/about)",
        "team@example.org",
        "Python/3.14",
    ] {
        check(&[LINUX, BLINK, "Safari/537.36", sign], "bot, unknown, unknown");
        check(&[ANDROID, BLINK, "Mobile Safari/537.36", sign], "bot, unknown, unknown");
    }
    for comment in ["like Gecko; Newcomer)", "like Gecko, Newcomer)", "like Gecko Newcomer)"] {
        let engine = "AppleWebKit/537.36 (KHTML,";
        check(&[WINDOWS, engine, comment, "Chrome/141.0 Safari/537.36"], "bot, unknown, unknown");
    }
    check(&["Mozilla/5.0 (X11; Linux x86_64; Newcomer)", BLINK], "bot, unknown, unknown");
}

#[test]
fn previews_in_chats_are_named_bots() {
    check(&["Slackbot-LinkExpanding 1.0"], "bot, Slack, unknown");
    check(&["WhatsApp/2.25.1 A"], "bot, WhatsApp, unknown");
    check(&["TelegramBot (like TwitterBot)"], "bot, Telegram, unknown");
    check(&[WINDOWS, "SkypeUriPreview Preview/0.5"], "bot, Microsoft Teams, unknown");
    let messages = "facebookexternalhit/1.1 Facebot Twitterbot/1.0";
    check(&[MAC, WEBKIT, "Safari/601.2.4", messages], "bot, iMessage, unknown");
}

#[test]
fn every_mix_of_fragments_gets_an_answer() {
    let fragments = ["(", ")", "Android", "Build/", "é", ".com", ".", "cubot", "bot", "; ", "/"];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..5_000 {
        let text: String = (0..8).map(|_| random.choice(fragments).unwrap()).collect();
        let agent = classify(&text);
        assert!(!agent.is_bot || agent.device == Device::Other, "{text}");
    }
}
