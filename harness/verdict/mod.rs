//! From results and known errors to an outcome. Pure.

mod cause;
pub(crate) mod cluster;
pub(crate) mod lab_state;
mod signature;
mod step;
mod wording;

use serde::{Deserialize, Serialize};

use crate::ansible::TaskResult;
use crate::scenario::Expected;

pub use crate::messages::Program;
pub use crate::released::{Ending, Observer};
pub use cause::{Cause, Contradiction, Fault};
pub use lab_state::LastWords;
pub use signature::{Difference, Nearest, classify, task_matches};
pub(crate) use step::{StepEnd, StepJudge};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Success,
    KnownError,
    UnknownFailure,
    Inconclusive,
}

/// One failure that ended a step.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// From 1; `None` in `setup`.
    pub step: Option<usize>,
    /// `None` for Ansible's own `ERROR!`, as is `host`.
    pub task: Option<String>,
    pub host: Option<String>,
    pub message: String,
    /// The task's file and line in kubespray.
    pub source: Option<String>,
}

impl Failure {
    /// For a result that is respray's own, and so has no source in kubespray.
    pub(crate) fn of(step: Option<usize>, result: &TaskResult) -> Self {
        let (task, host) = (Some(result.task.clone()), Some(result.host.clone()));
        Self { step, task, host, message: result.message.clone(), source: None }
    }
}

impl Outcome {
    /// `error` is the known error's name, if there was one.
    pub fn meets(self, error: Option<&str>, expected: &Expected) -> bool {
        match expected {
            Expected::Success => self == Self::Success,
            Expected::Error(name) => self == Self::KnownError && error == Some(name),
        }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests;
