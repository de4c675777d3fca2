//! Keywords that reveal a bot, even if the rest of its user agent is a browser's.

use super::Names;

pub(super) const ROBOTS: &str = "bot>, bots>, <robot, crawl, spider, scrape, scrapy, slurp, \
    harvest, indexer, archiver, fetcher, checker, validator, previewer, unfurl, synthetic, uptime, \
    screenshot, prerender, transcoder, imageproxy";

/// Contact details. `like gecko;` is where Google's crawlers, and their imitators, insert their
/// name into a browser's user agent.
pub(super) const CONTACTS: &str = "http:, https:, +http, mailto, contact:, (at), [at], like gecko;";

pub(super) const AUTOMATION: &str = "headless, phantomjs, slimerjs, casperjs, selenium, \
    webdriver, puppeteer, playwright, cypress, htmlunit, jsdom, happydom, wkhtmlto, <splash>, \
    devtools, lighthouse, pagespeed, page speed, <ptst>, <nikto, <nmap, sqlmap, nessus, openvas, zgrab, \
    masscan, <nutch, heritrix, httrack";

pub(super) const LIBRARIES: &str = "<curl>, libcurl, <wget, python, urllib, aiohttp, httpx, \
    httpclient, http-client, http_client, winhttp, <axios/, node-fetch, <node.js, <ruby/, <perl>, \
    <php>, guzzle, powershell, <postman, <insomnia/, restsharp, <jakarta, <apache>, indy library, \
    <aws-sdk, <ffmpeg, <lavf/";

pub(super) const TASKS: &str = "preview, monitor, scan, check, fetch, probe, audit, inspect, \
    analy, verif, validat, survey, research, measure, metric, diagnos, observ, benchmark, <test>, \
    tester, testing, agent>, proxy, render, capture, snapshot, thumb, favicon, \
    extract, pars, classif, collect, discover, finder, detect, archiv, indexing, sitemap, <seo, seo>, \
    <rss, rss>, feed, <link>, links>, <url, <site, optimizer, grader, security, vulnerab, insight, <status, ping>, \
    webhook, <hook, <cron, <cache, warmer, downloader, <api>, service/, service), <server, <http>, <www., \
    advisor, prospect, google-, -google, google_, <google page, <google web, <google search";

/// Punctuation that shows where a bot has inserted its name into a browser's user agent.
pub(super) const SIGNATURES: &str = "gecko,~, (khtml,~like gecko~, (x11; linux x86_64;~, \
    ,~mozilla/, |mozilla/, (unknown;, (unknown version)";

pub(super) const DOMAINS: &str = ".com>, .net>, .org>, .io>, .ai>, .co>, .info>, .dev>, .edu>, \
    .gov>, .biz>, .xyz>, .tech>, .cloud>, .me>, .ly>, .eu>, .uk>, .de>, .fr>, .nl>, .it>, .es>, \
    .pl>, .cz>, .se>, .ru>, .jp>, .cn>, .br>, .au>, .ca>, .in>";

pub(super) const FALSE_POSITIVES: &str = "cubot, <abbot, talbot, user-agent, user agent, \
    useragent, camscanner, securitypay, securityinstalled, shopping, <elinks, <links (, up.link, \
    gecko,~safari, (x11; linux x86_64; rv:, (x11; linux x86_64; en, -security, \
    speedmode; proxy";

/// The fetchers of chat apps and social networks. Signal sends WhatsApp's name, and iMessage both
/// Facebook's and Twitter's.
pub(super) const LINK_PREVIEWS: &str = "slackbot-linkexpanding, telegrambot, facebookexternalhit, \
    facebot, twitterbot, linkedinbot, whatsapp/, discordbot, skypeuripreview, microsoftpreview, \
    mastodon/, pleroma, akkoma, misskey/, summalybot, cardyb, pinterestbot, pinterest/0., \
    googlemessages, google-pagerenderer, redditbot, vkshare, snap url preview, kakaotalk-scrap, \
    line-poker, mattermost-bot, synapse (bot, zulipurlpreview, iframely, embedly";

/// The bots that visit short links most, and services that send nothing but their name.
pub(crate) const BOTS: Names = &[
    ("Slack", "slackbot, slack-img"),
    ("Telegram", "telegrambot"),
    ("iMessage", "facebot twitterbot"),
    ("Facebook", "facebookexternalhit, facebookcatalog, facebot, meta-external"),
    ("X", "twitterbot"),
    ("LinkedIn", "linkedinbot"),
    ("WhatsApp", "whatsapp/"),
    ("Discord", "discordbot"),
    ("Microsoft Teams", "skypeuripreview, microsoftpreview"),
    ("Mastodon", "mastodon/"),
    ("Bluesky", "cardyb"),
    ("Pinterest", "pinterestbot"),
    ("Google", "googlebot, googleother, googleimageproxy, googlemessages, googleweblight"),
    ("Bing", "bingbot, bingpreview"),
    ("Apple", "applebot"),
    ("OpenAI", "gptbot, chatgpt-user, oai-searchbot"),
    ("Anthropic", "claudebot, claude-user, claude-web"),
    (
        "Mail scanner",
        "barracuda, proofpoint, mimecast, safelinks, ironport, forcepoint, messagelabs, \
         existence discovery, protocol discovery",
    ),
    (
        "Monitor",
        "pingdom, gtmetrix, catchpoint, datadog, newrelic, dynatrace, site24x7, statuscake, \
         gomezagent, dmbrowser, dejaclick, dareboost, thousandeyes, zabbix, nagios, cloudflare",
    ),
];
