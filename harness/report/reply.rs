//! What `triage` has found, as a reply to the report. The answer comes first.

use super::markdown::{block, inline};
use super::{public, terminal, vouching};
use crate::scenario::FILE_LINE;
use crate::text;
use crate::triage::{Halt, MASTER, Request, Stage, Triaged};
use crate::trial::Record;
use crate::verdict::Outcome;

/// `gaps` is what stood in for the parts that the report lacks.
pub(crate) fn render(request: &Request, found: &Triaged, gaps: &[String]) -> String {
    let mut parts = vec![answer(request, found)];
    if found.scenario.is_some() && request.draft.errors.is_empty() {
        parts.push("The report shows no error, so the one that was met may be another bug.".into());
    }
    parts.extend(found.halt.iter().map(|halt| missing(found.stage, halt)));
    parts
        .extend(found.answer.iter().map(|answer| block("text", &terminal::bisect_finding(answer))));
    let confirmation = found.shrunk.as_ref().and_then(|shrunk| shrunk.confirmation.as_ref());
    match &found.scenario {
        Some(scenario) => {
            parts.extend(confirmation.map(trial));
            parts.push(format!("{FILE_LINE} `scenario.yml`:"));
            parts.push(block("yaml", &scenario.to_yaml()));
            for (name, content) in &scenario.files {
                parts.push(format!("{FILE_LINE} {}:", inline(name)));
                parts.push(block("", &String::from_utf8_lossy(content)));
            }
            parts.push("`respray run scenario.yml` repeats each line of its `expect`.".into());
        }
        None => {
            parts.push("This scenario was made from the report. Is it like your cluster?".into());
            parts.push(block("yaml", &text::shorten(&request.draft.text, 20_000)));
        }
    }
    if !gaps.is_empty() {
        let lines: Vec<_> = gaps.iter().map(|gap| format!("- {}", inline(gap))).collect();
        parts.push(format!("What was guessed:\n\n{}", lines.join("\n")));
    }
    parts.join("\n\n") + "\n"
}

fn answer(request: &Request, found: &Triaged) -> String {
    let at = inline(&request.reference);
    let (Some(_), Some(shrunk)) = (&found.scenario, &found.shrunk) else {
        return match &found.halt {
            Some(Halt::NotReproduced(record)) if record.outcome != Outcome::Inconclusive => {
                format!("**This did not reproduce at {at}.**")
            }
            _ => format!("**It is not known whether this reproduces at {at}.**"),
        };
    };
    let commit = found.answer.as_ref().and_then(|answer| Some((answer.commit.as_ref()?, answer)));
    let commit = commit.map(|(commit, answer)| {
        let number = answer.summaries.first().and_then(|summary| summary.pull_request);
        let pull = number.map(|number| format!(" (#{number})")).unwrap_or_default();
        format!(" It was {} by {commit:.9}{pull}.", if answer.fix { "fixed" } else { "introduced" })
    });
    let master = found.master.as_ref().map(|record| {
        let outcome = match record.outcome {
            Outcome::Success if record.partial => "gets past the failing task",
            Outcome::Success => "passes",
            Outcome::KnownError => "still has it",
            Outcome::UnknownFailure => "fails in another way",
            Outcome::Inconclusive => "could not be judged",
        };
        format!(" {MASTER} ({:.9}) {outcome}.", record.commit)
    });
    let (commit, master) = (commit.unwrap_or_default(), master.unwrap_or_default());
    format!("**This reproduces at {at}.{commit}{master}** It takes {}.", shrunk.after)
}

fn missing(stage: Stage, halt: &Halt) -> String {
    let left = match stage {
        Stage::Shrink => {
            "The scenario is not confirmed, master was not tried, and no commit is named"
        }
        Stage::Master => "master was not tried, and no commit is named",
        Stage::Bisect => "No commit is named",
    };
    let why = match halt {
        Halt::NotReproduced(record) => return trial(record),
        Halt::NoPassingRelease(tried) => {
            let each = tried.iter().map(|one| format!("\n{}: {}", one.reference, one.verdict()));
            format!("no release that was tried passes{}", each.collect::<String>())
        }
        Halt::Refused(refusal) => terminal::describe_refusal(refusal),
        Halt::Failed(error) => error.to_string(),
    };
    format!("{left}:\n\n{}", block("text", &text::shorten(&why, 3000)))
}

/// A trial's outcome, its failure and what it vouches for.
fn trial(record: &Record) -> String {
    let [text] = public::show_record(record, |record| {
        let manner = if record.stock { " with stock Ansible" } else { "" };
        let doubt = vouching::doubt(&record.findings);
        let mut lines =
            vec![format!("At {}{manner}: {}{doubt}", record.reference, record.verdict())];
        lines.extend(record.reason.iter().map(|reason| text::shorten(reason, 1500)));
        if let Some(failure) = &record.failure {
            lines.extend(failure.task.iter().map(|task| format!("TASK [{task}]")));
            lines.push(text::abridge(&failure.message, 1500));
        }
        lines.push(vouching::as_text(record));
        [block("text", &lines.join("\n"))]
    });
    text
}
