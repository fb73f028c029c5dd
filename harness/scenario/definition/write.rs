//! From a definition to the YAML value of each top-level key.

use super::layout::Sections;
use super::{Definition, Inventory, Mirror, Signature, Step, Variables};
use crate::scenario::yaml::{Data, Style, Value};
use crate::scenario::{Install, Shell, Tier};

impl Definition {
    /// Each key in the usual order, with `None` if it has its default and so is left out.
    pub(super) fn sections(&self) -> Sections {
        let steps = |steps: &[Step]| steps.iter().map(step).collect();
        let vars = self.vars.iter().map(|(group, own)| (group, variables(own)));
        let mirrors = self.mirrors.iter().map(|(url, own)| (url, mirror(own)));
        let errors = self.errors.iter().map(|(name, all)| (name, signatures(all)));
        let expect = self.expect.iter().map(|(key, outcome)| (key, word(outcome)));
        Sections::from([
            ("title", text(&self.title)),
            ("issue", text(&self.issue)),
            ("os", self.os.map(word)),
            ("os_fallback", self.os_fallback.map(word)),
            ("install", (self.install == Install::Collection).then(|| "collection".into())),
            ("kubernetes", (self.kubernetes != Tier::default()).then(|| word(self.kubernetes))),
            ("sample_vars", self.sample_vars.map(Value::from)),
            ("quick", self.quick.then(|| true.into())),
            (
                "timeout",
                self.timeout
                    .map(|time| word(humantime::format_duration(time)).styled(Style::Plain)),
            ),
            ("inventory", Some(inventory(&self.inventory))),
            ("vars", (!self.vars.is_empty()).then(|| Value::map(vars))),
            ("mirrors", (!self.mirrors.is_empty()).then(|| Value::map(mirrors))),
            ("setup", (!self.setup.is_empty()).then(|| steps(&self.setup))),
            ("steps", Some(steps(&self.steps))),
            ("errors", (!self.errors.is_empty()).then(|| Value::map(errors))),
            ("expect", (!self.expect.is_empty()).then(|| Value::map(expect))),
        ])
    }
}

/// The `errors` key of a scenario with one known error, for a user to paste.
pub(crate) fn errors_block(
    name: &str,
    task: Option<&str>,
    host: Option<&str>,
    message: &str,
) -> String {
    let known = signature(&Signature::of_failure(task, host, message));
    Value::map([("errors", Value::map([(name, known)]))]).to_string()
}

fn word(value: impl ToString) -> Value {
    value.to_string().as_str().into()
}

fn text(value: &Option<String>) -> Option<Value> {
    value.as_deref().map(Value::from)
}

/// A mapping of the fields that have a value.
fn present<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    Value::map(fields.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

fn inventory(inventory: &Inventory) -> Value {
    match inventory {
        Inventory::Text(text) => word(text),
        Inventory::Path(path) => Value::map([("path", word(path))]).styled(Style::Flow),
    }
}

fn variables(variables: &Variables) -> Value {
    // `<<` merges another mapping into this one only if it has no quotes.
    let key = |name: &str| if name == "<<" { Data::Typed(name.into()).into() } else { word(name) };
    Data::Map(variables.iter().map(|(name, value)| (key(name), value.clone())).collect()).into()
}

fn mirror(mirror: &Mirror) -> Value {
    Value::map([("lacks", mirror.lacks.iter().map(word).collect::<Value>().styled(Style::Flow))])
}

fn step(step: &Step) -> Value {
    match step {
        Step::Run(run) => {
            let without = run.without.iter().map(word).collect::<Value>().styled(Style::Flow);
            present([
                ("run", Some(word(&run.command))),
                ("ref", text(&run.reference)),
                ("without", (!run.without.is_empty()).then_some(without)),
                ("inventory", run.inventory.as_ref().map(inventory)),
                ("until", text(&run.until)),
            ])
        }
        Step::Shell(shell) => present([
            ("shell", Some(word(&shell.script))),
            ("host", Some(word(&shell.host))),
            ("name", (shell.name != Shell::DEFAULT_NAME).then(|| word(&shell.name))),
        ]),
        Step::ForgetFacts => Value::map([("forget", word("facts"))]),
        Step::Stop(host) => Value::map([("stop", word(host))]),
    }
}

fn signatures(all: &[Signature]) -> Value {
    match all {
        [one] => signature(one),
        _ => all.iter().map(signature).collect(),
    }
}

fn signature(signature: &Signature) -> Value {
    present([
        ("task", text(&signature.task)),
        ("host", text(&signature.host)),
        ("message", text(&signature.message)),
        ("regex", text(&signature.regex)),
        ("step", signature.step.map(|step| Data::Typed(step.to_string()).into())),
    ])
}
