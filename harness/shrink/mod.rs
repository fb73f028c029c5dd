//! From a scenario to the smallest one that still meets the same known error.

mod aim;
mod driver;
mod guesses;
mod output;
mod parts;
mod search;
mod shape;
mod trials;

use serde::Serialize;

use crate::kubespray::Revision;
use crate::progress::Progress;
use crate::scenario::{Definition, Scenario};
use crate::trial::Record;
use parts::Part;

pub(crate) use aim::{lacks_until, to_the_end};
pub(crate) use driver::{CONFIRMED, shrink};
pub(crate) use output::Output;

pub(crate) struct Request {
    pub scenario: Scenario,
    pub revision: Revision,
    /// With `None`, it is whatever failure the scenario meets.
    pub error: Option<String>,
    /// The steps of `setup` stay, even if the error comes on hosts that were never built.
    pub keeps_setup: bool,
    pub jobs: usize,
    pub output: Output,
}

/// Whoever shows the search as it goes.
pub(crate) trait Watcher {
    /// Trials are numbered from 1.
    fn progress(&self, trial: usize) -> Progress;
    fn tried(&self, trial: usize, size: Size, record: &Record);
    /// The output now holds a scenario of this size.
    fn improved(&self, size: Size);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) struct Size {
    pub hosts: usize,
    pub variables: usize,
    pub steps: usize,
}

impl Size {
    fn of(definition: &Definition) -> Self {
        let parts = definition.check().map(|checked| parts::of(definition, &checked));
        let count = |is: fn(&Part) -> bool| parts.iter().flatten().filter(|part| is(part)).count();
        Self {
            hosts: count(|part| matches!(part, Part::Host(_))),
            variables: count(|part| matches!(part, Part::Variable { .. })),
            steps: definition.setup.len() + definition.steps.len(),
        }
    }
}

/// What became of the scenario when one of the parts that are left was taken out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Without {
    /// The error did not come, or another did.
    ErrorGone,
    /// The error came, but the passing ref did not pass, so it may be another bug.
    PassingRefFails,
    /// It is no valid scenario or cluster.
    Invalid,
    Inconclusive,
    Untried,
}

/// How far the search came.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum End {
    /// No part can go, and a `--stock --fresh` trial has met the error.
    Confirmed,
    /// That last trial has not.
    NotConfirmed,
    /// The time was up, or the user interrupted it.
    Stopped,
}

#[derive(Debug, Serialize)]
pub(crate) struct Shrunk {
    pub end: End,
    /// `None` if it was stopped before any trial had met the error.
    pub error: Option<String>,
    pub before: Size,
    pub after: Size,
    /// What the output holds.
    #[serde(skip)]
    pub best: Definition,
    /// The ref of `expect` at which the result has been seen to pass.
    pub passes_at: Option<String>,
    pub remaining: Vec<Remaining>,
    pub trials: usize,
    /// The `--stock --fresh` trial.
    pub confirmation: Option<Record>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Remaining {
    pub part: String,
    pub without: Without,
}

/// The scenario as it was given does not do what it says, so there is nothing to keep.
pub(crate) enum Refusal {
    DoesNotFail(Box<Record>),
    DoesNotPass(Box<Record>),
}
