//! The same requests that wrk sends, from the files in the current directory.

use std::fs;

use anyhow::{Context, Result};
use hopwell_load::BROWSER_HEADERS;

pub struct Requests {
    codes: Vec<String>,
    headers: [(&'static str, Vec<String>); 3],
}

impl Requests {
    pub fn read() -> Result<Self> {
        let headers = [
            ("User-Agent", lines("agents.txt")?),
            ("X-Forwarded-For", lines("addresses.txt")?),
            ("Referer", lines("referrers.txt")?),
        ];
        Ok(Self { codes: lines("codes.txt")?, headers })
    }

    pub fn code(&self, number: usize) -> &str {
        &self.codes[number % self.codes.len()]
    }

    pub fn headers(&self, number: usize) -> impl Iterator<Item = (&str, &str)> {
        let own = self.headers.iter().map(move |(name, all)| (*name, &*all[number % all.len()]));
        let common = BROWSER_HEADERS.lines().flat_map(|line| line.split_once(": "));
        common.chain(own.filter(|(_, value)| !value.is_empty()))
    }

    pub fn as_http_1(&self, number: usize) -> String {
        let mut head = String::with_capacity(1_024);
        head.extend(["GET /", self.code(number), " HTTP/1.1\r\n"]);
        head.extend(self.headers(number).flat_map(|(name, value)| [name, ": ", value, "\r\n"]));
        head + "\r\n"
    }
}

fn lines(file: &str) -> Result<Vec<String>> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
    Ok(text.lines().map(String::from).collect())
}
