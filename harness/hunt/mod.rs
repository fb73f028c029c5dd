//! Searching the inventories and commands that kubespray's docs allow for bugs that nobody knows.

mod driver;
mod findings;
mod order;
mod scenarios;
mod sorting;
mod space;
mod state;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Duration;

use crate::error::Result;
use crate::kubespray::Revision;
use crate::scenario::Scenario;
use crate::shrink;
use crate::trial::Saved;

pub(crate) use driver::hunt;
pub(crate) use sorting::Sort;
pub(crate) use state::{Finding, State, Status};

pub(crate) struct Request {
    pub revision: Revision,
    pub seed: u64,
    /// This hunt takes the part of this number, from 1, of so many.
    pub partition: (usize, usize),
    pub from: Option<Scenario>,
    /// The catalogue's errors are findings too.
    pub rediscover: bool,
    pub jobs: usize,
    /// The caller ends the hunt after this time. In its last third the findings come first.
    pub time: Duration,
    pub folder: PathBuf,
}

/// Whoever shows the hunt as it goes, and writes its reports.
pub(crate) trait Watcher: shrink::Watcher {
    /// `case` is in words.
    fn sorted(&self, case: &str, sort: Sort, state: &State);
    /// The text of a finding's report. A silent one has a twin.
    fn report(&self, finding: &Finding, saved: &Saved, twin: Option<&Saved>) -> Result<String>;
}
