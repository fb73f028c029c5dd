//! What a search knows about a trial that the trial itself cannot.

use super::{Record, Trial};
use crate::error::Result;
use crate::scenario::Expected;
use crate::verdict::Cause;

impl Record {
    /// For a commit that cannot run a scenario which other commits can. It has no evidence.
    pub(crate) fn refused(trial: &Trial, detail: String) -> Self {
        let mut record = Self::new(trial);
        record.give_up(Cause::ScenarioRefused { detail }, None);
        record
    }

    /// Changes what was expected, in the trial's folder too.
    pub(crate) fn set_expected(&mut self, expected: Expected) -> Result<()> {
        self.matched = self.outcome.meets(self.error.as_deref(), &expected);
        self.expected = expected;
        self.save()
    }
}
