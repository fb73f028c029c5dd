//! From the file's shape to a `Scenario` that cannot be wrong.

use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use regex::Regex;

use super::file::{self, File, OneOrMany, Source};
use super::inventory::{Folder, Inventory};
use super::position::{self, Mistake};
use super::{Expected, Run, Scenario, Shell, Signature, Step};
use crate::text;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(90 * 60);

struct Checker<'a> {
    source: &'a str,
    folder: Folder,
    sample_vars: Option<bool>,
}

pub(super) fn scenario(
    origin: &str,
    source: &str,
    folder: Option<&Path>,
) -> Result<Scenario, Mistake> {
    position::audit(source)?;
    let file: File =
        serde_yaml::from_str(source).map_err(|error| Mistake::from_parser(source, &error))?;
    let mut checker =
        Checker { source, folder: Folder::new(folder), sample_vars: file.sample_vars };

    let inventory = checker.inventory(&file.inventory, &["inventory"])?;
    let setup = checker.steps("setup", file.setup, &inventory)?;
    let steps = checker.steps("steps", file.steps, &inventory)?;
    if steps.is_empty() {
        return checker.refuse(&["steps"], "`steps` is empty, so there is nothing to test");
    }
    if !setup.iter().chain(&steps).any(|step| step.as_run().is_some()) {
        return checker
            .refuse(&["steps"], "no step runs a playbook; add one such as `run: cluster.yml`");
    }
    let group_name = text::regex(r"^\w[\w.-]*$");
    if let Some(group) = file.vars.keys().find(|group| !group_name.is_match(group)) {
        return checker.refuse(&["vars", group], format!("`{group}` is not a group's name"));
    }
    let errors = file
        .errors
        .into_iter()
        .map(|(name, signatures)| {
            Ok((name.clone(), checker.error(&name, signatures, steps.len())?))
        })
        .collect::<Result<IndexMap<_, _>, _>>()?;
    for (reference, outcome) in &file.expect {
        checker.reference(reference, &["expect", reference])?;
        if outcome != "success" && !errors.contains_key(outcome) {
            let hint =
                text::suggestion(outcome, errors.keys().map(String::as_str).chain(["success"]));
            let message =
                format!("`{outcome}` is neither `success` nor a name under `errors`{hint}");
            return checker.refuse(&["expect", reference], message);
        }
    }
    let timeout = match file.timeout.as_deref().map(humantime::parse_duration) {
        None => DEFAULT_TIMEOUT,
        Some(Ok(timeout)) if !timeout.is_zero() => timeout,
        Some(_) => {
            return checker.refuse(&["timeout"], "`timeout` is a time such as `45m` or `90s`");
        }
    };
    let file_name = Path::new(origin).file_name().unwrap_or_default().to_string_lossy();
    Ok(Scenario {
        name: file_name.trim_end_matches(".yml").trim_end_matches(".yaml").to_owned(),
        title: file.title,
        issue: file.issue,
        text: source.to_owned(),
        files: checker.folder.into_files(),
        var_groups: file.vars.into_keys().collect(),
        install: file.install,
        os: file.os,
        kubernetes: file.kubernetes,
        setup,
        steps,
        errors,
        expect: file
            .expect
            .into_iter()
            .map(|(key, outcome)| (key, Expected::from(outcome)))
            .collect(),
        quick: file.quick,
        timeout,
    })
}

