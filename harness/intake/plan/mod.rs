//! The scenario for a report: what it says, and a small default for each thing that it lacks.

mod hosts;
mod steps;
mod variables;

use indexmap::IndexSet;
use regex::regex;

use super::command::Command;
use super::conditions::{self, Needs};
use super::form::Part;
use super::inventory::Pasted;
use super::log::Logged;
use super::{Report, limits, prose, version};
use crate::error::Result;
use crate::privacy::Secrets;
use crate::scenario::definition::{Inventory, Signature, Step};
use crate::scenario::{Definition, Expected, Install, Os};
use crate::text::{self, regex};

/// The name of the known error in a new scenario.
const ERROR: &str = "reported";

/// The key that a gap's comment stands above.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Os,
    Inventory,
    Vars,
    Setup,
    Steps,
    Errors,
    Expect,
}

impl Key {
    fn name(self) -> &'static str {
        match self {
            Self::Os => "os",
            Self::Inventory => "inventory",
            Self::Vars => "vars",
            Self::Setup => "setup",
            Self::Steps => "steps",
            Self::Errors => "errors",
            Self::Expect => "expect",
        }
    }
}

pub(super) struct Plan<'a> {
    report: &'a Report,
    pub inventory: Pasted,
    commands: Vec<Command>,
    failure: Option<Logged>,
    needs: Needs,
    os: Os,
    setup: Vec<Step>,
    pub reference: String,
    /// The report lists no hosts, so the role of each is a guess.
    has_made_up_hosts: bool,
    has_made_up_command: bool,
    gaps: IndexSet<(Key, String)>,
}

impl<'a> Plan<'a> {
    pub fn new(report: &'a Report, inventory: Pasted, commands: Vec<Command>) -> Result<Self> {
        limits::commands(commands.len())?;
        let failure = report.failure();
        let (needs, os, setup, reference, gaps) = Default::default();
        let has_made_up_hosts = inventory.hosts.is_empty();
        let has_made_up_command = commands.is_empty();
        let mut plan = Self {
            report,
            inventory,
            commands,
            failure,
            needs,
            os,
            setup,
            reference,
            has_made_up_hosts,
            has_made_up_command,
            gaps,
        };
        plan.fill_task();
        plan.fill_commands();
        limits::hosts(plan.tested().subjects().into_iter())?;
        plan.fill_needs();
        plan.fill_inventory();
        plan.fill_variables();
        plan.fill_limit();
        plan.fill_answers();
        plan.fill_setup();
        plan.fill_reference();
        plan.fill_os();
        match &plan.failure {
            None if report.is_rehearsal() => {}
            None => {
                let run = format!("run this with --ref {} to see one", plan.reference);
                let gap = format!("the report shows no failure, so there is no known error; {run}");
                plan.add_gap(Key::Errors, gap);
            }
            Some(Logged { task: None, is_ansibles_own: false, .. }) => {
                plan.add_gap(Key::Errors, "the log has no TASK line, so any task matches")
            }
            Some(Logged { message, .. }) if message.trim().is_empty() => {
                plan.add_gap(Key::Errors, "the log has no message, so any failure there matches")
            }
            Some(_) => {}
        }
        Ok(plan)
    }

    fn add_gap(&mut self, key: Key, what: impl Into<String>) {
        self.gaps.insert((key, what.into()));
    }

    pub fn add_inventory_gaps(&mut self, gaps: Vec<String>) {
        self.gaps.extend(gaps.into_iter().map(|gap| (Key::Inventory, gap)));
    }

    pub fn gaps(&self) -> Vec<String> {
        self.gaps.iter().map(|(_, gap)| gap.clone()).collect()
    }

    fn tested(&self) -> &Command {
        self.commands.last().expect("there is at least the default")
    }

    /// Where no log names the failing task, a sentence may.
    fn fill_task(&mut self) {
        let is_known = |failure: &Logged| failure.task.is_some() || failure.is_ansibles_own;
        if let Some(tree) = &self.report.tree
            && !self.failure.as_ref().is_some_and(is_known)
            && let sentences = prose::on_failing_tasks(&self.report.sentences())
            && !sentences.is_empty()
            && let Some(task) = conditions::task_named(&sentences, tree)
        {
            self.failure.get_or_insert_default().task = Some(task);
            self.add_gap(Key::Errors, "the failing task is taken from the report's sentences");
        }
    }

    fn fill_needs(&mut self) {
        // An inventory on this machine is whole, so it lacks nothing that the task needs.
        let tree = self.report.tree.as_ref().filter(|_| self.report.site.is_none());
        let task = self.failure.as_ref().and_then(|failure| failure.task.as_deref());
        if let Some((task, tree)) = task.zip(tree) {
            self.needs = conditions::needs_of(task, self.tested().playbook, tree);
        }
    }

