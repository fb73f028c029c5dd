//! Writing a finding as soon as it is met, and then shrinking and confirming it.

use std::path::PathBuf;

use super::driver::Hunt;
use super::sorting;
use super::state::{Finding, Status};
use crate::cache;
use crate::changes::Change;
use crate::error::{Context, Error, Result};
use crate::scenario::definition::Signature;
use crate::scenario::{Definition, Expected, Scenario};
use crate::shrink::{self, End, Output};
use crate::trial::{Options, Saved};
use crate::verdict::Outcome;

const ERROR: &str = "failure";
const FOUND: &str = "Found by `respray hunt`. It is not confirmed.";
const CONFIRMED: &str = "Found by `respray hunt`, and confirmed with --stock --fresh.";
const FALSE_ALARM: &str = "`respray hunt` met this once, and it did not come again.";

impl Hunt<'_> {
    fn path(&self, name: &str, ending: &str) -> PathBuf {
        self.request.folder.join(format!("{name}{ending}"))
    }

    /// Gives the scenario a place in the folder, in that of any that it had before.
    fn write(&self, name: &str, definition: &Definition, note: &str) -> Result<()> {
        let output = Output::replacing(&self.path(name, ".yml"))?;
        output.write(&output.adopt(definition.clone())?, note)
    }

    fn report(&self, finding: &Finding, saved: &Saved, twin: Option<&Saved>) -> Result<()> {
        let text = self.watcher.report(finding, saved, twin)?;
        cache::write_whole(&self.path(&finding.name, ".md"), text.as_bytes())
    }

    /// The new finding, unless there is one of this cause.
    fn enter(&self, cause: String, words: &str, is_silent: bool) -> Option<Finding> {
        let findings = &mut self.state.borrow_mut().findings;
        if let Some(known) = findings.iter_mut().find(|known| known.cause == cause) {
            known.cases += 1;
            return None;
        }
        let slug = sorting::slug(words);
        let mut names = [slug.clone()].into_iter().chain((2..).map(|n| format!("{slug}-{n}")));
        let name = names.find(|name| findings.iter().all(|other| other.name != *name))?;
        findings.push(Finding { name, cause, cases: 1, status: Status::Pending, is_silent });
        findings.last().cloned()
    }

    pub fn keep_failure(&self, definition: &Definition, saved: &Saved) -> Result<()> {
        let Some(failure) = sorting::failure_of(&saved.record) else { return Ok(()) };
        let hosts = saved.details.steps.iter().flat_map(|step| &step.hosts);
        let cause = sorting::cause(failure, &Vec::from_iter(hosts.map(|host| host.name.clone())));
        let words = failure.task.as_deref().unwrap_or(&cause).to_owned();
        let Some(finding) = self.enter(cause, &words, false) else { return Ok(()) };
        let mut found = definition.clone();
        // The case's own title names values that shrinking will take out.
        found.title = Some(format!("{words} fails"));
        if failure.step.is_none() {
            found.steps = std::mem::take(&mut found.setup);
        }
        let failures = saved.record.failures.iter().chain([failure]);
        let signatures =
            failures.map(|one| Signature::of_failure(one.task.as_deref(), None, &one.message));
        let known = found.errors.entry(ERROR.into()).or_default();
        signatures.for_each(|one| known.extend((!known.contains(&one)).then_some(one)));
        found.expect.insert(self.request.revision.commit.clone(), Expected::Error(ERROR.into()));
        self.write(&finding.name, &found, FOUND)?;
        self.report(&finding, saved, None)
    }

    /// Each pair is the case's own and then its twin's.
    pub fn keep_silent(
        &self,
        definitions: [&Definition; 2],
        saved: [&Saved; 2],
        first: &Change,
    ) -> Result<()> {
        let cause = format!("{} differs", first.name);
        let Some(finding) = self.enter(cause.clone(), &cause, true) else { return Ok(()) };
        self.write_pair(&finding.name, definitions, FOUND)?;
        self.report(&finding, saved[0], Some(saved[1]))
    }

    fn write_pair(&self, name: &str, definitions: [&Definition; 2], note: &str) -> Result<()> {
        for (name, definition) in [name.to_owned(), format!("{name}-twin")].iter().zip(definitions)
        {
            let mut definition = definition.clone();
            definition.expect.insert(self.request.revision.commit.clone(), Expected::Success);
            self.write(name, &definition, note)?;
        }
        Ok(())
    }

    pub async fn settle(&self, at: usize) -> Result<()> {
        let finding = self.state.borrow().findings[at].clone();
        let confirmed = match finding.is_silent {
            true => self.confirm_silent(&finding).await?,
            false => self.shrink(&finding).await?,
        };
        let mut state = self.state.borrow_mut();
        // Other cases may have met it meanwhile.
        let finding = &mut state.findings[at];
        finding.status = if confirmed.is_some() { Status::Confirmed } else { Status::FalseAlarm };
        match confirmed {
            Some((saved, twin)) => self.report(finding, &saved, twin.as_ref())?,
            None => {
                std::fs::remove_file(self.path(&finding.name, ".md")).usage("remove a report")?
            }
        }
        state.save(&self.request.folder)
    }

    /// The trial that confirms the smallest scenario, if one does.
    async fn shrink(&self, finding: &Finding) -> Result<Option<(Saved, Option<Saved>)>> {
        let path = self.path(&finding.name, ".yml");
        let scenario = Scenario::load(&path)?;
        let found = scenario.definition()?;
        let (revision, error) = (self.request.revision.clone(), Some(ERROR.to_owned()));
        let output = Output::replacing(&path)?;
        // The docs allow an operation only on a cluster that has been built.
        let request =
            shrink::Request { scenario, revision, error, keeps_setup: true, jobs: 1, output };
        // A shrink that cannot begin takes its file away.
        let shrunk =
            shrink::shrink(self.runner, &request, self.watcher).await.or_else(|error| {
                if !path.exists() {
                    self.write(&finding.name, &found, FOUND)?;
                }
                Err(error)
            })?;
        match shrunk {
            Ok(shrunk) if shrunk.end == End::Stopped => Err(Error::Interrupted),
            Ok(shrink::Shrunk { end: End::Confirmed, confirmation: Some(record), .. }) => {
                Ok(Some((Saved::open(&record.dir)?, None)))
            }
            _ => self.write(&finding.name, &found, FALSE_ALARM).map(|()| None),
        }
    }

    /// A smaller pair could differ for another reason, so this one is confirmed as it is.
    async fn confirm_silent(&self, finding: &Finding) -> Result<Option<(Saved, Option<Saved>)>> {
        let main = Definition::load(&self.path(&finding.name, ".yml"))?;
        let twin = Definition::load(&self.path(&finding.name, "-twin.yml"))?;
        let stock = || Options { stock: true, fresh: true, ..Options::default() };
        let (saved, of_twin) =
            (self.trial(&main, stock(), true).await?, self.trial(&twin, stock(), true).await?);
        let both_pass = [&saved, &of_twin].iter().all(|one| one.record.outcome == Outcome::Success);
        let is_it = |change: &Change| finding.cause == format!("{} differs", change.name);
        let is_confirmed = both_pass && self.differences(&of_twin, &saved)?.iter().any(is_it);
        self.write_pair(
            &finding.name,
            [&main, &twin],
            if is_confirmed { CONFIRMED } else { FALSE_ALARM },
        )?;
        Ok(is_confirmed.then_some((saved, Some(of_twin))))
    }
}
