//! The parts of a scenario that can be taken out, and the scenario without some of them.

use std::fmt;
use std::ops::Range;

use regex::regex;

use super::shape::{self, Shape};
use crate::scenario::definition::{Run, Step};
use crate::scenario::{Definition, Hosts, Install, Scenario, Value};
use crate::text;

/// The options of ansible-playbook that have no value. Any other takes the word after it.
const SWITCHES: &str = "-b --become -K --ask-become-pass -k --ask-pass -C --check -D --diff \
    --flush-cache --force-handlers --step --verbose";

/// In the order in which they are tried: those that make a trial cheaper come first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Part {
    /// `index` counts all steps, `setup` first.
    Step {
        index: usize,
        title: String,
    },
    Host(String),
    File(String),
    Variable {
        place: Place,
        name: String,
    },
    Group(String),
    /// An option with its value, as a range of the step's words. `text` is only the option's name,
    /// since a value may be a password.
    Argument {
        step: usize,
        words: Range<usize>,
        text: String,
    },
    Collection,
    System,
}

/// Where a variable is set.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Place {
    /// Under the scenario's `vars`, for this group.
    Vars(String),
    File(String),
    /// In the inventory, for this group.
    Group(String),
    /// In the inventory, on every host that has it.
    Hosts,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Step { title, .. } => write!(f, "the step `{title}`"),
            Self::Host(host) => write!(f, "the host {host}"),
            Self::File(name) => write!(f, "the file {name}"),
            Self::Variable { place, name } => match place {
                Place::Vars(group) | Place::Group(group) => write!(f, "{name} of {group}"),
                Place::File(file) => write!(f, "{name} in {file}"),
                Place::Hosts => write!(f, "{name} of the hosts"),
            },
            Self::Group(group) => write!(f, "the group {group}"),
            Self::Argument { text, .. } => write!(f, "the argument {text}"),
            Self::Collection => f.write_str("`install: collection`"),
            Self::System => f.write_str("`os`"),
        }
    }
}

/// The variables of a YAML file that lists no hosts, unless it is encrypted.
pub(super) fn variables_in(definition: &Definition, file: &str) -> Option<Value> {
    let is_variables = regex!(r"(^|/)(group|host)_vars/|\.(ya?ml|json)$").is_match(file);
    let value: Value = text::decode(&definition.files[file], file).ok()?.parse().ok()?;
    (is_variables && !definition.lists_hosts(file)).then_some(value)
}

pub(super) fn of(definition: &Definition, scenario: &Scenario) -> Vec<Part> {
    let shape = Shape::of(definition);
    let steps = || scenario.all_steps().enumerate();
    let variable =
        |place: &Place, name: &str| Part::Variable { place: place.clone(), name: name.into() };
    let mut parts: Vec<_> =
        steps().map(|(index, step)| Part::Step { index, title: step.to_string() }).collect();
    // The last step is the one that fails.
    parts.pop();
    parts.extend(shape.all(Hosts::names).into_iter().map(Part::Host));
    parts.extend(definition.files.keys().cloned().map(Part::File));
    for (group, variables) in &definition.vars {
        parts.extend(variables.keys().map(|name| variable(&Place::Vars(group.clone()), name)));
    }
    for file in definition.files.keys() {
        let (place, value) = (Place::File(file.clone()), variables_in(definition, file));
        parts.extend(value.iter().flat_map(Value::entries).map(|(name, _)| variable(&place, name)));
    }
    let groups = shape.all(Hosts::groups);
    for group in &groups {
        let names = shape.all(|list| list.group_variables(group));
        parts.extend(names.iter().map(|name| variable(&Place::Group(group.clone()), name)));
    }
    let of_hosts = |list: &Hosts| list.names().iter().flat_map(|one| list.variables(one)).collect();
    parts.extend(shape.all(of_hosts).iter().map(|name| variable(&Place::Hosts, name)));
    let is_own = |group: &String| group != "all" && group != "ungrouped" && !shape::is_role(group);
    parts.extend(groups.into_iter().filter(is_own).map(Part::Group));
    for (step, run) in steps().filter_map(|(index, step)| Some((index, step.as_run()?))) {
        let mut options = options(&run.args);
        // An early error comes without root too, but then no commit gets further.
        options.retain(|words| !matches!(&*run.args[words.start], "-b" | "--become"));
        parts.extend(options.into_iter().map(|words| {
            let text = regex!(r"^(--[\w-]+|-.)").find(&run.args[words.start]);
            Part::Argument { step, words, text: text.map_or("-", |name| name.as_str()).to_owned() }
        }));
    }
    parts.extend((definition.install == Install::Collection).then_some(Part::Collection));
    parts.extend(definition.os.map(|_| Part::System));
    parts
}

fn options(args: &[String]) -> Vec<Range<usize>> {
    let (mut options, mut at) = (Vec::new(), 0);
    while let Some(word) = args.get(at) {
        let is_switch = SWITCHES.split_whitespace().any(|one| one == word) || word == "-v";
        let is_bare = regex!(r"^(-[A-Za-z]|--[\w-]+)$").is_match(word);
        let end = (at + 1 + usize::from(is_bare && !is_switch)).min(args.len());
        options.extend(word.starts_with('-').then_some(at..end));
        at = end;
    }
    options
}

