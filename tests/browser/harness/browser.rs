use std::{cell::RefCell, ops::Deref};

use fantoccini::{
    Client, Locator,
    actions::{InputSource, KeyAction, KeyActions},
    elements::Element,
    key::Key,
};

use super::{
    ADMIN_EMAIL, PASSWORD, Server, Value,
    driver::{Driver, Extension},
    eventually, json,
};

/// Defines `whenIdle`, which waits up to five seconds for a page's requests and short timers.
const WHEN_IDLE: &str = "{
    const { fetch, setTimeout } = window;
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    let pending = 0;
    const track = (work) => {
        pending++;
        work.catch(() => {}).then(() => pause(20)).then(() => pending--);
    };
    window.setTimeout = (work, ms, ...rest) => {
        if (ms <= 500) track(pause(ms));
        return setTimeout(work, ms, ...rest);
    };
    window.fetch = (...request) => {
        const answer = fetch(...request);
        track(answer.then((response) => response.clone().arrayBuffer()));
        return answer;
    };
    window.whenIdle = async () => {
        for (let turn = 0; pending && turn < 250; turn++) await pause(20);
    };
}";

/// A Chromium with a new profile. Elements are named by CSS selectors, and are waited for. It
/// dereferences to fantoccini's client.
pub struct Browser {
    client: Client,
    console_errors: RefCell<Vec<String>>,
}

impl Browser {
    /// Runs a test, which also fails if the console gets an error that it did not expect. A breach
    /// of the content security policy is such an error.
    pub async fn run(test: impl AsyncFnOnce(&Self)) {
        let driver = Driver::start();
        let browser = Self { client: driver.open_browser().await, console_errors: <_>::default() };
        browser.emulate_desktop().await;
        let source = json!({ "source": WHEN_IDLE });
        browser.devtools("Page.addScriptToEvaluateOnNewDocument", source).await;
        test(&browser).await;
        browser.read_console().await;
        let errors = browser.console_errors.take();
        assert!(errors.is_empty(), "the console has errors: {errors:#?}");
    }

    /// Follows a new server's set-up link, and ends up signed in as [`ADMIN_EMAIL`].
    pub async fn set_up(&self, server: &Server) {
        self.goto(&server.set_up_link()).await.unwrap();
        self.fill("#email", ADMIN_EMAIL).await;
        self.fill("#password", PASSWORD).await;
        self.enter("#password").await;
    }

    /// Opens a path under the dashboard's root, such as `keys`.
    pub async fn open(&self, server: &Server, path: &str) {
        self.goto(&format!("{}/-/{path}", server.base)).await.unwrap();
    }

    pub async fn element(&self, selector: &str) -> Element {
        match self.wait().for_element(Locator::Css(selector)).await {
            Ok(element) => element,
            Err(error) => panic!("no {selector} ({error}) in {}", self.source().await.unwrap()),
        }
    }

    pub async fn count(&self, selector: &str) -> usize {
        self.find_all(Locator::Css(selector)).await.unwrap().len()
    }

    pub async fn text(&self, selector: &str) -> String {
        self.element(selector).await.text().await.unwrap()
    }

    pub async fn value(&self, selector: &str) -> String {
        self.element(selector).await.prop("value").await.unwrap().unwrap()
    }

    pub async fn has_focus(&self, selector: &str) -> bool {
        self.active_element().await.unwrap().element_id()
            == self.element(selector).await.element_id()
    }

    pub async fn fill(&self, selector: &str, text: &str) {
        let field = self.element(selector).await;
        field.clear().await.unwrap_or_else(|error| panic!("cannot fill in {selector}: {error}"));
        field.send_keys(text).await.unwrap();
    }

    /// Sends keys to whatever has the focus, as a keyboard does.
    pub async fn press(&self, keys: &str) {
        let press = |actions: KeyActions, value| {
            actions.then(KeyAction::Down { value }).then(KeyAction::Up { value })
        };
        self.perform_actions(keys.chars().fold(KeyActions::new("keyboard".into()), press))
            .await
            .unwrap();
    }

