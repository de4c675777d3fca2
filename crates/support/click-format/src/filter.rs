//! A query's filters, with labels in place of texts.

use hopwell_core::{Dimension, Traits};

use crate::{Label, facts::Fact};

/// Selects the facts that have one of some values in a dimension.
pub struct Filter {
    pub(crate) dimension: Dimension,
    /// In ascending order.
    pub(crate) labels: Vec<Label>,
    wants_unknown: bool,
}

impl Filter {
    /// `labels` are those of the values in any letter case.
    pub fn new(dimension: Dimension, values: &[String], mut labels: Vec<Label>) -> Self {
        labels.sort_unstable();
        let wants_unknown = values.iter().any(|value| value.eq_ignore_ascii_case(Traits::UNKNOWN));
        Self { dimension, labels, wants_unknown }
    }

    #[inline]
    pub(crate) fn matches(&self, fact: &Fact) -> bool {
        fact.label(self.dimension).map_or(self.wants_unknown, |label| self.has(label))
    }

    #[inline]
    pub(crate) fn has(&self, label: Label) -> bool {
        self.labels.binary_search(&label).is_ok()
    }
}
