//! From a scenario's text and folder to a `Scenario` that cannot be wrong.

use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use regex::{Regex, regex};

use super::definition::{self, Definition};
use super::inventory::{Folder, Inventory};
use super::mistake::{Mistake, refuse};
use super::{Expected, Run, Scenario, Signature, Step};
use crate::text;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(90 * 60);

pub(super) fn scenario(
    origin: &str,
    source: &str,
    folder: Option<&Path>,
) -> Result<Scenario, Mistake> {
    let definition = definition::read(source)?;
    let mut folder = Folder::new(folder);
    let inventory = inventory(&mut folder, &definition.inventory, &["inventory"])?;
    let mut checker = StepChecker { folder, inventory, sample_vars: definition.sample_vars };
    let setup = checker.steps("setup", &definition.setup)?;
    let steps = checker.steps("steps", &definition.steps)?;
    if steps.is_empty() {
        return refuse(&["steps"], "`steps` is empty, so there is nothing to test");
    }
    if !setup.iter().chain(&steps).any(|step| step.as_run().is_some()) {
        return refuse(&["steps"], "no step runs a playbook; add one such as `run: cluster.yml`");
    }
    if let Some(group) =
        definition.vars.keys().find(|group| !regex!(r"^\w[\w.-]*$").is_match(group))
    {
        return refuse(&["vars", group], format!("`{group}` is not a group's name"));
    }
    let errors = definition
        .errors
        .iter()
        .map(|(name, signatures)| Ok((name.clone(), error(name, signatures, steps.len())?)))
        .collect::<Result<IndexMap<_, _>, Mistake>>()?;
    expectations(&definition)?;
    mirrors(&definition)?;
    if definition.timeout.is_some_and(|timeout| timeout.is_zero()) {
        return refuse(&["timeout"], "`timeout` is a time such as `45m` or `90s`");
    }
    let file_name = Path::new(origin).file_name().unwrap_or_default().to_string_lossy();
    Ok(Scenario {
        name: file_name.trim_end_matches(".yml").trim_end_matches(".yaml").to_owned(),
        title: definition.title,
        issue: definition.issue,
        text: source.to_owned(),
        files: checker.folder.into_files(),
        var_groups: definition.vars.into_keys().collect(),
        install: definition.install,
        os: definition.os.unwrap_or_default(),
        kubernetes: definition.kubernetes,
        setup,
        steps,
        errors,
        expect: definition.expect,
        quick: definition.quick,
        timeout: definition.timeout.unwrap_or(DEFAULT_TIMEOUT),
    })
}

fn expectations(definition: &Definition) -> Result<(), Mistake> {
    for (key, outcome) in &definition.expect {
        reference(key, &["expect", key])?;
        if let Expected::Error(name) = outcome
            && !definition.errors.contains_key(name)
        {
            let known = definition.errors.keys().map(String::as_str).chain(["success"]);
            let hint = text::suggestion(name, known);
            let message = format!("`{name}` is neither `success` nor a name under `errors`{hint}");
            return refuse(&["expect", key], message);
        }
    }
    Ok(())
}

fn mirrors(definition: &Definition) -> Result<(), Mistake> {
    for (url, mirror) in &definition.mirrors {
        let is_web = |url: url::Url| ["http", "https"].contains(&url.scheme());
        if !url::Url::parse(url).is_ok_and(is_web) {
            let message = "a mirror is a URL, such as `http://mirror.example.test:8080`";
            return refuse(&["mirrors", url], message);
        }
        if mirror.lacks.iter().any(|name| name.trim().is_empty()) {
            return refuse(&["mirrors", url], "an entry of `lacks` is empty");
        }
    }
    Ok(())
}

fn reference(reference: &str, path: &[&str]) -> Result<(), Mistake> {
    if reference.is_empty() || reference.starts_with('-') || reference.contains(char::is_control) {
        return refuse(path, format!("`{reference}` is not a git ref"));
    }
    Ok(())
}

fn inventory(
    folder: &mut Folder,
    written: &definition::Inventory,
    path: &[&str],
) -> Result<Inventory, Mistake> {
    match written {
        definition::Inventory::Text(text) if text.trim().is_empty() => {
            refuse(path, "the inventory is empty")
        }
        definition::Inventory::Text(text) if regex!(r"^\S+\.(ini|ya?ml)$").is_match(text) => {
            refuse(path, format!("to name a file, write `inventory: {{path: {text}}}`"))
        }
        definition::Inventory::Text(text) => Ok(Inventory::from_text(text)),
        definition::Inventory::Path(location) => {
            folder.inventory(location).or_else(|error| refuse(path, error.to_string()))
        }
    }
}

