//! `respray triage`.

use super::bisect::Console;
use super::filing::{list, write_new};
use super::{Context, UPSTREAM, args, drafting, exit};
use crate::error::{Error, Result};
use crate::report::reply;
use crate::scenario::{Files, Scenario, write};
use crate::triage::{Halt, Request, Triage};
use crate::verdict::Outcome;

pub(super) async fn triage(context: &Context, args: args::Triage) -> Result<u8> {
    let folder = &args.output;
    if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::Usage(format!(
            "{} is no empty folder; choose another",
            folder.display()
        )));
    }
    let mut report = drafting::read_issue(&args.issue)?;
    report.reference = args.reference;
    report.tree = drafting::tree_for(context, &report).await?;
    let draft = report.try_draft(false)?;
    let path = folder.join("draft.yml");
    write_new(context, &path, draft.text.into_bytes(), draft.files)?;
    list(context, "check what the report lacks", &draft.gaps);
    list(context, "replaced", &draft.replaced);
    let request = Request {
        draft: Scenario::load(&path)?,
        reference: report.broken_ref()?,
        jobs: args.jobs.get(),
        path: folder.join("scenario.yml"),
    };
    let mut runner = context.runner(UPSTREAM).await?;
    runner.conditions = args.versions.conditions();
    let searching = &Console { context, json: false };
    let found =
        Triage { runner: &runner, request: &request, shrinking: context, searching }.run().await;

    let reply = reply::render(&request, &found, &draft.gaps);
    // This is written after an interrupt too.
    write::beside(&folder.join("reply.md"), reply.clone().into_bytes(), Files::new())?;
    context.meter.out(&reply.lines().next().unwrap_or_default().replace("**", ""));
    context.meter.out(&format!("The reply is in {}.", folder.join("reply.md").display()));
    Ok(match found.halt {
        None if found.answer.is_some_and(|answer| answer.commit.is_some()) => exit::OK,
        Some(Halt::Failed(error)) => return Err(error),
        Some(Halt::NotReproduced(record)) if record.outcome != Outcome::Inconclusive => {
            exit::MISMATCH
        }
        _ => exit::INCONCLUSIVE,
    })
}
