//! Why a trial ends before it has a verdict.

use crate::error::Error;
use crate::verdict::{Cause, Fault};

pub(super) type Result<T, E = Stop> = std::result::Result<T, E>;

#[derive(Debug)]
pub(super) enum Stop {
    /// The trial gets a record. `place` is the part of `setup` that it ended in.
    Inconclusive {
        cause: Box<Cause>,
        place: Option<String>,
    },
    /// The scenario is wrong, so there is no record.
    Usage(String),
    Interrupted,
}

impl Stop {
    /// Gives a commit's error the cause that the caller knows it to have.
    pub fn as_cause(cause: fn(String) -> Cause) -> impl FnOnce(Error) -> Self {
        move |error| match error {
            Error::Commit(detail) => cause(detail).into(),
            other => other.into(),
        }
    }

    /// For an error of `Lab::lost_container` or `Lab::unmodelled`.
    pub fn container_lost(error: Error) -> Self {
        Cause::ContainerLost { detail: error.to_string() }.into()
    }

    /// The machine's trouble has nothing to do with the step that it came in.
    pub fn at(self, place: String) -> Self {
        match self {
            Self::Inconclusive { cause, .. } if cause.fault() == Fault::Commit => {
                Self::Inconclusive { cause, place: Some(place) }
            }
            other => other,
        }
    }
}

impl From<Cause> for Stop {
    fn from(cause: Cause) -> Self {
        Self::Inconclusive { cause: Box::new(cause), place: None }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        match error {
            Error::Usage(complaint) => Self::Usage(complaint),
            Error::Commit(detail) => Cause::UnsupportedCommit { detail }.into(),
            Error::Machine(detail) => Cause::Machine { detail }.into(),
            Error::Interrupted => Self::Interrupted,
        }
    }
}
