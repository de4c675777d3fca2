//! The query parameters of a report and of a list of clicks.

use std::marker::PhantomData;

use hopwell_core::{Domain, InvalidValue, LinkKey, calendar};
use hopwell_service::stats::{StatsRequest, Subject, breakdown_named, breakdowns};
use utoipa::{
    IntoParams, PartialSchema,
    openapi::{
        Required,
        path::{Parameter, ParameterBuilder, ParameterIn},
    },
};

const COMMON: [(&str, &str); 2] = [
    ("to", "The last day, or the time just after the period. By default now."),
    ("tz", "A time zone, such as `Europe/Berlin`. By default `UTC`."),
];

pub(in crate::api) trait Parameters {
    /// The names and descriptions of what a route takes besides [`COMMON`] and the filters.
    const OWN: &[(&str, &str)];
}

pub(in crate::api) struct ClickQuery<P> {
    pub subject: Subject,
    pub request: StatsRequest,
    pairs: Vec<(String, String)>,
    route: PhantomData<fn() -> P>,
}

impl<P: Parameters> ClickQuery<P> {
    pub fn about_link(pairs: Vec<(String, String)>, key: LinkKey) -> Result<Self, InvalidValue> {
        if let Some((name, _)) = pairs.iter().find(|(name, _)| name == "tag" || name == "owner") {
            return Err(InvalidValue(format!(
                "`{name}` selects among links, so it is for /api/v1/stats and /api/v1/clicks."
            )));
        }
        Ok(Self { subject: Subject::Link(key), ..Self::read(pairs, &["domain"])? })
    }

    pub fn about_workspace(
        pairs: Vec<(String, String)>,
        domain: Option<Domain>,
    ) -> Result<Self, InvalidValue> {
        let mut query = Self::read(pairs, &["domain", "tag", "owner"])?;
        query.request.domain = domain;
        query.request.owners =
            query.get("owner").map(|owner| owner.to_ascii_lowercase().parse()).transpose()?;
        query.subject =
            query.get("tag").map_or(Subject::Everything, |tag| Subject::Tag(tag.into()));
        Ok(query)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str())
    }

    fn read(pairs: Vec<(String, String)>, of_route: &[&'static str]) -> Result<Self, InvalidValue> {
        let known = Vec::from_iter(
            P::OWN.iter().chain(&COMMON).map(|one| one.0).chain(of_route.iter().copied()),
        );
        let mut request = StatsRequest::default();
        for (index, (name, value)) in pairs.iter().enumerate() {
            if pairs[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(InvalidValue(format!("`{name}` can be given only once.")));
            }
            if let Some(by) = breakdown_named(name) {
                request.filters.push((by, value.trim().to_owned()));
            } else if known.contains(&name.as_str()) {
                set(&mut request, name, value)
                    .map_err(|cause| InvalidValue(format!("Cannot read `{name}`: {cause}.")))?;
            } else {
                let (known, filters) =
                    (known.join(", "), Vec::from_iter(breakdowns().map(|by| by.name)).join(", "));
                return Err(InvalidValue(format!(
                    "This route has no `{name}`. It takes {known}, and the filters {filters}."
                )));
            }
        }
        Ok(Self { subject: Subject::Everything, request, pairs, route: PhantomData })
    }
}

impl<P: Parameters> IntoParams for ClickQuery<P> {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let filters = breakdowns().map(|by| (by.name, "Only clicks with this value."));
        let parameter = |(name, description): (&str, &str)| {
            (ParameterBuilder::new().name(name).description(Some(description)))
                .parameter_in(ParameterIn::Query)
                .required(Required::False)
                .schema(Some(String::schema()))
                .build()
        };
        let (from, own) = P::OWN.split_at(1);
        [from, &COMMON, own].concat().into_iter().chain(filters).map(parameter).collect()
    }
}

fn set(request: &mut StatsRequest, name: &str, value: &str) -> Result<(), InvalidValue> {
    let period = &mut request.period;
    match name {
        "from" => period.from = Some(with_plus(value).parse()?),
        "to" => period.to = Some(with_plus(value).parse()?),
        "interval" => period.interval = value.parse()?,
        "tz" => period.zone = calendar::time_zone(&value.trim().replace(' ', "+"))?,
        "compare" if value.eq_ignore_ascii_case("previous") => request.compares = true,
        "compare" => return Err(InvalidValue::new("give previous")),
        "event" => request.event = Some(value.trim().to_owned()),
        _ => {}
    }
    Ok(())
}

/// Restores the `+` of a UTC offset, which arrives as a space unless it was escaped.
pub(crate) fn with_plus(text: &str) -> String {
    match text.rsplit_once(' ') {
        Some((time, offset)) if time.contains(':') => format!("{time}+{offset}"),
        _ => text.to_owned(),
    }
}
