//! The load: wrk, on the other core.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    Link,
    process::{LOAD_CORE, on_core, stolen_time},
};

const CONNECTIONS: &str = "64";
/// Longer than a default run, so that the rare links do not come round again and again.
const REQUESTS_IN_SEQUENCE: usize = 4_000_000;

const BROWSER_HEADERS: &str = "\
    Host: localhost\r\n\
    User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) \
    Chrome/140.0.0.0 Safari/537.36\r\n\
    Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8\r\n\
    Accept-Language: en-GB,en;q=0.9\r\n\
    Accept-Encoding: gzip, deflate, br, zstd\r\n\
    Referer: https://news.example.org/\r\n\
    Upgrade-Insecure-Requests: 1\r\n\
    Sec-Fetch-Dest: document\r\n\
    Sec-Fetch-Mode: navigate\r\n\
    Sec-Fetch-Site: cross-site\r\n\r\n";

const PRINT_RESULT: &str = r#"
function done(summary, latency)
    local e = summary.errors
    print(string.format("RESULT %d %d %d %d", summary.requests, summary.duration,
        latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
end
"#;

pub struct Load {
    script: PathBuf,
}

pub struct Traffic {
    pub requests: u64,
    pub elapsed: Duration,
    pub p99: Duration,
    pub stolen: Duration,
}

impl Load {
    /// The k-th most popular link is asked for in proportion to 1/k.
    pub fn redirects(dir: &Path, links: &[Link]) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut by_popularity: Vec<_> = links.iter().collect();
        random.shuffle(&mut by_popularity);
        let mut total = 0.0;
        let cumulative: Vec<_> = (1..=links.len())
            .map(|rank| {
                total += 1.0 / rank as f64;
                total
            })
            .collect();
        let mut sequence = String::new();
        for _ in 0..REQUESTS_IN_SEQUENCE {
            let drawn = random.f64() * total;
            sequence += &by_popularity[cumulative.partition_point(|&sum| sum < drawn)].code;
            sequence.push('\n');
        }
        fs::write(dir.join("codes.txt"), sequence)?;
        // Requests are built beforehand, so that wrk is not what limits the rate.
        let script = format!(
            r#"
            local sequence, position = {{}}, 0
            function init()
                local built = {{}}
                for code in io.lines("codes.txt") do
                    built[code] = built[code] or "GET /" .. code .. " HTTP/1.1\r\n" .. {BROWSER_HEADERS:?}
                    sequence[#sequence + 1] = built[code]
                end
                collectgarbage()
            end
            function request()
                position = position % #sequence + 1
                return sequence[position]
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

    fn save(script: PathBuf, text: &str) -> Result<Self> {
        fs::write(&script, format!("{text}{PRINT_RESULT}"))?;
        Ok(Self { script })
    }

    pub fn run(&self, url: &str, seconds: u64) -> Result<Traffic> {
        let stolen_before = stolen_time()?;
        let output = on_core(LOAD_CORE, "wrk")
            .args(["-t", "1", "-c", CONNECTIONS, "-d", &seconds.to_string(), "-s"])
            .arg(&self.script)
            .arg(url)
            .current_dir(self.script.parent().context("a script lies in a directory")?)
            .output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let line = text.lines().find_map(|line| line.strip_prefix("RESULT ")).unwrap_or_default();
        let numbers: Vec<u64> = line.split(' ').flat_map(str::parse).collect();
        let [requests, elapsed, p99, errors] = numbers[..] else {
            bail!("wrk gave no result: {text}{}", String::from_utf8_lossy(&output.stderr));
        };
        ensure!(requests > 0 && errors == 0, "requests to {url} failed:\n{text}");
        let [elapsed, p99] = [elapsed, p99].map(Duration::from_micros);
        Ok(Traffic { requests, elapsed, p99, stolen: stolen_time()? - stolen_before })
    }
}
