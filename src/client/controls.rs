//! The flags for a link's campaign controls.

use std::io;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::{Map, Value, json};

use super::args::{moment, unless_empty};

#[derive(Args)]
#[command(next_help_heading = "Campaign controls")]
pub struct Controls {
    /// Answer 404 until an RFC 3339 time or a duration from now; none removes the start
    #[arg(long, value_name = "WHEN")]
    starts: Option<String>,
    /// Let only so many people through; none removes the limit
    #[arg(long, value_name = "N")]
    max_clicks: Option<String>,
    /// What visitors must enter; - reads it from standard input, and an empty one removes it
    #[arg(long)]
    password: Option<String>,
    /// Append the visitor's query to the destination
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL")]
    forward_query: Option<bool>,
    /// Let a forwarded parameter replace the destination's parameter of the same name
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL")]
    override_query: Option<bool>,
    /// Append what follows the code to the destination's path
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL")]
    forward_path: Option<bool>,
    /// Where such visits go, as in https://example.com/T-{1} or …/{path}; an empty one removes it
    #[arg(long, value_name = "URL")]
    path_template: Option<String>,
    /// Add a token to each person's redirect, with which your shop reports sign-ups and sales
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL")]
    track_conversions: Option<bool>,
    /// Where visitors go once the link has expired or is used up; an empty one removes it
    #[arg(long, value_name = "URL")]
    fallback: Option<String>,
    /// Send visitors to the fallback while the destination is broken
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL")]
    fallback_when_broken: Option<bool>,
    /// Keep the watchdog from fetching the destination
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL")]
    skip_health_checks: Option<bool>,
    /// Send some visitors elsewhere, as in --rule 'country=DE,AT os=ios' URL; also by device and
    /// language. Repeat it for more; together they replace the link's rules
    #[arg(long, num_args = 2, value_names = ["CONDITIONS", "URL"])]
    rule: Vec<String>,
    /// Remove the rules
    #[arg(long, conflicts_with = "rule")]
    no_rules: bool,
    /// Share visitors out, as in --split 70 URL --split 30 URL
    #[arg(long, num_args = 2, value_names = ["WEIGHT", "URL"])]
    split: Vec<String>,
    /// Remove the split
    #[arg(long, conflicts_with = "split")]
    no_split: bool,
}

impl Controls {
    pub fn fields(&self) -> Result<[(&str, Option<Value>); 13]> {
        let starts = self.starts.as_deref().map(|text| moment("--starts", text));
        Ok([
            ("starts_at", starts.transpose()?),
            ("max_clicks", self.max_clicks.as_deref().map(limit).transpose()?),
            ("password", self.password.as_deref().map(password).transpose()?),
            ("forward_query", self.forward_query.map(Value::from)),
            ("override_query", self.override_query.map(Value::from)),
            ("track_conversions", self.track_conversions.map(Value::from)),
            ("fallback_url", self.fallback.as_deref().map(unless_empty)),
            ("forward_path", self.forward_path.map(Value::from)),
            ("path_template", self.path_template.as_deref().map(unless_empty)),
            ("fallback_when_broken", self.fallback_when_broken.map(Value::from)),
            ("skip_health_checks", self.skip_health_checks.map(Value::from)),
            ("rules", list(&self.rule, self.no_rules, rule)?),
            ("split", list(&self.split, self.no_split, variant)?),
        ])
    }
}

fn limit(text: &str) -> Result<Value> {
    match text.eq_ignore_ascii_case("none") {
        true => Ok(Value::Null),
        false => Ok(text.parse::<u64>().context("--max-clicks is a whole number, or none")?.into()),
    }
}

pub fn password(text: &str) -> Result<Value> {
    Ok(match text {
        "" => Value::Null,
        "-" => io::stdin().lines().next().context("standard input has no password")??.into(),
        _ => text.into(),
    })
}

fn list(
    words: &[String],
    is_emptied: bool,
    item: fn(&str, &str) -> Result<Value>,
) -> Result<Option<Value>> {
    let items = words.as_chunks().0.iter().map(|[first, url]| item(first, url));
    (is_emptied || !words.is_empty()).then(|| items.collect()).transpose()
}

fn rule(conditions: &str, url: &str) -> Result<Value> {
    let mut rule = Map::new();
    let conditions = conditions.replace(", ", ",");
    for condition in conditions.split([' ', '&', ';']).filter(|word| !word.is_empty()) {
        let (name, values) = condition.split_once('=').with_context(|| {
            format!("cannot read {condition:?} in --rule; write it like 'country=DE,AT os=ios'")
        })?;
        let all = rule.entry(name.to_ascii_lowercase()).or_insert(json!([])).as_array_mut();
        all.into_iter().for_each(|all| all.extend(values.split(',').map(Value::from)));
    }
    rule.insert("long_url".into(), url.into());
    Ok(rule.into())
}

fn variant(weight: &str, url: &str) -> Result<Value> {
    let weight = weight.trim_end_matches('%').parse::<u32>();
    Ok(json!({ "long_url": url, "weight": weight.context("--split takes a weight, then a URL")? }))
}