    /// kubespray runs on Debian 12 from v2.23.
    fn default_os(&self) -> Os {
        let readme = self.report.tree.as_ref().and_then(|tree| tree.texts.get("README.md"));
        let is_older = match readme {
            Some(text) => text.contains("Bullseye") && !text.contains("Bookworm"),
            None => regex!(r"^(v|release-)2\.(1\d|2[0-2])\b").is_match(&self.reference),
        };
        if is_older { Os::Debian11 } else { Os::default() }
    }

    fn fill_os(&mut self) {
        let text = self.report.form.get(Part::Os).to_lowercase();
        let exact = [
            (r"bullseye|debian\D{0,12}11", Os::Debian11),
            (r"bookworm|debian\D{0,12}12", Os::Debian12),
            (r"trixie|debian\D{0,12}13", Os::Debian13),
            (r"jammy|ubuntu\D{0,12}22\.04", Os::Ubuntu2204),
            (r"noble|ubuntu\D{0,12}24\.04", Os::Ubuntu2404),
            (r"rocky\D{0,18}9\b", Os::Rocky9),
            (r"alma\D{0,18}9\b", Os::AlmaLinux9),
        ];
        if let Some((_, os)) = exact.iter().find(|(pattern, _)| regex(pattern).is_match(&text)) {
            self.os = *os;
            return;
        }
        self.os = self.default_os();
        // An older Ubuntu gets the Debian that it comes from.
        if regex!(r"buster|focal|bionic|debian\D{0,12}10|ubuntu\D{0,3}(18|20)").is_match(&text) {
            self.os = Os::Debian11;
        }
        let theirs =
            if text.trim().is_empty() { "names no system" } else { "names another system" };
        self.add_gap(Key::Os, format!("the report {theirs}; {} is the nearest", self.os));
    }

    fn fill_reference(&mut self) {
        let stated = version::stated(self.report.form.get(Part::Version)).or_else(|| {
            let told = version::told(&self.report.sentences())?;
            if self.report.reference.is_none() {
                self.add_gap(Key::Expect, format!("{told} is taken from the report's sentences"));
            }
            Some(told)
        });
        self.reference = self.report.reference.clone().or(stated).unwrap_or_else(|| {
            self.add_gap(Key::Expect, "the report names no commit; master stands in");
            "master".into()
        });
    }

    /// The steps and the known error, over this inventory.
    pub fn definition(&self, inventory: Inventory, secrets: &mut Secrets) -> Definition {
        let mut definition = Definition::new(super::NAME, inventory);
        definition.title.clone_from(&self.report.title);
        definition.setup.clone_from(&self.setup);
        definition.steps = self.commands.iter().map(|command| Step::run(&command.line())).collect();
        definition.errors.extend(self.signature(secrets).map(|known| (ERROR.into(), vec![known])));
        definition
    }

    fn signature(&self, secrets: &mut Secrets) -> Option<Signature> {
        let failure = self.failure.as_ref();
        let failure =
            failure.filter(|failure| failure.task.is_some() || !failure.message.is_empty())?;
        // Every failure must match, so the signature names a host only if no other failed with it.
        let host = failure
            .host
            .as_deref()
            .filter(|host| self.inventory.hosts.contains(*host) && !self.has_made_up_hosts)
            .filter(|_| !failure.with_others);
        // Roles have moved and been renamed more often than their tasks.
        let task = failure
            .task
            .as_deref()
            .map(|task| task.split_once(" : ").map_or(task, |(_, name)| name));
        // The signature is a part of the message, and a part of a secret would not be found.
        let message = secrets.text(&failure.message);
        let task = task.map(|task| secrets.text(task));
        Some(Signature::of_failure(task.as_deref(), host, &message))
    }

    /// Adds the rest, which must keep its words even if a host or a password is one of them.
    pub fn add_public_parts(&self, definition: &mut Definition) {
        definition.issue.clone_from(&self.report.url);
        definition.os = Some(self.os);
        // Only Debian can be built without a registry.
        let is_debian = [Os::Debian11, Os::Debian12, Os::Debian13].contains(&self.os);
        definition.os_fallback = (!is_debian).then(|| self.default_os());
        let in_log = regex!(r"kubernetes_sigs[./]kubespray");
        if self.tested().collection
            || self.report.form.places(Part::Output).any(|text| in_log.is_match(text))
        {
            definition.install = Install::Collection;
        }
        let outcome = match definition.errors.is_empty() {
            true => self.report.is_rehearsal().then_some(Expected::Success),
            false => Some(Expected::Error(ERROR.into())),
        };
        definition.expect.extend(outcome.map(|outcome| (self.reference.clone(), outcome)));
        definition.reset_layout();
        for (key, gap) in &self.gaps {
            definition.comment(key.name(), &format!("Check: {}.", text::fold(gap)));
        }
    }
}
