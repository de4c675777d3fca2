//! Reads a link's restrictions from Hopwell's own export.

use hopwell_core::{Effect, InvalidValue, Restriction};

use super::{Fields, settings::json};
use crate::{columns::Field, export::ExportedRestriction};

impl Fields<'_> {
    pub(super) fn restrictions(&self) -> Result<Vec<Restriction>, InvalidValue> {
        let listed: Vec<ExportedRestriction> =
            self.in_hopwell_format(Field::Restrictions, &mut Vec::new(), json)?;
        let mut restrictions: Vec<_> =
            listed.iter().filter_map(|it| Restriction::from_export(&it.kind, &it.reason)).collect();
        // Check the status too. The column of restrictions may be missing, and a link that is held
        // for a scan shows that only in its status.
        let is_withheld = restrictions.iter().any(|it| it.effect() <= Effect::Quarantine);
        if let Some(status) = self.withholding_status().filter(|_| !is_withheld) {
            restrictions.extend(Restriction::from_export(status, ""));
        }
        Ok(restrictions)
    }

    pub(super) fn withholding_status(&self) -> Option<&'static str> {
        ["blocked", "quarantined"].into_iter().find(|status| self.has_own_status(status))
    }
}
