//! What `new` refuses, before it spends time on it.

use regex::regex;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::scenario::yaml;

pub(super) const LAB_HOSTS: usize = 100;
/// A draft may have more hosts than a lab, since it can be cut down afterwards.
pub(super) const MAX_HOSTS: usize = 1000;
const MAX_COMMANDS: usize = 100;
pub(super) const SCENARIO_BYTES: usize = 1 << 20;

fn refuse(what: String, advice: &str) -> Result<()> {
    Err(Error::Usage(format!("the report has {what}; {advice}")))
}

/// A name with a range in it, such as `w[1:500]`, counts for each of its hosts.
pub(super) fn hosts<'a>(names: impl Iterator<Item = &'a str>) -> Result<()> {
    let count = |name| {
        let ranges = regex!(r"\[(\d+):(\d+)\]").captures_iter(name);
        let sizes = ranges.map(|ends| {
            let [first, last] = [1, 2].map(|end| ends[end].parse().unwrap_or(usize::MAX));
            last.saturating_sub(first).saturating_add(1)
        });
        sizes.fold(1, usize::saturating_mul)
    };
    if names.map(count).fold(0, usize::saturating_add) <= MAX_HOSTS {
        return Ok(());
    }
    refuse(
        format!("more than {MAX_HOSTS} hosts, the most that respray reads"),
        &format!("keep those that the bug needs, at most {LAB_HOSTS} for a lab"),
    )
}

pub(super) fn commands(count: usize) -> Result<()> {
    if count <= MAX_COMMANDS {
        return Ok(());
    }
    refuse(format!("more than {MAX_COMMANDS} commands"), "keep those that lead to the bug")
}

pub(super) fn scenario(bytes: usize) -> Result<()> {
    if bytes <= SCENARIO_BYTES {
        return Ok(());
    }
    let what = format!(
        "more than {} MiB of hosts and variables, the most for a scenario",
        SCENARIO_BYTES >> 20
    );
    refuse(what, "keep those that the bug needs")
}

/// serde takes quadratic time over deep brackets, and the first parse stops at their limit.
pub(super) fn parse_yaml<T: DeserializeOwned>(text: &str) -> Option<T> {
    yaml::parse(text).ok()?;
    serde_yaml::from_str(text).ok()
}
