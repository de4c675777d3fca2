//! The SQL that lists the dimensions. Each is a column of `clicks` and a facet of `rollups`.

use hopwell_core::{Dimension, Traits};

use crate::{
    db::{Db, Result},
    places,
};

/// Facet 0 holds the totals.
pub(crate) fn facet(dimension: Dimension) -> u8 {
    places::facet(dimension).unwrap_or(dimension.number + 1)
}

/// Returns the expression for a click's value in a dimension's facet.
pub(crate) fn value(dimension: Dimension) -> String {
    places::value(dimension).unwrap_or_else(|| format!("toString(`{}`)", dimension.name))
}

/// Returns the condition for a row of `facet` and `value` that is worth keeping. The clicks without a
/// value in an extra dimension are found by subtraction.
pub(crate) fn has_value() -> String {
    let (fixed, places, unknown) = (Dimension::FIXED, places::REGIONS, Traits::UNKNOWN);
    format!("(facet <= {fixed} OR facet >= {places} OR value != '{unknown}')")
}

impl Db {
    /// Adds a column for each extra dimension that lacks one. The schema's version stays, so that
    /// nodes that do not know the dimension keep running.
    pub async fn add_dimension_columns(&self) -> Result<()> {
        for Dimension { name, .. } in self.dimensions.iter().filter(|it| it.is_extra()) {
            let unknown = Traits::UNKNOWN;
            let sql = format!(
                "ALTER TABLE clicks
                 ADD COLUMN IF NOT EXISTS `{name}` LowCardinality(String) DEFAULT '{unknown}'"
            );
            self.query(&sql).execute().await?;
        }
        Ok(())
    }

    pub fn dimension_columns(&self) -> String {
        self.list(|dimension| format!("`{}`", dimension.name))
    }

    /// Lists the arrays of `inbox.traits` under their columns' names. A batch from an older node
    /// has no array for an extra dimension.
    pub fn inbox_traits(&self) -> String {
        self.list(|dimension| {
            let (array, name) = (format!("traits[{}]", dimension.number + 1), dimension.name);
            match dimension.is_extra() {
                true => format!("arrayResize({array}, size, '{}') AS `{name}`", Traits::UNKNOWN),
                false => format!("{array} AS `{name}`"),
            }
        })
    }

    /// Returns the arrays that turn a click into a row of `facet` and `value` for each dimension.
    pub fn facet_arrays(&self) -> String {
        format!("[{}] AS value, [{}] AS facet", self.list(value), self.facets())
    }

    /// Returns a query for `facet`, `value` and `people`, over the clicks that meet a condition. It
    /// also has a column `folded`, by whose expression the people are counted apart.
    ///
    /// Making a row for each click and dimension is slow. So the clicks are first counted by the
    /// columns whose values go together, which leaves few rows.
    pub fn breakdowns_of_many(&self, folded: &str, condition: &str) -> String {
        let (place, rest) = self.dimensions.split_at(Dimension::REFERRER.index());
        let (referrer, rest) = rest.split_at(1);
        let selects = [place, referrer, rest].map(|some| {
            let columns = list(some, |dimension| format!("`{}`", dimension.name));
            let (values, facets) = (list(some, value), list(some, |it| facet(it).to_string()));
            format!(
                "SELECT folded, facet, value, people FROM (
                     SELECT {folded} AS folded, {columns}, count() AS people FROM clicks
                     WHERE NOT is_bot AND {condition} GROUP BY folded, {columns}
                 ) ARRAY JOIN [{values}] AS value, [{facets}] AS facet"
            )
        });
        selects.join(" UNION ALL ")
    }

    pub fn facets(&self) -> String {
        self.list(|dimension| facet(dimension).to_string())
    }

    pub fn list(&self, item: impl Fn(Dimension) -> String) -> String {
        list(self.dimensions, item)
    }
}

fn list(dimensions: &[Dimension], item: impl Fn(Dimension) -> String) -> String {
    dimensions.iter().copied().map(item).collect::<Vec<_>>().join(", ")
}