    /// Presses Tab until the element has the focus.
    pub async fn tab_to(&self, selector: &str) {
        for _ in 0..80 {
            if self
                .execute(
                    "return document.activeElement.matches(arguments[0])",
                    vec![json!(selector)],
                )
                .await
                .unwrap()
                == true
            {
                return;
            }
            self.press(&Key::Tab).await;
        }
        panic!("Tab does not reach {selector}");
    }

    /// Waits until an element's text or value contains `text`.
    pub async fn shows(&self, selector: &str, text: &str) {
        let read =
            "const it = document.querySelector(arguments[0]); return it?.value ?? it?.textContent";
        let has_text = async || {
            self.execute(read, vec![json!(selector)])
                .await
                .unwrap()
                .as_str()
                .is_some_and(|it| it.contains(text))
        };
        eventually(&format!("{selector} shows {text}"), has_text).await;
    }

    /// Reads a report's first figure, without the change that stands beside it.
    pub async fn total_clicks(&self) -> Value {
        self.script("return document.querySelector('.totals dd').firstChild.data").await
    }

    /// Opens one of the link builder's panels.
    pub async fn open_chip(&self, name: &str) {
        self.click(&format!("[data-chip={name}]:not([open]) summary")).await;
    }

    /// Clicks something that stays on the page. A late answer can move it from under the pointer, so
    /// the page first gets a moment to finish its work.
    pub async fn click(&self, selector: &str) {
        self.script("return window.whenIdle?.()").await;
        let clicked = self.element(selector).await.click().await;
        clicked.unwrap_or_else(|error| panic!("cannot click {selector}: {error}"));
    }

    /// Clicks a link or a form's button, and waits for the next page.
    pub async fn follow(&self, selector: &str) {
        self.leave_by(self.click(selector)).await;
    }

    /// Like [`Self::follow`], for a button that asks for confirmation. Returns the question.
    pub async fn confirm(&self, selector: &str) -> String {
        let answer = async {
            self.click(selector).await;
            let question = self.get_alert_text().await.unwrap();
            self.accept_alert().await.unwrap();
            question
        };
        self.leave_by(answer).await
    }

    /// Presses Enter in a field, and waits for the next page.
    pub async fn enter(&self, selector: &str) {
        let field = self.element(selector).await;
        self.leave_by(field.send_keys(&Key::Enter)).await.unwrap();
    }

    /// Does something that loads another page, and waits until that page's script has run.
    pub async fn leave_by<T>(&self, action: impl Future<Output = T>) -> T {
        self.script("window.isLeft = true").await;
        let outcome = action.await;
        let has_loaded = "return !window.isLeft && document.readyState === 'complete'";
        let has_loaded = async || self.execute(has_loaded, vec![]).await.is_ok_and(|is| is == true);
        eventually("the next page has loaded", has_loaded).await;
        outcome
    }

    pub async fn clipboard(&self) -> String {
        let permission = json!({ "descriptor": { "name": "clipboard-read" }, "state": "granted" });
        self.issue_cmd(Extension("permissions", permission)).await.unwrap();
        self.script("return navigator.clipboard.readText()").await.as_str().unwrap().to_owned()
    }

    pub async fn script(&self, body: &str) -> Value {
        self.execute(body, vec![]).await.unwrap()
    }

    /// Sends a command of the DevTools protocol, such as `Emulation.setTimezoneOverride`.
    pub async fn devtools(&self, command: &str, parameters: Value) -> Value {
        let body = json!({ "cmd": command, "params": parameters });
        self.issue_cmd(Extension("goog/cdp/execute", body)).await.unwrap()
    }

    /// Expects the console error that Chromium logs for a page with this status.
    pub async fn was_refused(&self, status: u16) {
        let refusal = format!("the server responded with a status of {status}");
        let excuse = async || {
            self.read_console().await;
            let mut errors = self.console_errors.borrow_mut();
            let found = errors.iter().position(|error| error.contains(&refusal));
            found.map(|index| errors.remove(index)).is_some()
        };
        eventually(&refusal, excuse).await;
    }

    async fn read_console(&self) {
        let log = self.issue_cmd(Extension("se/log", json!({ "type": "browser" }))).await.unwrap();
        let messages = log.as_array().unwrap().iter().map(|entry| entry["message"].to_string());
        self.console_errors.borrow_mut().extend(messages);
    }
}

impl Deref for Browser {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