struct StepChecker {
    folder: Folder,
    /// The scenario's own, which a step has unless it names another.
    inventory: Inventory,
    sample_vars: Option<bool>,
}

impl StepChecker {
    fn steps(&mut self, section: &str, steps: &[definition::Step]) -> Result<Vec<Step>, Mistake> {
        let check = |(index, step): (usize, &definition::Step)| {
            let index = index.to_string();
            match step {
                definition::Step::Run(run) => self.run(section, &index, run).map(Step::Run),
                definition::Step::Shell(shell) if shell.script.trim().is_empty() => {
                    refuse(&[section, &index], "the script is empty")
                }
                definition::Step::Shell(shell) => Ok(Step::Shell(shell.clone())),
                definition::Step::ForgetFacts => Ok(Step::ForgetFacts),
                definition::Step::Stop(host) => Ok(Step::Stop(host.clone())),
            }
        };
        steps.iter().enumerate().map(check).collect()
    }

    fn run(&mut self, section: &str, index: &str, run: &definition::Run) -> Result<Run, Mistake> {
        let at = |key| [section, index, key];
        if let Some(own) = &run.reference {
            reference(own, &at("ref"))?;
        }
        let args = arguments(run, &at("run"))?;
        let mut inventory = match &run.inventory {
            Some(own) => inventory(&mut self.folder, own, &at("inventory"))?,
            None => self.inventory.clone(),
        };
        if let Err(error) = self.folder.attach(&args, &mut inventory) {
            return refuse(&at("run"), error.to_string());
        }
        Ok(Run {
            sample_vars: self.sample_vars.unwrap_or(!inventory.has_group_vars()),
            command: run.command.clone(),
            args,
            reference: run.reference.clone(),
            without: run.without.clone(),
            inventory,
            until: run.until.clone(),
        })
    }
}

fn arguments(run: &definition::Run, path: &[&str]) -> Result<Vec<String>, Mistake> {
    let args = run.args().or_else(|error| refuse(path, error.to_string()))?;
    match args.first().map(String::as_str) {
        None => refuse(path, "`run` needs a playbook, such as `cluster.yml`"),
        Some("ansible-playbook") => {
            refuse(path, "leave out `ansible-playbook`: `run` is its arguments")
        }
        _ if args.iter().any(|word| regex!("^(-i|--inventory)").is_match(word)) => {
            refuse(path, "leave out `-i`: respray adds the scenario's `inventory`")
        }
        _ => Ok(args),
    }
}

fn error(
    name: &str,
    signatures: &[definition::Signature],
    steps: usize,
) -> Result<Vec<Signature>, Mistake> {
    if name == "success" {
        return refuse(&["errors", name], "an error cannot be named `success`");
    }
    if signatures.is_empty() {
        return refuse(&["errors", name], "this list is empty");
    }
    let check =
        |(index, one): (usize, _)| signature(one, steps, &["errors", name, &index.to_string()]);
    signatures.iter().enumerate().map(check).collect()
}

fn signature(
    written: &definition::Signature,
    steps: usize,
    path: &[&str],
) -> Result<Signature, Mistake> {
    let definition::Signature { task, message, regex, host, step } = written.clone();
    let below = |key| [path, &[key]].concat();
    for (key, value) in [("task", &task), ("message", &message), ("regex", &regex), ("host", &host)]
    {
        if value.as_ref().is_some_and(|value| value.trim().is_empty()) {
            return refuse(&below(key), format!("`{key}` is empty; give it or leave it out"));
        }
    }
    if task.is_none() && message.is_none() && regex.is_none() {
        return refuse(path, "an error needs a `task`, a `message` or a `regex`");
    }
    if message.is_some() && regex.is_some() {
        return refuse(&below("regex"), "give `message` or `regex`, not both");
    }
    if step.is_some_and(|step| !(1..=steps).contains(&step)) {
        let message = format!("`step` counts `steps` from 1, and there are {steps}");
        return refuse(&below("step"), message);
    }
    match regex.as_deref().map(Regex::new).transpose() {
        Ok(regex) => Ok(Signature { task, message, regex, host, step }),
        Err(error) => refuse(&below("regex"), error.to_string()),
    }
}
