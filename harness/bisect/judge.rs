//! What a trial says about its commit.

use crate::error::{Error, Result};
use crate::scenario::{Expected, Scenario};
use crate::trial::{Fault, Record};
use crate::verdict::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Judgement {
    Good,
    Bad,
    Skip,
}

impl Judgement {
    /// A search needs good commits as much as bad ones, so neither is a mismatch.
    pub(crate) fn expected(self, error: &str) -> Expected {
        match self {
            Self::Good => Expected::Success,
            Self::Bad | Self::Skip => Expected::Error(error.to_owned()),
        }
    }
}

/// Bad is the known error and nothing else. Trouble with the machine is no judgement.
pub fn judge(record: &Record, error: &str) -> Result<Judgement> {
    match record.outcome {
        Outcome::Success => Ok(Judgement::Good),
        Outcome::KnownError if record.error.as_deref() == Some(error) => Ok(Judgement::Bad),
        _ if record.fault == Some(Fault::Machine) => {
            Err(Error::Machine(record.reason.clone().unwrap_or_default()))
        }
        _ => Ok(Judgement::Skip),
    }
}

/// The error to look for: the one asked for, or the scenario's only one.
pub fn choose_error(scenario: &Scenario, asked: Option<&str>) -> Result<String> {
    let names: Vec<_> = scenario.errors.keys().map(String::as_str).collect();
    match (asked, &names[..]) {
        (Some(name), _) => scenario.require_error(name).map(|()| name.to_owned()),
        (None, [only]) => Ok((*only).to_owned()),
        (None, []) => {
            Err(Error::Usage(format!("{} has no `errors`, so no commit can be bad", scenario.name)))
        }
        (None, _) => {
            Err(Error::Usage(format!("choose an error with --error: {}", names.join(", "))))
        }
    }
}
