//! Finding each setting's text: in a flag, else in a variable, else in the file, else its default.

use std::{
    collections::HashMap,
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, ValueHint, value_parser};

use super::table::{SETTINGS, Setting};
use crate::toml_file;

const CONFIG_VARIABLE: &str = "HOPWELL_CONFIG";

/// The settings on a command line. clap knows no defaults, so none can mask the file's values.
#[derive(Default)]
pub struct Flags {
    config: Option<PathBuf>,
    values: HashMap<&'static str, String>,
}

/// A setting's text, and its items if it is a list in the file.
type Value = (String, Option<Vec<String>>);

pub(super) struct Sources(HashMap<&'static str, Given>);

struct Given {
    text: String,
    /// Of a list in the file. An item may hold a comma, so these cannot be told from `text`.
    items: Option<Vec<String>>,
    /// Where it came from, and unless it is secret what it is, for an error message.
    description: String,
}

impl Sources {
    pub fn gather(flags: &Flags) -> Result<Self> {
        let named = env::var_os(CONFIG_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let file = match flags.config.as_ref().or(named.as_ref()) {
            Some(path) => read_file(path)?,
            None => HashMap::new(),
        };
        let mut sources = HashMap::new();
        for setting in SETTINGS {
            let name = setting.name;
            let single = |text: Option<String>| text.map(|text| (text, None));
            let layers = [
                (single(flags.values.get(name).cloned()), format!("--{}", setting.flag())),
                (single(variable(&setting.variable())?), setting.variable()),
                (file.get(name).cloned(), "the settings file".to_owned()),
                (single(setting.default.map(str::to_owned)), "the defaults".to_owned()),
            ];
            // An empty value is how a template or a shell leaves something unset.
            let given = layers.into_iter().find_map(|(value, place)| {
                let (text, items) = value?;
                let text = Some(text.trim().to_owned()).filter(|text| !text.is_empty())?;
                let shown = if setting.is_secret() {
                    String::new()
                } else {
                    format!(" {:?}", crate::output::without_credentials(&text))
                };
                Some(Given { text, items, description: format!("{name}{shown} from {place}") })
            });
            sources.extend(given.map(|given| (name, given)));
        }
        Ok(Self(sources))
    }

    pub fn optional<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        let Some(Given { text, description, .. }) = self.0.get(name) else { return Ok(None) };
        parse(text).map(Some).with_context(|| format!("bad {description}"))
    }

    /// `None` unless the setting is a list in the file.
    pub fn items(&self, name: &str) -> Option<&[String]> {
        self.0.get(name)?.items.as_deref()
    }

    pub fn get<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<T> {
        self.optional(name, parse)?.with_context(|| format!("{name} must be set"))
    }
}

fn variable(name: &str) -> Result<Option<String>> {
    let value = env::var_os(name).map(|value| value.into_string());
    value.transpose().map_err(|_| anyhow!("{name} is not valid UTF-8"))
}

/// These get a warning and not an error, since platforms such as Kubernetes set some of their own.
pub fn warn_of_unknown_variables() {
    let known: Vec<_> = (SETTINGS.iter().map(Setting::variable))
        .chain([CONFIG_VARIABLE, "HOPWELL_SERVER", "HOPWELL_KEY", "HOPWELL_TZ"].map(str::to_owned))
        .collect();
    (env::vars_os().filter_map(|(name, _)| name.into_string().ok()))
        .filter(|name| name.starts_with("HOPWELL_") && !known.contains(name))
        .for_each(|variable| tracing::warn!(variable, "ignoring a variable that is not a setting"));
}

fn read_file(path: &Path) -> Result<HashMap<&'static str, Value>> {
    let shown = path.display();
    let table: toml::Table = toml_file::read(path)?;
    let mut values = HashMap::new();
    for (key, value) in table {
        let name = key.to_ascii_lowercase().replace('-', "_");
        let Some(setting) = SETTINGS.iter().find(|setting| setting.name == name) else {
            bail!("unknown setting `{key}` in {shown}; `hopwell serve --help` lists them");
        };
        let value = match value {
            toml::Value::String(text) => (text, None),
            toml::Value::Array(items) if setting.is_list() => {
                let texts: Option<Vec<_>> = items.iter().map(toml::Value::as_str).collect();
                let texts = texts.with_context(|| format!("`{key}` in {shown} takes strings"))?;
                let text = if texts.is_empty() { "none".to_owned() } else { texts.join(",") };
                (text, Some(texts.into_iter().map(str::to_owned).collect()))
            }
            toml::Value::Array(_) | toml::Value::Table(_) => {
                bail!("`{key}` in {shown} takes a single value")
            }
            scalar => (scalar.to_string(), None),
        };
        if values.insert(setting.name, value).is_some() {
            bail!("{name} is set twice in {shown}");
        }
    }
    Ok(values)
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let config = (Arg::new("config").long("config"))
            .value_name("FILE")
            .value_hint(ValueHint::FilePath)
            .value_parser(value_parser!(PathBuf))
            .help(format!("A TOML file of settings [env: {CONFIG_VARIABLE}]"));
        let settings = SETTINGS.iter().map(|setting| {
            let default = setting.default.map(|text| format!(" [default: {text}]"));
            let (help, variable) = (setting.help, setting.variable());
            let flag =
                (Arg::new(setting.name).long(setting.flag()).value_name(setting.placeholder))
                    .allow_negative_numbers(true)
                    .help(format!("{help} [env: {variable}]{}", default.unwrap_or_default()));
            if setting.is_switch() {
                flag.num_args(0..=1).default_missing_value("true")
            } else {
                flag
            }
        });
        let flags = [config].into_iter().chain(settings);
        command.args(flags.map(|flag| flag.global(true).help_heading("Settings")))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given =
            |setting: &Setting| Some((setting.name, matches.get_one(setting.name).cloned()?));
        let values = SETTINGS.iter().filter_map(given).collect();
        Ok(Self { config: matches.get_one("config").cloned(), values })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
