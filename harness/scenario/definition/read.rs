//! From a scenario's text to its definition.

use std::time::Duration;

use super::{Definition, Inventory, Layout, Mirror, Run, Signature, Step, Variables};
use crate::scenario::file::{self, File, OneOrMany, Source};
use crate::scenario::mistake::{self, Mistake, refuse};
use crate::scenario::yaml::{self, Data, Value};
use crate::scenario::{Files, Shell};

/// The definition has no name and no files yet.
pub(in crate::scenario) fn read(source: &str) -> Result<Definition, Mistake> {
    let documents = yaml::parse(source)?;
    let mut whole = Value::null();
    if let Some(document) = documents.first() {
        mistake::check_keys(document, &mut Vec::new())?;
        whole = Value::from_node(document)?;
    }
    // serde checks the shape. It reads YAML 1.2, so the variables are taken from `whole`.
    let file: File = serde_yaml::from_str(source)?;
    let mut definition = Definition {
        name: String::new(),
        title: file.title,
        issue: file.issue,
        os: whole.get("os").map(|_| file.os),
        os_fallback: file.os_fallback,
        install: file.install,
        kubernetes: file.kubernetes,
        sample_vars: file.sample_vars,
        quick: file.quick,
        timeout: file.timeout.as_deref().map(timeout).transpose()?,
        inventory: file.inventory.into(),
        vars: file.vars.into_keys().map(|group| variables(group, &whole)).collect(),
        mirrors: file.mirrors.into_iter().map(mirror).collect(),
        setup: steps("setup", file.setup)?,
        steps: steps("steps", file.steps)?,
        errors: file.errors.into_iter().map(|(name, all)| (name, signatures(all))).collect(),
        expect: file.expect.into_iter().map(|(key, outcome)| (key, outcome.into())).collect(),
        files: Files::new(),
        layout: Layout::default(),
    };
    definition.layout = Layout::read(source, documents.first(), definition.sections());
    Ok(definition)
}

fn timeout(text: &str) -> Result<Duration, Mistake> {
    humantime::parse_duration(text)
        .or_else(|_| refuse(&["timeout"], "`timeout` is a time such as `45m` or `90s`"))
}

fn mirror((url, written): (String, Option<file::Mirror>)) -> (String, Mirror) {
    (url, Mirror { lacks: written.map(|mirror| mirror.lacks).unwrap_or_default() })
}

fn variables(group: String, whole: &Value) -> (String, Variables) {
    let Some(own) = whole.get("vars").and_then(|vars| vars.get(&group)) else {
        return (group, Variables::new());
    };
    let variable = |(name, value): (&str, &Value)| {
        let mut value = value.clone();
        // `!unsafe` on a group means each template in it, and a group has no tag of its own here.
        let may_have_template = !matches!(value.data, Data::Typed(_)) && name != "<<";
        if own.tag.as_deref() == Some("!unsafe") && may_have_template {
            value.tag.get_or_insert_with(|| "!unsafe".into());
        }
        (name.to_owned(), value)
    };
    let all = own.entries().map(variable).collect();
    (group, all)
}

fn steps(section: &str, steps: Vec<file::Step>) -> Result<Vec<Step>, Mistake> {
    steps
        .into_iter()
        .enumerate()
        .map(|(index, one)| step(section, &index.to_string(), one))
        .collect()
}

fn step(section: &str, index: &str, step: file::Step) -> Result<Step, Mistake> {
    let (is_run, is_shell) = (step.run.is_some(), step.shell.is_some());
    let kinds = [is_run, is_shell, step.forget.is_some(), step.stop.is_some()];
    if kinds.iter().filter(|&&given| given).count() != 1 {
        let message = "a step has exactly one of `run`, `shell`, `forget` and `stop`";
        return refuse(&[section, index], message);
    }
    for (key, given, kind, is_kind) in [
        ("ref", step.reference.is_some(), "run", is_run),
        ("without", step.without.is_some(), "run", is_run),
        ("inventory", step.inventory.is_some(), "run", is_run),
        ("until", step.until.is_some(), "run", is_run),
        ("host", step.host.is_some(), "shell", is_shell),
        ("name", step.name.is_some(), "shell", is_shell),
    ] {
        if given && !is_kind {
            return refuse(&[section, index, key], format!("only a `{kind}` step has `{key}`"));
        }
    }
    if let Some(script) = step.shell {
        let Some(host) = step.host else {
            let message = "a `shell` step needs `host`: a node, or `controller`";
            return refuse(&[section, index], message);
        };
        let name = step.name.unwrap_or_else(|| Shell::DEFAULT_NAME.into());
        return Ok(Step::Shell(Shell { name, host, script }));
    }
    let Some(command) = step.run else {
        return Ok(step.stop.map_or(Step::ForgetFacts, Step::Stop));
    };
    Ok(Step::Run(Run {
        command,
        reference: step.reference,
        without: step.without.unwrap_or_default(),
        inventory: step.inventory.map(Inventory::from),
        until: step.until,
    }))
}

fn signatures(written: OneOrMany<file::Signature>) -> Vec<Signature> {
    let all = match written {
        OneOrMany::One(one) => vec![one],
        OneOrMany::Many(many) => many,
    };
    let signature = |file::Signature { task, message, regex, host, step }| Signature {
        task,
        host,
        message,
        regex,
        step,
    };
    all.into_iter().map(signature).collect()
}

impl From<Source> for Inventory {
    fn from(source: Source) -> Self {
        match source {
            Source::Text(text) => Self::Text(text),
            Source::Path(location) => Self::Path(location.path),
        }
    }
}
