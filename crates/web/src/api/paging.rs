//! The query of a list that has pages and no filters.

use std::str::FromStr;

use serde::Deserialize;
use utoipa::IntoParams;

use super::{ApiResult, extract};
use crate::problem::Problem;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(crate) struct Paging {
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

impl Paging {
    pub fn limit(&self) -> ApiResult<usize> {
        Ok(extract::page_limit(self.limit.as_deref())?)
    }

    pub fn cursor<T: FromStr>(&self) -> ApiResult<Option<T>> {
        self.cursor.as_deref().map(str::parse).transpose().map_err(|_| Self::invalid_cursor())
    }

    pub fn invalid_cursor() -> Problem {
        Problem::invalid("`cursor` must be the `next_cursor` of an earlier page, unchanged.")
    }

    /// Truncates `items`, which was fetched with `limit + 1`, and returns the next page's cursor.
    pub fn cut<T, C: ToString>(
        items: &mut Vec<T>,
        limit: usize,
        cursor: impl Fn(&T) -> C,
    ) -> Option<String> {
        let has_more = items.len() > limit;
        items.truncate(limit);
        items.last().filter(|_| has_more).map(|last| cursor(last).to_string())
    }
}
