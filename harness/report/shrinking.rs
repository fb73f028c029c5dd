//! What `shrink` has found, for a person to read.

use std::fmt::{self, Write};
use std::path::Path;

use crate::shrink::{End, Refusal, Shrunk, Size, Without};

const HEADINGS: [(Without, &str); 5] = [
    (Without::ErrorGone, "Shown to be needed, since the error does not come without it"),
    (
        Without::PassingRefFails,
        "Shown to be needed, since the passing ref does not pass without it",
    ),
    (Without::Invalid, "Kept, since no valid scenario is left without it"),
    (Without::Inconclusive, "Not shown to be needed: the trial without it was inconclusive"),
    (Without::Untried, "Not shown to be needed: no trial has left it out"),
];

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (hosts, variables) = (counted(self.hosts, "host"), counted(self.variables, "variable"));
        write!(f, "{hosts}, {variables} and {}", counted(self.steps, "step"))
    }
}

pub(crate) fn describe(shrunk: &Shrunk, file: &Path) -> String {
    let (Shrunk { before, after, trials, .. }, file) = (shrunk, file.display());
    let Some(error) = &shrunk.error else {
        return format!(
            "Stopped before any trial had met the error. {file} holds the whole scenario."
        );
    };
    let mut out =
        format!("{file} meets {error} with {after}, down from {before}, in {trials} trials.\n");
    for (without, heading) in HEADINGS {
        let parts = shrunk.remaining.iter().filter(|one| one.without == without);
        let lines: String = parts.map(|one| format!("  {}\n", one.part)).collect();
        if !lines.is_empty() {
            let _ = write!(out, "{heading}:\n{lines}");
        }
    }
    out += &match &shrunk.passes_at {
        Some(reference) => format!("It passes at {reference}.\n"),
        None => "It has not been seen to pass at any ref.\n".to_owned(),
    };
    match (shrunk.end, &shrunk.confirmation) {
        (End::Confirmed, _) => out + "Confirmed with --stock --fresh.",
        (_, Some(record)) => format!("{out}NOT CONFIRMED with --stock --fresh: {record}"),
        (_, None) => {
            out + "Stopped early: it may shrink further, and it is not confirmed with --stock --fresh."
        }
    }
}

pub(crate) fn describe_refusal(refusal: &Refusal) -> String {
    match refusal {
        Refusal::DoesNotFail(record) => {
            format!(
                "There is nothing to shrink, since the scenario does not meet the error:\n{record}"
            )
        }
        Refusal::DoesNotPass(record) => format!(
            "The scenario does not pass where its `expect` says; correct or remove that entry:\n{record}"
        ),
    }
}
