//! The classifier against the lists of the isbot and uap-core projects.

use std::{fs, hint::black_box, ops::RangeInclusive, path::Path, time::Instant};

use anyhow::{Context, Result, ensure};
use hopwell_agents::classify;
use hopwell_core::{Agent, Device};
use yaml_rust2::{Yaml, YamlLoader};

/// These groups at the end of isbot's list of browsers hold rare bots and garbage, which it lets
/// pass.
const NOT_BROWSERS: &str = "ZZZ";
/// Words in uap-core's names for browsers and systems that are made for phones.
const PHONE_FAMILIES: [&str; 6] = ["Mobile", "Mini", "Phone", "Symbian", "BlackBerry OS", "KaiOS"];
const CRAWLER_FAMILIES: [&str; 4] = ["bot", "Bot", "Crawl", "Spider"];
/// uap-core's names for the common systems, and ours.
const SYSTEMS: [(&str, &str); 5] = [
    ("Android", "Android"),
    ("iOS", "iOS"),
    ("Windows", "Windows"),
    ("Mac OS X", "macOS"),
    ("Chrome OS", "ChromeOS"),
];

struct Case {
    label: String,
    user_agent: String,
}

/// Prints the figures, and says whether all meet their targets.
pub(super) fn measure(dir: &Path) -> Result<bool> {
    let crawlers = read(dir, "isbot-crawlers.yml", isbot_cases)?;
    let let_pass = read(dir, "isbot-browsers.yml", isbot_cases)?;
    let families = read(dir, "uap-browsers.yaml", uap_cases)?;
    let systems = read(dir, "uap-os.yaml", uap_cases)?;

    let browsers = let_pass.iter().filter(|case| !case.label.starts_with(NOT_BROWSERS));
    let phones = families.iter().chain(&systems).filter(|case| is_on_a_phone(case));
    let our_name = |case: &Case| Some(SYSTEMS.iter().find(|names| names.0 == case.label)?.1);
    let common_systems = (systems.iter())
        .filter(|case| our_name(case).is_some() && case.user_agent.starts_with("Mozilla/"));
    let is_bot = |_: &Case, agent: Agent| agent.is_bot;
    let is_mobile = |_: &Case, agent: Agent| agent.device == Device::Mobile;
    let is_named = |case: &Case, agent: Agent| our_name(case) == Some(agent.os);
    let outcomes = [
        share("Crawlers caught", &crawlers, is_bot, Some(95.0..=100.0)),
        share("Browsers taken for bots", browsers.clone(), is_bot, Some(0.0..=1.0)),
        share("  with the list's rare bots and garbage", &let_pass, is_bot, None),
        share("Phones' browsers counted as mobile", phones, is_mobile, Some(90.0..=100.0)),
        share("Common systems named", common_systems, is_named, None),
    ];
    print_speed(browsers);
    Ok(!outcomes.contains(&false))
}

/// uap-core labels no devices, and has `Mobile` in its names for tablets' browsers and crawlers too.
fn is_on_a_phone(case: &Case) -> bool {
    let says = |word| case.user_agent.contains(word);
    let is_called = |word: &&str| case.label.contains(word);
    PHONE_FAMILIES.iter().any(is_called)
        && !CRAWLER_FAMILIES.iter().any(is_called)
        && !says("iPad")
        && !says("Tablet")
}

fn share<'a>(
    title: &str,
    cases: impl IntoIterator<Item = &'a Case>,
    counts: impl Fn(&Case, Agent) -> bool,
    target: Option<RangeInclusive<f64>>,
) -> bool {
    let (mut count, mut total) = (0_u32, 0_u32);
    for case in cases {
        count += u32::from(counts(case, classify(&case.user_agent)));
        total += 1;
    }
    let percent = 100.0 * f64::from(count) / f64::from(total);
    let is_met = target.as_ref().is_none_or(|target| target.contains(&percent));
    let verdict = target.map(|target| {
        let verdict = if is_met { "meets" } else { "MISSES" };
        format!("  {verdict} {} to {}%", target.start(), target.end())
    });
    println!("{title:<40}{count:>5} of {total:<5}{percent:>6.1}%{}", verdict.unwrap_or_default());
    is_met
}

fn print_speed<'a>(cases: impl Iterator<Item = &'a Case> + Clone) {
    const CALLS: u32 = 20_000;
    let started = Instant::now();
    for case in cases.cycle().take(CALLS as usize) {
        black_box(classify(black_box(&case.user_agent)));
    }
    let build = if cfg!(debug_assertions) { "an unoptimised" } else { "a release" };
    println!("A browser's string takes {:.1?} in {build} build", started.elapsed() / CALLS);
}

fn read(dir: &Path, name: &str, cases: fn(&Yaml) -> Option<Vec<Case>>) -> Result<Vec<Case>> {
    let text = fs::read_to_string(dir.join(name)).with_context(|| format!("cannot read {name}"))?;
    let documents = YamlLoader::load_from_str(&text).with_context(|| format!("bad {name}"))?;
    let cases = documents.first().and_then(cases).unwrap_or_default();
    ensure!(!cases.is_empty(), "{name} is not in the layout of its project");
    Ok(cases)
}

fn isbot_cases(document: &Yaml) -> Option<Vec<Case>> {
    let mut cases = Vec::new();
    for (group, user_agents) in document.as_hash()? {
        for user_agent in user_agents.as_vec()? {
            cases.push(case(group, user_agent)?);
        }
    }
    Some(cases)
}

fn uap_cases(document: &Yaml) -> Option<Vec<Case>> {
    let cases = document["test_cases"].as_vec()?.iter();
    cases.map(|fields| case(&fields["family"], &fields["user_agent_string"])).collect()
}

fn case(label: &Yaml, user_agent: &Yaml) -> Option<Case> {
    let label = label.as_str().unwrap_or_default().to_owned();
    Some(Case { label, user_agent: user_agent.as_str()?.to_owned() })
}
