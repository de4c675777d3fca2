//! Statements about a list of links.

use hopwell_core::LinkId;

use crate::{Statement, driver::sql, value::ToValue};

/// Every list has this length, so that engines prepare only one statement.
const IDS_AT_ONCE: usize = 50;

/// Returns one statement for each part of `links`. In `text`, `{links}` stands for that part.
pub(crate) fn among(text: &str, params: &[&dyn ToValue], links: &[LinkId]) -> Vec<Statement> {
    let places = (1..=IDS_AT_ONCE).map(|number| format!("${}", params.len() + number));
    let text = text.replace("{links}", &format!("({})", Vec::from_iter(places).join(", ")));
    let statement = |some: &[LinkId]| {
        let ids = some.iter().cycle().take(IDS_AT_ONCE).map(|id| id as &dyn ToValue);
        sql(text.clone(), &Vec::from_iter(params.iter().copied().chain(ids)))
    };
    links.chunks(IDS_AT_ONCE).map(statement).collect()
}
