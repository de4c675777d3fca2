//! The load: wrk, on the other core.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use hopwell_load::BROWSER_HEADERS;

use super::{
    Link,
    process::{BOTH_CORES, LOAD_CORE, on_core, stolen_time},
};
use crate::audience::{Audience, Ranked};

const CONNECTIONS: u32 = 64;
const PIPELINED: usize = 16;
/// The sequence outlasts a default run, so that rare links are not requested again and again.
const REQUESTS_IN_SEQUENCE: usize = 4_000_000;
/// Both are prime, so a visitor comes back to other links and from other pages.
const VISITORS: usize = 500_009;
const REFERRALS: usize = 200_003;

const PRINT_RESULT: &str = r#"
function done(summary, latency)
    local e = summary.errors
    print(string.format("RESULT %d %d %d %d %d", summary.requests, summary.duration,
        latency:percentile(99), e.status, e.connect + e.read + e.write + e.timeout))
end
"#;

pub struct Load {
    script: PathBuf,
    is_refused: bool,
    cores: &'static str,
    /// Each run continues the sequence, or a cache would hold just what is asked for next.
    sent: AtomicU64,
}

pub struct Traffic {
    pub requests: u64,
    pub elapsed: Duration,
    pub p99: Duration,
    pub stolen: Duration,
}

/// Ranks links so that the k-th is requested in proportion to 1/k.
fn by_popularity(links: &[Link]) -> Ranked<&Link> {
    let mut links: Vec<_> = links.iter().collect();
    Rng::with_seed(1).shuffle(&mut links);
    Ranked::new(links, 1.0)
}

impl Load {
    pub fn redirects(dir: &Path, links: &[Link], audience: &Audience) -> Result<Self> {
        let links = by_popularity(links);
        Self::visits(dir, audience, |random| links.draw(random).code.clone())
    }

    /// Returns the load that [`Self::redirects`] has left in a directory.
    pub fn earlier_redirects(dir: &Path) -> Option<Self> {
        let script = dir.join("redirects.lua");
        script.exists().then(|| Self::of(script))
    }

    /// Requests unknown codes, so every response must be an error.
    pub fn guesses(dir: &Path, links: &[Link], audience: &Audience) -> Result<Self> {
        // nginx's map ignores letter case.
        let taken: HashSet<_> = links.iter().map(|link| link.code.to_lowercase()).collect();
        let guess = |random: &mut Rng| loop {
            let code: String = (0..7).map(|_| random.alphanumeric()).collect();
            if !taken.contains(&code.to_lowercase()) {
                return code;
            }
        };
        Ok(Self { is_refused: true, ..Self::visits(dir, audience, guess)? })
    }

    fn visits(dir: &Path, audience: &Audience, code: impl Fn(&mut Rng) -> String) -> Result<Self> {
        let mut random = Rng::with_seed(1);
        let mut write = |file, count, line: &dyn Fn(&mut Rng) -> String| {
            let lines: String = (0..count).map(|_| line(&mut random) + "\n").collect();
            fs::write(dir.join(file), lines)
        };
        write("codes.txt", REQUESTS_IN_SEQUENCE, &code)?;
        write("agents.txt", VISITORS, &|random| audience.agents.draw(random).clone())?;
        write("addresses.txt", VISITORS, &|random| {
            audience.places.draw(random).some_address(random).to_string()
        })?;
        write("referrers.txt", REFERRALS, &|random| audience.some_referrer(random))?;
        // The parts are built beforehand, so that wrk is not what limits the rate.
        let script = format!(
            r#"
            local function parts(file, before, after)
                local all, built = {{}}, {{ [""] = "" }}
                for line in io.lines(file) do
                    built[line] = built[line] or before .. line .. after
                    all[#all + 1] = built[line]
                end
                return all
            end
            local n, heads, agents, addresses, referrers
            function init(arguments)
                n = tonumber(arguments[1])
                heads = parts("codes.txt", "GET /", " HTTP/1.1\r\n")
                agents = parts("agents.txt", {BROWSER_HEADERS:?} .. "User-Agent: ", "\r\n")
                addresses = parts("addresses.txt", "X-Forwarded-For: ", "\r\n")
                referrers = parts("referrers.txt", "Referer: ", "\r\n")
                collectgarbage()
            end
            function request()
                n = n + 1
                return heads[n % #heads + 1] .. agents[n % #agents + 1]
                    .. addresses[n % #addresses + 1] .. referrers[n % #referrers + 1] .. "\r\n"
            end
            "#
        );
        Self::save(dir.join("redirects.lua"), &script)
    }

    pub fn creates(dir: &Path, key: &str) -> Result<Self> {
        let script = format!(
            r#"
            wrk.method, wrk.path = "POST", "/api/v1/shorten"
            wrk.headers["Authorization"] = "Bearer {key}"
            wrk.headers["Content-Type"] = "application/json"
            wrk.body = '{{"long_url": "https://www.example.com/articles/a-typical-title?x=1"}}'
            "#
        );
        Self::save(dir.join("creates.lua"), &script)
    }

    /// Makes each connection pause after each response, so that servers of any speed get the same
    /// rate.
    pub fn paced(self, rest: Duration) -> Result<Self> {
        let (script, rest) = (fs::read_to_string(&self.script)?, rest.as_millis());
        fs::write(&self.script, format!("{script}function delay() return {rest} end\n"))?;
        Ok(self)
    }

    /// Sends many requests at once on each connection, which takes wrk a fraction of the time. wrk
    /// then runs on whichever core has room.
    pub fn pipelined(self) -> Result<Self> {
        let script = format!(
            r#"{}
            local one, some = request, {{}}
            function request()
                for at = 1, {PIPELINED} do some[at] = one() end
                return table.concat(some)
            end
            "#,
            fs::read_to_string(&self.script)?
        );
        fs::write(&self.script, script)?;
        Ok(Self { cores: BOTH_CORES, ..self })
    }

    fn save(script: PathBuf, text: &str) -> Result<Self> {
        fs::write(&script, format!("{text}{PRINT_RESULT}"))?;
        Ok(Self::of(script))
    }

    fn of(script: PathBuf) -> Self {
        Self { script, is_refused: false, cores: LOAD_CORE, sent: 0.into() }
    }

    pub fn run(&self, url: &str, seconds: u64) -> Result<Traffic> {
        self.run_over(CONNECTIONS, url, seconds)
    }

    pub fn run_over(&self, connections: u32, url: &str, seconds: u64) -> Result<Traffic> {
        let stolen_before = stolen_time()?;
        let output = on_core(self.cores, "wrk")
            .args(["-t", "1", "-c", &connections.to_string(), "-d", &seconds.to_string(), "-s"])
            .arg(&self.script)
            .args([url, "--", &self.sent.load(Relaxed).to_string()])
            .current_dir(self.script.parent().context("a script lies in a directory")?)
            .output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let line = text.lines().find_map(|line| line.strip_prefix("RESULT ")).unwrap_or_default();
        let numbers: Vec<u64> = line.split(' ').flat_map(str::parse).collect();
        let [requests, elapsed, p99, refused, errors] = numbers[..] else {
            bail!("wrk gave no result: {text}{}", String::from_utf8_lossy(&output.stderr));
        };
        let is_as_expected = refused == if self.is_refused { requests } else { 0 };
        ensure!(requests > 0 && errors == 0 && is_as_expected, "requests to {url} failed:\n{text}");
        self.sent.fetch_add(requests, Relaxed);
        let [elapsed, p99] = [elapsed, p99].map(Duration::from_micros);
        Ok(Traffic { requests, elapsed, p99, stolen: stolen_time()? - stolen_before })
    }
}