/// `None` if what is left is no valid scenario.
pub(super) fn without(original: &Definition, removed: &[&Part]) -> Option<Definition> {
    let mut new = original.clone();
    remove_steps_and_arguments(&mut new, removed)?;
    let before = Shape::of(&new);
    let edit_list = |list: &mut Hosts| {
        removed.iter().for_each(|part| remove_from_list(list, part));
        Ok(())
    };
    // A list that cannot be read has given no parts.
    if original.hosts().is_ok() {
        new.edit_hosts(edit_list).ok()?;
    }
    for part in removed {
        match part {
            Part::Host(host) => {
                new.remove_host(host).ok()?;
                new.runs_mut().try_for_each(|run| forget_host(run, host))?;
            }
            Part::File(name) => drop(new.files.remove(name)),
            Part::Variable { place: Place::Vars(group), name } => {
                new.vars.get_mut(group).map(|variables| variables.shift_remove(name));
            }
            Part::Variable { place: Place::File(file), name } if new.files.contains_key(file) => {
                new.edit_file(file, |value| value.remove(name)).ok()?
            }
            Part::Group(group) => drop(new.vars.shift_remove(group)),
            Part::Collection => new.install = Install::Checkout,
            Part::System => new.os = None,
            _ => {}
        }
    }
    new.vars.retain(|_, variables| !variables.is_empty());
    let left = Shape::of(&new).all(Hosts::names);
    let is_gone = |host: &String| before.all(Hosts::names).contains(host) && !left.contains(host);
    if named_hosts(&new).iter().any(is_gone) {
        return None;
    }
    shape::mend(new, &before)
}

fn remove_steps_and_arguments(definition: &mut Definition, removed: &[&Part]) -> Option<()> {
    let is_gone = |step: usize, word: usize| {
        removed.iter().any(|part| {
            matches!(part, Part::Argument { step: own, words, .. } if *own == step && words.contains(&word))
        })
    };
    let steps = definition.setup.iter_mut().chain(&mut definition.steps).enumerate();
    for (step, run) in steps.filter_map(|(index, step)| Some((index, step.as_run_mut()?))) {
        let args = run.args().ok()?;
        let kept = args.iter().enumerate().filter(|(word, _)| !is_gone(step, *word));
        let kept: Vec<_> = kept.map(|(_, word)| word).collect();
        if kept.len() < args.len() {
            run.set_args(&kept);
        }
    }
    let mut indices = 0..;
    let mut stays = |_: &Step| {
        let at = indices.next();
        !removed.iter().any(|part| matches!(part, Part::Step { index, .. } if Some(*index) == at))
    };
    definition.setup.retain(&mut stays);
    definition.steps.retain(&mut stays);
    let last = definition.steps.len();
    for step in definition.errors.values_mut().flatten().filter_map(|one| one.step.as_mut()) {
        *step = last;
    }
    Some(())
}

fn remove_from_list(list: &mut Hosts, part: &Part) {
    match part {
        Part::Host(host) => list.remove(host),
        Part::Group(group) => list.remove_group(group),
        Part::Variable { place: Place::Group(group), name } => {
            list.remove_group_variable(group, name)
        }
        Part::Variable { place: Place::Hosts, name } => {
            list.names().iter().for_each(|host| list.remove_variable(host, name))
        }
        _ => {}
    }
}

/// Takes the host out of lists such as `--limit=a,b` and `-e node=a,b`. `None` if it is a list's last.
fn forget_host(run: &mut Run, host: &str) -> Option<()> {
    let args = run.args().ok()?;
    let forget = |word: &String| {
        let (start, list) = split_list(word);
        let names = || list.split([',', ':']);
        if !names().any(|name| name.trim_start_matches(['!', '&']) == host) {
            return Some(word.clone());
        }
        let left: Vec<_> =
            names().filter(|one| one.trim_start_matches(['!', '&']) != host).collect();
        (!left.is_empty()).then(|| format!("{start}{}", left.join(",")))
    };
    let new: Vec<_> = args.iter().map(forget).collect::<Option<_>>()?;
    if new != args {
        run.set_args(&new);
    }
    Some(())
}

/// A word's option or variable, and its value.
fn split_list(word: &str) -> (&str, &str) {
    word.split_at(regex!(r"^(.*=|-l)?").find(word).map_or(0, |start| start.end()))
}

/// The hosts that a known error or a step is about.
pub(super) fn named_hosts(definition: &Definition) -> Vec<String> {
    let of_errors = definition.errors.values().flatten().filter_map(|one| one.host.clone());
    let of_steps = definition.setup.iter().chain(&definition.steps).filter_map(|step| match step {
        Step::Shell(shell) => Some(shell.host.clone()),
        Step::Stop(host) => Some(host.clone()),
        _ => None,
    });
    of_errors.chain(of_steps).collect()
}

/// The names in each of the commands' lists, such as those of a limit.
pub(super) fn listed_names(scenario: &Scenario) -> Vec<Vec<&str>> {
    let words = scenario.all_steps().filter_map(|step| step.as_run()).flat_map(|run| &run.args);
    words.map(|word| split_list(word).1.split([',', ':']).collect()).collect()
}

#[cfg(test)]
mod tests;
