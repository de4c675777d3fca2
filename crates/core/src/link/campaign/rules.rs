//! Targeting rules, which send particular visitors to other destinations.

use serde::{Deserialize, Serialize};

use crate::{Agent, Country, Destination, Device, InvalidValue, text};

/// A link's rules. The first rule that matches wins.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules(Vec<Rule>);

/// A visitor matches if they have one of the values in each non-empty list. `Rule<String>` is a
/// rule that has not been validated.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule<Address = Destination> {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub country: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub os: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub device: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub language: Vec<String>,
    pub long_url: Address,
}

/// The facts about a visitor that rules can test.
#[derive(Debug, Clone, Copy)]
pub struct Profile<'a> {
    pub country: Option<Country>,
    pub agent: Agent,
    pub language: Option<&'a str>,
}

impl Rules {
    pub const MAX_RULES: usize = 100;
    /// Leaves room for every country in one condition.
    const MAX_VALUES: usize = 300;
    /// The operating systems as statistics name them, in lower case.
    pub const SYSTEMS: [&str; 19] = [
        "ios",
        "android",
        "windows",
        "macos",
        "linux",
        "chromeos",
        "harmonyos",
        "bsd",
        "tvos",
        "tizen",
        "webos",
        "xbox",
        "playstation",
        "nintendo",
        "kaios",
        "sailfish",
        "blackberry",
        "symbian",
        "windows phone",
    ];

    pub fn parse(typed: Vec<Rule<String>>) -> Result<Self, InvalidValue> {
        if typed.len() > Self::MAX_RULES {
            let max = Self::MAX_RULES;
            return Err(InvalidValue(format!("A link can have at most {max} rules.")));
        }
        let numbered = |(rule, number): (Rule<String>, usize)| {
            rule.checked().map_err(|cause| InvalidValue(format!("Rule {number}: {cause}")))
        };
        typed.into_iter().zip(1..).map(numbered).collect::<Result<_, _>>().map(Self)
    }

    pub fn as_slice(&self) -> &[Rule] {
        &self.0
    }

    /// Returns the first rule that matches, with its index.
    pub fn first_match(&self, visitor: &Profile) -> Option<(usize, &Rule)> {
        self.0.iter().enumerate().find(|(_, rule)| rule.matches(visitor))
    }
}

impl<'a> Profile<'a> {
    /// Describes an imagined visitor by the values that rules use. A blank value is unknown.
    pub fn parse(
        country: &str,
        os: &str,
        device: &str,
        language: &'a str,
    ) -> Result<Self, InvalidValue> {
        let [country, os, device] =
            [country, os, device].map(|typed| Some(text::trim(typed)).filter(|it| !it.is_empty()));
        let language = Some(text::trim(language)).filter(|it| !it.is_empty());
        let read = || {
            language.map(self::language).transpose()?;
            let os = os.map(|name| one_of(&Rules::SYSTEMS, "system", name)).transpose()?;
            let device = device
                .map(|name| one_of(&Device::ALL.map(Device::name), "device", name))
                .transpose()?;
            let device = Device::ALL.into_iter().find(|it| Some(it.name()) == device);
            let agent = Agent {
                is_bot: false,
                device: device.unwrap_or(Device::Other),
                browser: Agent::UNKNOWN,
                os: os.unwrap_or(Agent::UNKNOWN),
            };
            let country =
                country.map(self::country).transpose()?.and_then(|code| code.parse().ok());
            Ok(Self { country, agent, language })
        };
        read().map_err(InvalidValue)
    }
}

impl Rule<String> {
    fn checked(self) -> Result<Rule, String> {
        let devices = Device::ALL.map(Device::name);
        let rule = Rule {
            country: each(self.country, country)?,
            os: each(self.os, |name| one_of(&Rules::SYSTEMS, "system", name).map(str::to_owned))?,
            device: each(self.device, |name| one_of(&devices, "device", name).map(str::to_owned))?,
            language: each(self.language, language)?,
            long_url: Destination::of_link(&self.long_url).map_err(|cause| cause.to_string())?,
        };
        if rule.conditions().iter().all(|values| values.is_empty()) {
            return Err("It needs a country, a system, a device or a language.".into());
        }
        Ok(rule)
    }
}

impl Rule {
    pub fn conditions(&self) -> [&[String]; 4] {
        [&self.country, &self.os, &self.device, &self.language]
    }

    fn matches(&self, visitor: &Profile) -> bool {
        let is = |values: &[String], own: Option<&str>, fits: fn(&str, &str) -> bool| {
            values.is_empty() || own.is_some_and(|own| values.iter().any(|value| fits(own, value)))
        };
        let same = str::eq_ignore_ascii_case;
        is(&self.country, visitor.country.as_ref().map(Country::as_str), same)
            && is(&self.os, Some(visitor.agent.os), same)
            && is(&self.device, Some(visitor.agent.device.name()), same)
            && is(&self.language, visitor.language, is_kind_of)
    }
}

fn each(
    typed: Vec<String>,
    check: impl Fn(&str) -> Result<String, String>,
) -> Result<Vec<String>, String> {
    if typed.len() > Rules::MAX_VALUES {
        return Err(format!("A condition can have at most {} values.", Rules::MAX_VALUES));
    }
    typed.iter().map(|value| check(text::trim(value))).collect()
}

fn country(typed: &str) -> Result<String, String> {
    match typed.parse::<Country>() {
        Ok(code) if code.as_str() == "UK" => Err("The United Kingdom's code is GB.".into()),
        Ok(code) => Ok(code.to_string()),
        Err(_) => Err(format!("{typed:.40} is not a country's two-letter code, such as DE.")),
    }
}

fn one_of(names: &[&'static str], what: &str, typed: &str) -> Result<&'static str, String> {
    let name = names.iter().find(|name| name.eq_ignore_ascii_case(typed));
    let unknown = || format!("{typed:.40} is not a {what}. Choose from {}.", names.join(", "));
    name.copied().ok_or_else(unknown)
}

fn language(typed: &str) -> Result<String, String> {
    let mut parts = typed.split(['-', '_']);
    let is_tag = parts.next().is_some_and(|first| {
        (2..=3).contains(&first.len()) && first.bytes().all(|byte| byte.is_ascii_alphabetic())
    }) && parts.all(|part| {
        (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    if !is_tag || typed.len() > 35 {
        return Err(format!("{typed:.40} is not a language's code, such as de or pt-BR."));
    }
    Ok(typed.replace('_', "-"))
}

/// Matches language tags by prefix: a visitor's `de-AT` matches `de`, but `de` does not match
/// `de-AT`.
fn is_kind_of(language: &str, wanted: &str) -> bool {
    (language.split_at_checked(wanted.len())).is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with('-'))
    })
}

/// Returns the highest-weighted language of an `Accept-Language` header. The others are ignored,
/// since nearly every browser also accepts English.
pub fn preferred_language(header: &str) -> Option<&str> {
    let offers = header.split(',').filter_map(|offer| {
        let (language, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
        let weight: f32 =
            weight.trim().strip_prefix(['q', 'Q'])?.strip_prefix('=')?.parse().ok()?;
        Some((language.trim(), weight))
    });
    let wanted = offers.filter(|&(language, weight)| weight > 0.0 && !matches!(language, "" | "*"));
    wanted.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|best| best.0)
}