impl Checker<'_> {
    fn refuse<T>(&self, path: &[&str], message: impl Into<String>) -> Result<T, Mistake> {
        Err(Mistake::at(self.source, path, message))
    }

    fn reference(&self, reference: &str, path: &[&str]) -> Result<(), Mistake> {
        if reference.is_empty()
            || reference.starts_with('-')
            || reference.contains(char::is_control)
        {
            return self.refuse(path, format!("`{reference}` is not a git ref"));
        }
        Ok(())
    }

    fn inventory(&mut self, source: &Source, path: &[&str]) -> Result<Inventory, Mistake> {
        match source {
            Source::Text(text) if text.trim().is_empty() => {
                self.refuse(path, "the inventory is empty")
            }
            Source::Text(text) if text::regex(r"^\S+\.(ini|ya?ml)$").is_match(text) => {
                self.refuse(path, format!("to name a file, write `inventory: {{path: {text}}}`"))
            }
            Source::Text(text) => Ok(Inventory::from_text(text)),
            Source::Path(location) => self
                .folder
                .inventory(&location.path)
                .or_else(|error| self.refuse(path, error.to_string())),
        }
    }

    fn steps(
        &mut self,
        section: &str,
        steps: Vec<file::Step>,
        inventory: &Inventory,
    ) -> Result<Vec<Step>, Mistake> {
        steps
            .into_iter()
            .enumerate()
            .map(|(index, step)| self.step([section, &index.to_string()], step, inventory))
            .collect()
    }

    fn step(
        &mut self,
        at: [&str; 2],
        step: file::Step,
        inventory: &Inventory,
    ) -> Result<Step, Mistake> {
        let kinds =
            [step.run.is_some(), step.shell.is_some(), step.forget.is_some(), step.stop.is_some()];
        if kinds.iter().filter(|&&given| given).count() != 1 {
            return self
                .refuse(&at, "a step has exactly one of `run`, `shell`, `forget` and `stop`");
        }
        for (key, given, kind, is_kind) in [
            ("ref", step.reference.is_some(), "run", kinds[0]),
            ("without", step.without.is_some(), "run", kinds[0]),
            ("inventory", step.inventory.is_some(), "run", kinds[0]),
            ("until", step.until.is_some(), "run", kinds[0]),
            ("host", step.host.is_some(), "shell", kinds[1]),
            ("name", step.name.is_some(), "shell", kinds[1]),
        ] {
            if given && !is_kind {
                return self
                    .refuse(&[at[0], at[1], key], format!("only a `{kind}` step has `{key}`"));
            }
        }
        if let Some(script) = step.shell {
            let Some(host) = step.host else {
                return self.refuse(&at, "a `shell` step needs `host`: a node, or `controller`");
            };
            if script.trim().is_empty() {
                return self.refuse(&at, "the script is empty");
            }
            return Ok(Step::Shell(Shell {
                name: step.name.unwrap_or_else(|| "shell".into()),
                host,
                script,
            }));
        }
        let Some(command) = step.run else {
            return Ok(step.stop.map_or(Step::ForgetFacts, Step::Stop));
        };
        if let Some(reference) = &step.reference {
            self.reference(reference, &[at[0], at[1], "ref"])?;
        }
        let args = self.arguments(&command, &[at[0], at[1], "run"])?;
        let mut inventory = match &step.inventory {
            Some(source) => self.inventory(source, &[at[0], at[1], "inventory"])?,
            None => inventory.clone(),
        };
        if let Err(error) = self.folder.attach(&args, &mut inventory) {
            return self.refuse(&[at[0], at[1], "run"], error.to_string());
        }
        Ok(Step::Run(Run {
            sample_vars: self.sample_vars.unwrap_or(!inventory.has_group_vars()),
            command,
            args,
            reference: step.reference,
            without: step.without.unwrap_or_default(),
            inventory,
            until: step.until,
        }))
    }

    fn arguments(&self, command: &str, path: &[&str]) -> Result<Vec<String>, Mistake> {
        let Some(args) = shlex::split(command) else {
            return self.refuse(path, "this command has a quote that is never closed");
        };
        let inventory = text::regex("^(-i|--inventory)");
        match args.first().map(String::as_str) {
            None => self.refuse(path, "`run` needs a playbook, such as `cluster.yml`"),
            Some("ansible-playbook") => {
                self.refuse(path, "leave out `ansible-playbook`: `run` is its arguments")
            }
            _ if args.iter().any(|word| inventory.is_match(word)) => {
                self.refuse(path, "leave out `-i`: respray adds the scenario's `inventory`")
            }
            _ => Ok(args),
        }
    }

    fn error(
        &self,
        name: &str,
        signatures: OneOrMany<file::Signature>,
        steps: usize,
    ) -> Result<Vec<Signature>, Mistake> {
        match signatures {
            _ if name == "success" => {
                self.refuse(&["errors", name], "an error cannot be named `success`")
            }
            OneOrMany::One(one) => Ok(vec![self.signature(one, steps, &["errors", name])?]),
            OneOrMany::Many(many) if many.is_empty() => {
                self.refuse(&["errors", name], "this list is empty")
            }
            OneOrMany::Many(many) => many
                .into_iter()
                .enumerate()
                .map(|(index, one)| {
                    self.signature(one, steps, &["errors", name, &index.to_string()])
                })
                .collect(),
        }
    }

    fn signature(
        &self,
        signature: file::Signature,
        steps: usize,
        path: &[&str],
    ) -> Result<Signature, Mistake> {
        let file::Signature { task, message, regex, host, step } = signature;
        let below = |key| [path, &[key]].concat();
        for (key, value) in
            [("task", &task), ("message", &message), ("regex", &regex), ("host", &host)]
        {
            if value.as_ref().is_some_and(|value| value.trim().is_empty()) {
                return self
                    .refuse(&below(key), format!("`{key}` is empty; give it or leave it out"));
            }
        }
        if task.is_none() && message.is_none() && regex.is_none() {
            return self.refuse(path, "an error needs a `task`, a `message` or a `regex`");
        }
        if message.is_some() && regex.is_some() {
            return self.refuse(&below("regex"), "give `message` or `regex`, not both");
        }
        if step.is_some_and(|step| !(1..=steps).contains(&step)) {
            return self.refuse(
                &below("step"),
                format!("`step` counts `steps` from 1, and there are {steps}"),
            );
        }
        match regex.as_deref().map(Regex::new).transpose() {
            Ok(regex) => Ok(Signature { task, message, regex, host, step }),
            Err(error) => self.refuse(&below("regex"), error.to_string()),
        }
    }
}
