//! Checks that apply to every page, and screenshots for a person to review.

use std::{env, fs, path::Path};

use hopwell_testkit::engines;

use super::{Browser, json};

const DESKTOP: (u64, u64) = (1_280, 800);
const PHONE: (u64, u64) = (375, 700);
const PAGE_SIZE: &str =
    "const page = document.documentElement; return [page.scrollWidth, page.scrollHeight]";
/// Lists what axe-core finds to be serious or critical.
const AXE: &str = "return axe.run({ resultTypes: ['violations'] }).then(({ violations }) =>
    violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)))";
const CONTROLS: [&str; 7] =
    ["button", "checkbox", "combobox", "link", "radio", "searchbox", "textbox"];

impl Browser {
    /// Checks that the page suits a screen reader, passes axe-core and fits both widths. If `SCREENSHOTS` names a
    /// directory, it saves the whole page there as `NAME-{desktop,phone}-{light,dark}.png`.
    pub async fn inspect(&self, name: &str) {
        self.check_structure(name).await;
        let axe = fs::read_to_string(engines::url("axe-core").trim_start_matches("file://"));
        self.devtools("Runtime.evaluate", json!({ "expression": axe.unwrap() })).await;
        for (device, (width, height)) in [("desktop", DESKTOP), ("phone", PHONE)] {
            self.emulate(width, height, "light").await;
            let size = self.script(PAGE_SIZE).await;
            if let Some(dir) = env::var_os("SCREENSHOTS") {
                fs::create_dir_all(&dir).unwrap();
                for scheme in ["light", "dark"] {
                    self.emulate(width, size[1].as_u64().unwrap(), scheme).await;
                    let file = Path::new(&dir).join(format!("{name}-{device}-{scheme}.png"));
                    fs::write(file, self.screenshot().await.unwrap()).unwrap();
                }
            }
            assert_eq!(size[0], width, "{name} is wider than a {device}");
            // One run at each width covers both themes, since only colours differ between them.
            self.emulate(width, height, if device == "phone" { "dark" } else { "light" }).await;
            let faults = self.script(AXE).await;
            assert!(
                faults == json!([]),
                "axe-core finds faults in {name} on a {device}: {faults:#}"
            );
        }
        self.emulate_desktop().await;
    }

    pub async fn emulate_phone(&self) {
        self.emulate(PHONE.0, PHONE.1, "light").await;
    }

    pub async fn emulate_desktop(&self) {
        self.emulate(DESKTOP.0, DESKTOP.1, "light").await;
    }

    async fn emulate(&self, width: u64, height: u64, scheme: &str) {
        let screen =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
        let media = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        self.devtools("Emulation.setEmulatedMedia", media).await;
    }

    async fn check_structure(&self, name: &str) {
        assert_eq!(self.count("h1").await, 1, "{name} needs one main heading");
        let ids = self.script("return [...document.querySelectorAll('[id]')].map((e) => e.id)");
        let mut ids: Vec<String> = serde_json::from_value(ids.await).unwrap();
        ids.sort();
        assert_eq!(ids.windows(2).find(|pair| pair[0] == pair[1]), None, "{name} repeats an id");

        let tree = self.devtools("Accessibility.getFullAXTree", json!({})).await;
        for node in tree["nodes"].as_array().unwrap() {
            let is_control = CONTROLS.iter().any(|role| node["role"]["value"] == *role);
            let has_name = node["name"]["value"].as_str().is_some_and(|name| !name.is_empty());
            assert!(has_name || !is_control, "{name} has a control without a name: {node}");
        }
    }
}
