//! The words, for every report, on what a result vouches for and on what caused a failure.

use indexmap::IndexMap;

use crate::trial::{Findings, Record};
use crate::verdict::{LastWords, Outcome, Program};

/// One line for each release: its programs, then the release and its source.
fn by_release(programs: &[Program]) -> Vec<String> {
    let mut groups: IndexMap<String, Vec<&str>> = IndexMap::new();
    for program in programs {
        let release = format!("{} from {}", program.release(), program.source);
        groups.entry(release).or_default().push(&program.name);
    }
    groups.iter().map(|(release, names)| format!("{} {release}", names.join(", "))).collect()
}

/// Such as `real kubeadm 1.34.3 for 1.35.4`, for a result's one line.
pub(super) fn kubernetes(findings: &Findings) -> Option<String> {
    let kubeadm = findings.programs.iter().filter(|program| program.name == "kubeadm");
    let releases: Vec<_> = kubeadm.map(Program::release).collect();
    (!releases.is_empty()).then(|| format!("real kubeadm {}", releases.join(" and ")))
}

/// What follows the name of a commit that is not quite what ran.
pub(super) fn dirty(record: &Record) -> &'static str {
    if record.dirty { " with uncommitted edits" } else { "" }
}

/// What follows an outcome that the release which kubespray asks for may not give.
pub(super) fn doubt(findings: &Findings) -> &'static str {
    if findings.other_minor.is_empty() { "" } else { " (by another minor's program)" }
}

/// The real programs and the stand-ins of the default tier, each under its heading.
pub(super) fn parts(record: &Record) -> Vec<(&'static str, Vec<String>)> {
    let Findings { programs, downloads, stand_ins, .. } = &record.findings;
    let mut parts = Vec::new();
    let real = [by_release(programs), downloads.clone()].concat();
    if !real.is_empty() {
        parts.push(("real", real));
    }
    if record.real.is_none() && !stand_ins.is_empty() {
        let judged = |name: &String| match programs.iter().any(|program| program.name == *name) {
            true => format!("{name} (the real one judges its settings)"),
            false => name.clone(),
        };
        let names: Vec<_> = stand_ins.iter().map(judged).collect();
        parts.push(("stand-ins", vec![names.join(", "), "No workload ran.".into()]));
    } else if !stand_ins.is_empty() {
        parts.push(("stand-ins", vec![stand_ins.join(", ")]));
    }
    parts
}

pub(super) fn as_text(record: &Record) -> String {
    let part = |(heading, lines): (_, Vec<String>)| format!("{heading}:\n  {}", lines.join("\n  "));
    parts(record).into_iter().map(part).collect::<Vec<_>>().join("\n")
}

/// What was down, why a failure may be false, and each warning, under its heading.
pub(super) fn causes(record: &Record) -> Vec<(&'static str, String)> {
    let Findings { last_words, other_minor, .. } = &record.findings;
    let heading = if record.outcome == Outcome::Success { "down" } else { "cause" };
    let is_told = |words: &&LastWords| {
        let said = words.lines.join("\n");
        record.failure.as_ref().is_some_and(|failure| failure.message.contains(&said))
    };
    let mut causes: Vec<_> = last_words
        .iter()
        .filter(|words| !is_told(words))
        .map(|words| (heading, words.to_string()))
        .collect();
    if !other_minor.is_empty() {
        let programs = by_release(other_minor).join("; ");
        let text =
            format!("The release that kubespray asks for may not refuse this. It met {programs}.");
        causes.push(("doubt", text));
    }
    causes.extend(record.warnings.iter().map(|warning| ("warning", warning.clone())));
    causes
}
