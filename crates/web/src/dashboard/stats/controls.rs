//! A report's period, time zone and filters. All of them are kept in the page's address.

use hopwell_core::{Dimension, calendar};
use hopwell_service::{
    Service,
    stats::{Selection, StatsRequest, breakdown_named, breakdowns},
};

use super::{
    label::Label,
    range::{self, Range},
};
use crate::dashboard::{FieldErrors, Frame, urls::QueryParams};

pub(in crate::dashboard) struct Controls {
    /// Its time zone is the report's.
    pub frame: Frame,
    /// The page's full path.
    pub page: String,
    /// What names the report's subject, and what these controls have set.
    pub params: QueryParams,
    pub range: Range,
    pub errors: FieldErrors,
}

/// An active filter.
pub(in crate::dashboard) struct Chip {
    pub name: &'static str,
    pub value: Label,
    pub without: String,
}

/// A link that changes one query parameter.
pub(in crate::dashboard) struct OptionLink {
    pub label: &'static str,
    pub address: String,
    pub is_current: bool,
}

impl Controls {
    /// `path` is relative to the dashboard's root. `subject` holds the parameters that say whose
    /// report it is, and `selections` decide where "all time" starts.
    pub async fn read(
        service: &Service,
        mut frame: Frame,
        path: &str,
        query: &QueryParams,
        subject: &QueryParams,
        selections: &[&Selection],
    ) -> Self {
        let (mut params, mut errors) = (view_of(query).joined(subject), FieldErrors::default());
        if let Some(name) = params.get("tz") {
            let zone = calendar::time_zone(&name.trim().replace(' ', "_"));
            let zone = errors
                .check("tz", zone.map_err(|_| "Choose a time zone, such as Europe/Berlin or UTC."));
            frame.zone = zone.unwrap_or(frame.zone);
        } else if frame.zone_name() != "UTC" {
            // The links on the page then give the same report to a colleague in another time zone.
            params = params.with("tz", frame.zone_name());
        }
        let mut first_days = Vec::new();
        for selection in selections.iter().filter(|_| params.get("range") == Some(range::ALL_TIME))
        {
            let first_day = service.stats.first_day(selection, &frame.zone).await;
            first_days.extend(first_day.unwrap_or(Some(hopwell_service::stats::FIRST_DAY)));
        }
        let now = service.now().to_zoned_datetime(frame.zone.clone());
        let range = Range::chosen(&params, now, first_days.into_iter().min(), &mut errors);
        Self { page: format!("{}{path}", frame.root), frame, params, range, errors }
    }

    pub fn request(&self) -> StatsRequest {
        StatsRequest {
            period: self.range.period.clone(),
            filters: self.filters().map(|(by, value)| (by, value.to_owned())).collect(),
            compares: self.params.get("range") != Some(range::ALL_TIME),
            months_back: self.range.months_back,
            event: self.params.get("event").map(str::to_owned),
            ..StatsRequest::default()
        }
    }

    pub fn filters(&self) -> impl Iterator<Item = (Dimension, &str)> {
        breakdowns().filter_map(|by| Some((by, self.params.get(by.name)?)))
    }

    /// Returns the parameters that these controls have set, for a link to another report.
    pub fn view(&self) -> QueryParams {
        view_of(&self.params)
    }

    pub fn with(&self, name: &str, value: &str) -> String {
        self.params.with(name, value).at(&self.page)
    }

    pub fn chips(&self) -> Vec<Chip> {
        let chip = |name, key, value| Chip {
            name,
            value,
            without: self.params.without(&[key]).at(&self.page),
        };
        let filters =
            self.filters().map(|(by, value)| chip(by.singular, by.name, Label::new(by, value)));
        let event =
            self.params.get("event").map(|event| chip("Conversion", "event", Label::plain(event)));
        filters.chain(event).collect()
    }

    pub fn presets(&self) -> Vec<OptionLink> {
        let rest = self.params.without(&range::PARAMS);
        let presets = range::PRESETS.iter().map(|preset| OptionLink {
            label: preset.label,
            address: rest.with("range", preset.name).at(&self.page),
            is_current: preset.label == self.range.label,
        });
        presets.collect()
    }

    pub fn intervals(&self) -> Vec<OptionLink> {
        let intervals = self.range.intervals.iter().map(|&interval| OptionLink {
            label: interval.name(),
            address: self.with("interval", interval.name()),
            is_current: interval == self.range.period.interval,
        });
        intervals.collect()
    }

    /// Returns the parameters that the form for the days must pass on.
    pub fn apart_from_range(&self) -> QueryParams {
        self.params.without(&range::PARAMS)
    }

    /// Returns the parameters that the form for the time zone must pass on.
    pub fn apart_from_zone(&self) -> QueryParams {
        self.params.without(&["tz"])
    }
}

fn view_of(query: &QueryParams) -> QueryParams {
    query.keeping(|name| {
        ["tz", "event"].contains(&name)
            || range::PARAMS.contains(&name)
            || breakdown_named(name).is_some()
    })
}
