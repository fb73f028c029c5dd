//! A hunt's progress, its result, and the report of each finding.

use std::path::Path;

use super::{changes, markdown};
use crate::error::Result;
use crate::hunt::{Finding, Sort, State, Status};
use crate::text;
use crate::trial::Saved;

pub(crate) fn sort(sort: Sort) -> &'static str {
    match sort {
        Sort::Passed => "passed",
        Sort::Refused => "refused by kubespray on purpose",
        Sort::Known => "known to the catalogue",
        Sort::Inconclusive => "inconclusive",
        Sort::Finding => "met a finding",
    }
}

pub(crate) fn progress(state: &State) -> String {
    let cases = text::count(state.counts().values().sum(), "case");
    let findings = text::count(state.findings.len(), "finding");
    format!("{cases}, {} of {} tasks run, {findings}", state.tasks_run(), state.all_tasks)
}

pub(crate) fn describe(state: &State, folder: &Path) -> String {
    let counts =
        state.counts().into_iter().map(|(kind, count)| format!("\n  {count} {}", sort(kind)));
    let finding = |Finding { name, cause, cases, status, .. }: &Finding| {
        let status = match status {
            Status::Pending => "not confirmed yet; the same command goes on with it",
            Status::Confirmed => "confirmed",
            Status::FalseAlarm => "a false alarm",
        };
        let (path, cases) = (folder.join(format!("{name}.yml")), text::count(*cases, "case"));
        format!("\n{}: {cause}\n  {cases}, {status}", path.display())
    };
    let lines = counts.chain(state.findings.iter().map(finding));
    text::printable(&format!(
        "At {:.9}: {}{}",
        state.commit,
        progress(state),
        String::from_iter(lines)
    ))
}

pub(crate) fn report(finding: &Finding, saved: &Saved, twin: Option<&Saved>) -> Result<String> {
    let mut text = String::new();
    if finding.status != Status::Confirmed {
        text += "**This is not shrunk or confirmed yet, so do not file it as it is.**\n\n";
    }
    if let Some(twin) = twin {
        let section = Vec::from_iter(changes::between(twin, saved)?);
        let differences =
            markdown::block("text", &text::shorten(&changes::describe(&section, true), 20_000));
        let steps =
            Vec::from_iter(twin.details.steps.iter().map(|step| markdown::inline(&step.title)));
        text += &format!(
            "No task fails, but the scenario below leaves another cluster than {} does:\n\n{differences}\n\n",
            steps.join(" and then ")
        );
    }
    Ok(text + &markdown::render(saved, None)?.0)
}
