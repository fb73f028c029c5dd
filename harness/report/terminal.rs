//! A trial's verdict for a person to read.

use std::fmt::Write;

use super::vouching;
use crate::bisect::{Answer, Refusal};
use crate::text;
use crate::trial::{Provenance, Record};
use crate::verdict::{Failure, Outcome};

const MESSAGE_CHARS: usize = 1500;

/// `ok`, `MISMATCH` or `INCONCLUSIVE`.
pub fn label(record: &Record) -> &'static str {
    match record.outcome {
        _ if record.matched => "ok",
        Outcome::Inconclusive => "INCONCLUSIVE",
        _ => "MISMATCH",
    }
}

/// The outcome against the expectation, in one line.
pub fn headline(record: &Record) -> String {
    let expectation = if record.matched {
        "as expected".to_owned()
    } else {
        format!("but expected {}", record.expected)
    };
    let doubt = vouching::doubt(&record.findings);
    text::printable(&format!("{}, {expectation}{doubt}", record.verdict()))
}

/// How the trial was run, in one line.
pub fn manner(record: &Record) -> String {
    let source = record.real.as_ref().map(|real| format!(" from {}", real.source));
    let mut how = vec![
        format!("{} tier{}", record.kubernetes, source.unwrap_or_default()),
        match record.speedups_off.as_slice() {
            _ if record.stock => "stock Ansible".into(),
            [] => "with speed-ups".into(),
            off => format!("without the speed-ups {}", off.join(" ")),
        },
    ];
    how.extend(vouching::kubernetes(&record.findings));
    how.extend(record.checkpoint.then(|| "from a checkpoint".into()));
    how.extend(record.partial.then(|| "partial".into()));
    let (dirty, time) = (vouching::dirty(record), text::duration(record.seconds));
    format!("{:.9}{dirty} in {time}; {}", record.commit, how.join(", "))
}

pub(super) fn stand_ins(real: &Provenance) -> String {
    if real.stand_ins.is_empty() { "none".into() } else { real.stand_ins.join(", ") }
}

/// What `respray run` prints for the trial, with no secret removed.
impl std::fmt::Display for Record {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&describe(self))
    }
}

pub fn describe(record: &Record) -> String {
    let mut out = format!("{}: {}\n", record.name(), headline(record));
    let mut field = |name: &str, value: &str| {
        let value = text::abridge(value.trim(), MESSAGE_CHARS).replace('\n', "\n            ");
        let _ = writeln!(out, "  {name:<10}{value}");
    };
    field("ran", &manner(record));
    if let Some(real) = &record.real {
        if !real.parts.is_empty() {
            field("programs", &real.parts.join("\n"));
        }
        field("stand-ins", &stand_ins(real));
    }
    for (name, lines) in vouching::parts(record) {
        field(name, &lines.join("\n"));
    }
    if !record.variables.is_empty() {
        let lines = record.variables.iter().map(|(name, value)| format!("{name}: {value}"));
        field("variables", &lines.collect::<Vec<_>>().join("\n"));
    }
    if let Some(reason) = &record.reason {
        field("reason", reason);
    }
    if let Some(failure) = &record.failure {
        field("task", failure.task.as_deref().unwrap_or("none: Ansible's own error"));
        failure.source.iter().for_each(|source| field("source", source));
        failure.host.iter().for_each(|host| field("host", host));
        field("message", &failure.message);
        let others: Vec<_> = record
            .failures
            .iter()
            .filter(|other| *other != failure)
            .filter_map(|other| other.host.as_deref())
            .collect();
        if !others.is_empty() {
            field("also on", &others.join(", "));
        }
    }
    for (name, text) in vouching::causes(record) {
        field(name, &text);
    }
    if let Some(nearest) = &record.nearest {
        field("nearest", &nearest.error);
        for difference in &nearest.differences {
            let found = text::shorten(&difference.found, 200);
            field(
                "differs",
                &format!(
                    "in {}: expected `{}`, found `{found}`",
                    difference.field, difference.expected
                ),
            );
        }
    }
    field("evidence", &record.dir.to_string_lossy());
    if let Some(failure) =
        record.failure.as_ref().filter(|_| record.outcome == Outcome::UnknownFailure)
    {
        out += "To make this a known error, add to the scenario:\n\n";
        out += &errors_block(failure, record.failures.len() == 1);
    }
    text::printable(out.trim_end())
}

fn errors_block(failure: &Failure, one_host: bool) -> String {
    let host = failure.host.as_deref().filter(|_| one_host);
    crate::scenario::definition::errors_block(
        "new-error",
        failure.task.as_deref(),
        host,
        &failure.message,
    )
}

pub(crate) fn describe_refusal(refusal: &Refusal) -> String {
    match refusal {
        Refusal::WrongEnds { error, ends } => {
            let seen = ends.iter().map(|end| format!("\n{} gave {end}", end.reference));
            format!("--good must give success and --bad {error}, but:{}", String::from_iter(seen))
        }
        Refusal::ChangeIsOlder { commit, older, newer } => {
            format!(
                "{commit:.9} is an ancestor of {older} and acts like {newer}; choose an older end"
            )
        }
    }
}

/// With no path of this machine in it.
pub fn bisect_finding(answer: &Answer) -> String {
    let change = format!("{} {}", if answer.fix { "fixed" } else { "introduced" }, answer.error);
    let mut out = match &answer.commit {
        Some(commit) => format!("{commit} {change}\n"),
        None if answer.flaky => format!(
            "The failure is flaky, so no commit is named: one commit gave different results.\n\
             Search with --repeat N, where N runs are sure to show {} at least once.\n",
            answer.error
        ),
        None => format!("Skipped commits hide which of these {change}:\n"),
    };
    for summary in &answer.summaries {
        let _ = writeln!(out, "  {:.9} {}", summary.commit, summary.subject);
        if let Some(number) = summary.pull_request.filter(|_| answer.commit.is_some()) {
            let _ = writeln!(out, "  pull request #{number}");
        }
    }
    for record in &answer.proof {
        let role = match &answer.commit {
            Some(commit) if *commit == record.commit => "commit",
            Some(_) => "parent",
            None => "trial of",
        };
        let _ = writeln!(out, "  {role} {:.9}: {}", record.commit, record.verdict());
    }
    text::printable(&out)
}

pub fn describe_bisect(answer: &Answer) -> String {
    let evidence: String = answer
        .proof
        .iter()
        .map(|record| format!("  evidence {}\n", record.dir.display()))
        .collect();
    format!(
        "{}{evidence}{} trials in {}",
        bisect_finding(answer),
        answer.trials,
        text::duration(answer.seconds)
    )
}
