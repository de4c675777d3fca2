//! Checks that the manual's links lead somewhere, and that the tutorial works as it is written.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn parse(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES)
}

/// The Markdown files at the root of the repository, and in the directories that hold docs.
fn pages() -> Vec<PathBuf> {
    let entries = |dir: &Path| fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let root = Path::new(ROOT);
    let mut pages: Vec<_> = entries(root).collect();
    let mut dirs = ["docs", "deploy", "tests/fixtures"].map(|dir| root.join(dir)).to_vec();
    while let Some(dir) = dirs.pop() {
        for path in entries(&dir) {
            // Maven builds the Flink job in `deploy/flink/target`.
            if path.is_dir() && !path.ends_with("target") {
                dirs.push(path);
            } else {
                pages.push(path);
            }
        }
    }
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    pages
}

/// The targets of a page's links and images, without those that lead to other sites.
fn relative_links(markdown: &str) -> Vec<String> {
    let targets = parse(markdown).filter_map(|event| match event {
        Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => None,
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    });
    targets.filter(|target| url::Url::parse(target).is_err()).collect()
}

/// The fragments that GitHub gives to a page's headings. It numbers repeats: `method`, `method-1`.
fn anchors(markdown: &str) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in parse(markdown) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                let mut slug = heading.to_lowercase().replace(' ', "-");
                slug.retain(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
                let (mut anchor, mut repeats) = (slug.clone(), 0);
                while anchors.contains(&anchor) {
                    repeats += 1;
                    anchor = format!("{slug}-{repeats}");
                }
                anchors.push(anchor);
            }
            _ => {}
        }
    }
    anchors
}

fn check_link(page: &Path, link: &str) -> Result<(), &'static str> {
    let (path, fragment) = link.split_once('#').unwrap_or((link, ""));
    let file = if path.is_empty() { page.to_owned() } else { page.parent().unwrap().join(path) };
    if !file.exists() {
        return Err("no such file");
    }
    let anchors = || anchors(&fs::read_to_string(&file).unwrap_or_default());
    if !fragment.is_empty() && !anchors().iter().any(|anchor| anchor == fragment) {
        return Err("no such heading");
    }
    Ok(())
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages() {
        for link in relative_links(&fs::read_to_string(&page).unwrap()) {
            checked += 1;
            if let Err(cause) = check_link(&page, &link) {
                let page = page.strip_prefix(ROOT).unwrap().display();
                broken.push(format!("{page}: {link}: {cause}"));
            }
        }
    }
    assert!(checked > 0, "no links were found");
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[cfg(unix)]
mod tutorial {
    use std::{
        env,
        process::Command,
        thread::sleep,
        time::{Duration, Instant},
    };

    use pulldown_cmark::CodeBlockKind;

    use super::*;
    use crate::support::{Program, Server};

    /// The test replaces these with the address of its server and the key that the server printed.
    const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";
    const KEY_PLACEHOLDER: &str = "hw_...";

    /// An `sh` block of the tutorial, and the `text` block after it, which shows its output.
    struct Step {
        commands: String,
        output: String,
    }

    fn steps(markdown: &str) -> Vec<Step> {
        let (mut steps, mut text) = (Vec::<Step>::new(), String::new());
        let mut language = String::new();
        for event in parse(markdown) {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    let CodeBlockKind::Fenced(name) = kind else { panic!("a block has no fence") };
                    language = name.into_string();
                    text.clear();
                }
                Event::Text(part) => text.push_str(&part),
                Event::End(TagEnd::CodeBlock) => match language.as_str() {
                    "sh" => steps.push(Step { commands: text.clone(), output: String::new() }),
                    "text" => steps.last_mut().unwrap().output.push_str(&text),
                    other => panic!("a block in the language {other:?} would not be checked"),
                },
                _ => {}
            }
        }
        steps
    }

    /// Whether the output is what the page shows, where `...` stands for any text.
    fn is_as_shown(output: &str, shown: &str) -> bool {
        let (output, shown) = (output.trim(), shown.trim());
        let Some((start, shown)) = shown.split_once("...") else { return output == shown };
        let (middle, end) = shown.rsplit_once("...").unwrap_or(("", shown));
        let rest = output.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
        let find_in_order = |rest| {
            middle.split("...").try_fold(rest, |rest: &str, part| Some(rest.split_once(part)?.1))
        };
        rest.and_then(find_in_order).is_some()
    }

    /// Runs a block as the reader's second terminal would, and returns its output. Exported
    /// variables pass from one block to the next through a file.
    fn run(commands: &str, program: &Program, server: &Server) -> String {
        let script = format!(
            "set -euo pipefail; touch exports; source ./exports\n{commands}\nexport -p > exports"
        );
        let binaries = Path::new(env!("CARGO_BIN_EXE_hopwell")).parent().unwrap();
        let result = Command::new("bash")
            .args(["-c", &script])
            .current_dir(program.path(""))
            .env_clear()
            .env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()))
            .env("HOPWELL_SERVER", &server.base)
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&result.stderr);
        assert!(result.status.success(), "this failed:\n{commands}\n{errors}");
        String::from_utf8_lossy(&result.stdout).replace("\r\n", "\n")
    }

    #[test]
    fn its_commands_print_what_the_page_shows() {
        let page = fs::read_to_string(Path::new(ROOT).join("docs/tutorial.md")).unwrap();
        let steps = steps(&page);
        let (start, steps) = steps.split_first().unwrap();
        assert!(!steps.is_empty());

        // The first block never returns, so it runs as a child process, on a free port.
        assert_eq!(start.commands, "hopwell serve\n");
        let program = Program::new();
        let server = program.serve(&[]);
        let on_our_port = |text: &str| text.replace(DEFAULT_ADDRESS, server.address());
        let greeting = &server.greeting;
        assert!(is_as_shown(greeting, &on_our_port(&start.output)), "it printed:\n{greeting}");

        for step in steps {
            let commands = on_our_port(&step.commands).replace(KEY_PLACEHOLDER, &server.key);
            let shown = on_our_port(&step.output);
            // Clicks are stored in the background, so a report is repeated until it has them.
            let patience = if commands.starts_with("hopwell stats") { 60 } else { 0 };
            let deadline = Instant::now() + Duration::from_secs(patience);
            loop {
                let output = run(&commands, &program, &server);
                if is_as_shown(&output, &shown) {
                    break;
                }
                assert!(
                    Instant::now() < deadline,
                    "{commands}\nprinted:\n{output}\nbut the tutorial shows:\n{shown}"
                );
                sleep(Duration::from_millis(200));
            }
        }
        assert!(fs::read(program.path("menu.png")).unwrap().starts_with(b"\x89PNG"));
    }
}
