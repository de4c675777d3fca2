//! Shortening, following, counting and editing, as a marketer does them.

use fantoccini::key::Key;

use crate::harness::*;

/// Reloads until the page's statistics count this many clicks by people.
async fn await_clicks(browser: &Browser, clicks: &str) {
    let is_counted = async || {
        browser.refresh().await.unwrap();
        browser.total_clicks().await == clicks
    };
    eventually("the clicks show", is_counted).await;
}

async fn attribute(browser: &Browser, selector: &str, name: &str) -> String {
    browser.element(selector).await.attr(name).await.unwrap().unwrap()
}

async fn a_days_work(server: &Server, browser: &Browser) {
    // The server's own pages, under another host name, serve as destinations.
    let elsewhere = server.base.replace("127.0.0.1", "localhost");
    let (first, second) =
        (format!("{elsewhere}/-/sign-in?first"), format!("{elsewhere}/-/sign-in?second"));
    browser.set_up(server).await;
    browser.follow(".sign-out button").await;
    browser.fill("#email", ADMIN_EMAIL).await;
    browser.fill("#password", PASSWORD).await;
    browser.enter("#password").await;
    browser.inspect("home-empty").await;

    assert!(browser.has_focus("#long_url").await);
    browser.fill("#long_url", &first).await;
    browser.enter("#long_url").await;
    browser.refresh().await.unwrap();
    assert_eq!(browser.count(".links li").await, 1);
    browser.inspect("home-made").await;
    browser.active_element().await.unwrap().send_keys(&Key::Enter).await.unwrap();
    browser.element(".made .copied").await;
    let links = server.get("links").await;
    assert_eq!(browser.clipboard().await, links.each("links", "short_url")[0]);
    let short_url = format!("{}/{}", server.base, links.each("links", "short_code")[0]);

    browser.follow(".links .name").await;
    browser.inspect("link-unclicked").await;
    let page = browser.current_url().await.unwrap();
    for url in [short_url.clone(), format!("{short_url}?qr")] {
        browser.goto(&url).await.unwrap();
        assert_eq!(browser.current_url().await.unwrap().as_str(), first);
    }
    browser.goto(page.as_str()).await.unwrap();
    await_clicks(browser, "2").await;
    assert_eq!(browser.script("return document.querySelector('.qr').naturalWidth").await, 512);

    browser.click("[data-tabs=Origins] [role=tab]:last-child").await;
    browser.follow(".breakdown a[href*='source=qr']").await;
    assert!(browser.text(".chip").await.contains("Source is QR code"));
    browser.click(".period summary").await;
    browser.inspect("link-filtered").await;
    browser.follow(".menu a[href*='range=7d']").await;
    assert_eq!(browser.total_clicks().await, "1");
    browser.follow(".chip").await;
    assert_eq!(browser.total_clicks().await, "2");

    browser.fill("#long_url", &second).await;
    browser.enter("#long_url").await;
    browser.goto(&short_url).await.unwrap();
    assert_eq!(browser.current_url().await.unwrap().as_str(), second);
    browser.goto(page.as_str()).await.unwrap();
    browser.follow(".history button").await;
    assert_eq!(browser.value("#long_url").await, first);

    browser.follow("[form=delete]").await;
    assert_eq!(browser.text(".notice p").await, "Moved 1 link to the bin.");
    browser.follow(".sign-out button").await;
    browser.goto(page.as_str()).await.unwrap();
    assert!(browser.current_url().await.unwrap().path().ends_with("/-/sign-in"));
}

#[tokio::test]
async fn a_link_is_made_followed_counted_and_edited() {
    let program = Program::new();
    let server = program.serve(&[]);
    Browser::run(async |browser| a_days_work(&server, browser).await).await;
}

#[tokio::test]
async fn it_all_works_under_a_path_prefix() {
    let program = Program::new();
    let server = program.serve(&["--public-url=http://sho.rt/go/to"]);
    Browser::run(async |browser| a_days_work(&server, browser).await).await;
}

