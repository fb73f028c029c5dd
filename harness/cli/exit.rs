//! Exit statuses.

use crate::error::Error;
use crate::trial::Record;
use crate::verdict::Outcome;

/// All was as expected.
pub const OK: u8 = 0;
/// Some trial was not as expected.
pub const MISMATCH: u8 = 1;
/// The command line or a scenario is wrong.
pub const USAGE: u8 = 2;
/// respray could not tell, and nothing else was amiss.
pub const INCONCLUSIVE: u8 = 3;
pub const INTERRUPTED: u8 = 130;

/// From `probe`, for `git bisect run`: this commit cannot be judged.
pub const PROBE_SKIP: u8 = 125;
/// From `probe`: stop the search. git would read any lower status as a verdict.
pub const PROBE_ABORT: u8 = 128;

pub(super) fn of_error(error: &Error) -> u8 {
    match error {
        Error::Usage(_) => USAGE,
        Error::Commit(_) | Error::Machine(_) => INCONCLUSIVE,
        Error::Interrupted => INTERRUPTED,
    }
}

pub(super) fn of_trials(records: &[Record]) -> u8 {
    let amiss = || records.iter().filter(|record| !record.matched);
    match amiss().any(|record| record.outcome != Outcome::Inconclusive) {
        true => MISMATCH,
        false if amiss().next().is_some() => INCONCLUSIVE,
        false => OK,
    }
}
