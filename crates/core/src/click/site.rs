//! Groups referring hosts by the site that people know, such as `t.co` and `x.com` under X.
//!
//! Clicks store only the host, so a change to this table also applies to past clicks.

/// A host covers its subdomains, and one that ends in `.*` covers every country's ending. An Android
/// app sends its package name as the host. The first match wins, so Gmail comes before Google.
const SITES: &[(&str, &str)] = &[
    ("Gmail", "mail.google.com com.google.android.gm"),
    ("Google Docs", "docs.google.com drive.google.com"),
    ("Google News", "news.google.com com.google.android.apps.magazines"),
    ("Gemini", "gemini.google.com"),
    ("YouTube", "youtube.com youtu.be com.google.android.youtube"),
    ("Google", "google.* com.google.android.googlequicksearchbox"),
    ("X", "x.com t.co twitter.com com.twitter.android"),
    ("Facebook", "facebook.com fb.com fb.me com.facebook.katana com.facebook.lite"),
    ("Messenger", "messenger.com com.facebook.orca"),
    ("Instagram", "instagram.com com.instagram.android"),
    ("Threads", "threads.net threads.com com.instagram.barcelona"),
    ("WhatsApp", "whatsapp.com wa.me l.wl.co com.whatsapp"),
    ("LinkedIn", "linkedin.com lnkd.in com.linkedin.android"),
    ("Reddit", "reddit.com redd.it com.reddit.frontpage"),
    ("TikTok", "tiktok.com com.zhiliaoapp.musically"),
    ("Pinterest", "pinterest.* pin.it com.pinterest"),
    ("Snapchat", "snapchat.com com.snapchat.android"),
    ("Bluesky", "bsky.app xyz.blueskyweb.app"),
    ("Telegram", "t.me telegram.org org.telegram.messenger"),
    ("Slack", "slack.com slack-redir.net com.slack"),
    ("Discord", "discord.com discordapp.com com.discord"),
    (
        "Microsoft Teams",
        "teams.microsoft.com teams.cloud.microsoft teams.live.com teams.cdn.office.net com.microsoft.teams",
    ),
    (
        "Outlook",
        "outlook.live.com outlook.office.com outlook.office365.com outlook.com com.microsoft.office.outlook",
    ),
    ("Yahoo Mail", "mail.yahoo.* com.yahoo.mobile.client.android.mail"),
    ("Proton Mail", "mail.proton.me ch.protonmail.android"),
    ("Yahoo", "yahoo.*"),
    ("Bing", "bing.com"),
    ("DuckDuckGo", "duckduckgo.com"),
    ("Ecosia", "ecosia.org"),
    ("Yandex", "yandex.* ya.ru"),
    ("Baidu", "baidu.com"),
    ("ChatGPT", "chatgpt.com chat.openai.com com.openai.chatgpt"),
    ("Claude", "claude.ai"),
    ("Perplexity", "perplexity.ai"),
    ("Hacker News", "news.ycombinator.com"),
    ("GitHub", "github.com"),
    ("Wikipedia", "wikipedia.org"),
    ("Medium", "medium.com"),
    ("Substack", "substack.com"),
    ("Twitch", "twitch.tv"),
];

/// Returns the name of a host's site. A host that is not well known is a site of its own.
pub fn of(host: &str) -> &str {
    let site = SITES.iter().find(|(_, hosts)| hosts.split(' ').any(|known| covers(known, host)));
    site.map_or(host, |(name, _)| name)
}

/// Whether this is the name of a site that has several hosts, in any letter case.
pub fn is_well_known(name: &str) -> bool {
    SITES.iter().any(|(known, _)| known.eq_ignore_ascii_case(name))
}

fn covers(known: &str, host: &str) -> bool {
    let Some(known) = known.strip_suffix(".*") else {
        return host.strip_suffix(known).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    };
    let Some((name, ending)) = host.rsplit_once('.') else { return false };
    let is_country = ending.len() == 2;
    let shorter = name.strip_suffix(".co").or(name.strip_suffix(".com")).filter(|_| is_country);
    (is_country || ending == "com") && covers(known, shorter.unwrap_or(name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn hosts_are_grouped_and_look_alikes_are_not() {
        for (host, site) in [
            ("t.co", "X"),
            ("x.com", "X"),
            ("l.instagram.com", "Instagram"),
            ("lm.facebook.com", "Facebook"),
            ("com.google.android.gm", "Gmail"),
            ("mail.google.com", "Gmail"),
            ("google.de", "Google"),
            ("google.co.uk", "Google"),
            ("images.google.com.br", "Google"),
            ("mail.yahoo.co.jp", "Yahoo Mail"),
        ] {
            assert_eq!(super::of(host), site);
        }
        for host in [
            "netflix.com",
            "reddit.co",
            "google.example.com",
            "notgoogle.de",
            "google.xyz",
            "direct",
        ] {
            assert_eq!(super::of(host), host);
        }
    }
}