#[tokio::test]
async fn strangers_text_stays_text() {
    let program = Program::new();
    let server = program.serve(&[]);
    Browser::run(async |browser| {
        let holds = async |selector, name| {
            let text = browser.element(selector).await.prop("textContent").await.unwrap().unwrap();
            assert!(text.contains(HOSTILE), "{selector} has {text}");
            assert_eq!(browser.count("img[src=x]").await, 0);
            browser.inspect(name).await;
        };
        browser.set_up(&server).await;
        browser.open_chip("title").await;
        for field in ["#title", "#long_url", "#tags", "#alias"] {
            browser.fill(field, HOSTILE).await;
        }
        browser.enter("#alias").await;
        browser.was_refused(400).await;
        for field in ["#title", "#long_url", "[name=tags]", "#alias"] {
            assert_eq!(browser.value(field).await, HOSTILE);
        }
        assert!(browser.has_focus("#long_url").await);
        browser.inspect("home-errors").await;
        browser.fill("#long_url", &format!("{URL}#{HOSTILE}{}", "w".repeat(300))).await;
        browser.fill("#alias", &format!("שלום/v1.2/{}", "W".repeat(110))).await;
        browser.enter("#alias").await;
        holds(".links .title", "home-hostile").await;

        let short_url = &server.get("links").await.each("links", "short_url")[0];
        let path = &short_url[server.base.len() + 1..];
        for referrer in
            [HOSTILE, &format!("https://{HOSTILE}/"), "https://\"'{{7*7}}&amp;.example/"]
        {
            let request = server.anonymous(Method::GET, path).header("user-agent", BROWSER);
            Answer::to(request.header("referer", referrer)).await.expect(302);
        }
        browser.follow(".links .badge").await;
        browser.fill("[name=q]", HOSTILE).await;
        browser.enter("[name=q]").await;
        assert_eq!(browser.value("[name=q]").await, HOSTILE);
        browser.follow(".links .name").await;
        await_clicks(browser, "3").await;
        browser.open_chip("title").await;
        browser.fill("#title", &format!("{HOSTILE} again")).await;
        browser.enter("#long_url").await;
        holds(".history", "link-hostile").await;

        browser.open(&server, "tags").await;
        holds(".tags h2", "tags-hostile").await;
        browser.follow(".tags .button").await;
        holds(".breakdown", "analytics-hostile").await;
        let filters = serde_urlencoded::to_string([("country", HOSTILE), ("referrer", HOSTILE)]);
        browser.open(&server, &format!("analytics?{}", filters.unwrap())).await;
        holds(".chip", "analytics-empty").await;
        browser.open(&server, "links/none").await;
        browser.was_refused(404).await;
        browser.inspect("error").await;
    })
    .await;
}

#[tokio::test]
async fn times_are_the_viewers_and_the_graph_answers_to_keys() {
    let program = Program::new();
    let server = program.serve(&["--trusted-proxies=127.0.0.1/32", "--country-header=x-country"]);
    server.create(json!({ "custom_alias": "menu", "expires_at": "2099-01-01T00:00:00Z" })).await;
    let request = server.anonymous(Method::GET, "menu").header("user-agent", BROWSER);
    Answer::to(request.header("x-country", "DE")).await.leads_to(URL);
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        let zone = json!({ "timezoneId": "Pacific/Chatham" });
        browser.devtools("Emulation.setTimezoneOverride", zone).await;
        browser.open(&server, "links/menu").await;
        browser.element("#expires_at[value='2099-01-01'] + [value='13:45']").await;
        await_clicks(browser, "1").await;
        assert_eq!(browser.text(".with-map li bdi").await, "Germany");

        let keys = [char::from(Key::Home), char::from(Key::Right)];
        browser.element(".chart").await.send_keys(&String::from_iter(keys)).await.unwrap();
        let day = browser.element(".values tbody tr:nth-child(2) th").await;
        let day = day.prop("textContent").await.unwrap().unwrap();
        assert_eq!(
            attribute(browser, ".chart", "aria-valuetext").await,
            format!("{day}: 0 clicks")
        );
        assert_eq!(browser.text(".tip").await, format!("0 clicks\n{day}"));
        // A click lands in the middle, between the 15th and the 16th of 30 days.
        browser.click(".chart").await;
        assert!(["14", "15"].contains(&&*attribute(browser, ".chart", "aria-valuenow").await));

        browser.click("#error_correction [value=H]").await;
        browser.element(".qr[src*='error_correction=H']").await;
    })
    .await;
}

#[tokio::test]
async fn many_links_are_paused_and_tagged_at_once() {
    let program = Program::new();
    let server = program.serve(&[]);
    server.create_many(3).await;
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.click("[data-ticks-all]").await;
        browser.click(".links li input").await;
        assert_eq!(browser.text("[data-ticked]").await, "2 selected");
        browser.inspect("home-selection").await;
        browser.follow("[value=pause]").await;
        assert_eq!(browser.text(".notice").await, "Paused 2 links.");

        browser.follow("[name=status] [value=paused]").await;
        browser.click("[data-ticks-all]").await;
        browser.fill(".actions input", HOSTILE).await;
        browser.enter(".actions input").await;
        assert_eq!(browser.count(".links li").await, 2);
        assert_eq!(browser.count(".links a.badge").await, 2);

        browser.click(".links .copy").await;
        browser.element(".copied").await;
        let paste = json!({ "type": "keyDown", "commands": ["paste"] });
        browser.devtools("Input.dispatchKeyEvent", paste).await;
        assert_eq!(browser.value("#long_url").await, browser.clipboard().await);
    })
    .await;
}
