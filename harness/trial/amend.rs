//! What a search knows about a trial that the trial itself cannot.

use super::{Fault, Record, Trial, evidence};
use crate::error::Result;
use crate::scenario::Expected;

impl Record {
    /// For a commit that cannot run a scenario which other commits can. It has no evidence.
    pub(crate) fn refused(trial: &Trial, reason: String) -> Self {
        let mut record = Self::new(trial);
        record.give_up(Fault::Commit, reason);
        record
    }

    /// Changes what was expected, in the trial's folder too.
    pub(crate) fn set_expected(&mut self, expected: Expected) -> Result<()> {
        self.matched = self.outcome.meets(self.error.as_deref(), &expected);
        self.expected = expected;
        match self.dir.is_dir() {
            true => evidence::write_json(&self.dir, evidence::RECORD, self),
            false => Ok(()),
        }
    }
}
