//! From a case to the scenarios that run it. Pure.

use indexmap::IndexMap;

use super::space::{Case, Choice, Compare, Groups, Part, Space};
use crate::error::{Error, Result};
use crate::scenario::definition::{Inventory, Run, Step};
use crate::scenario::{Definition, Install, Value};

/// A user's own scenario, of which a hunt keeps the inventory and the variables.
pub(super) struct Site {
    definition: Definition,
    /// What its first playbook is given, such as `--become` or a vault's password.
    flags: Vec<String>,
    last_node: String,
    /// That node is no control plane and no etcd member, so it can be added or removed.
    has_worker: bool,
}

pub(super) struct Scenarios {
    pub main: Definition,
    /// One that must leave the same cluster.
    pub twin: Option<Definition>,
}

impl Site {
    pub fn new(mut definition: Definition) -> Result<Self> {
        let lists = definition.hosts()?;
        let members = |group: &str| {
            let with_children = |list: &crate::scenario::Hosts| {
                let groups = list.children(group).into_iter().chain([group.to_owned()]);
                Vec::from_iter(groups.flat_map(|group| list.members(&group)))
            };
            Vec::from_iter(lists.iter().flat_map(with_children))
        };
        let (mut nodes, others) =
            (members("kube_node"), [members("kube_control_plane"), members("etcd")].concat());
        nodes.sort_by_key(|node| !others.contains(node));
        let last_node = nodes
            .pop()
            .ok_or_else(|| Error::Usage(format!("{} has no host in kube_node", definition.name)))?;
        let args = definition.runs_mut().next().map_or(Ok(Vec::new()), |run| run.args())?;
        let (mut flags, mut words) = (Vec::new(), args.into_iter());
        let narrows = regex::regex!("^(-l|-t|--limit|--tags|--skip-tags)(.*)");
        while let Some(word) = words.next() {
            match narrows.captures(&word) {
                Some(found) if found[2].is_empty() => drop(words.next()),
                None if !regex::regex!(r"^[\w/-]+\.ya?ml$").is_match(&word) => flags.push(word),
                _ => {}
            }
        }
        (definition.setup, definition.steps, definition.errors, definition.expect) =
            Default::default();
        Ok(Self { has_worker: !others.contains(&last_node), definition, flags, last_node })
    }

    pub fn allows(&self, part: Part, choice: &Choice) -> bool {
        let is_set =
            |name: &String| self.definition.vars.values().any(|own| own.contains_key(name));
        let needs_worker = !choice.adds.is_empty()
            || choice.run.iter().chain(&choice.before).any(|run| run.contains("{host}"));
        let adds_workers = choice.adds.values().all(|groups| groups == &["kube_node"]);
        part != Part::Inventory
            && !choice.vars.keys().any(is_set)
            && adds_workers
            && choice.on.is_none()
            && (self.has_worker || !needs_worker)
    }
}

/// The inventory with the operation's new host, and the name of the host that the operation is on.
fn inventory<'a>(choices: impl Iterator<Item = &'a Choice> + Clone) -> (String, String) {
    let mut hosts = Groups::new();
    for (host, groups) in choices.clone().flat_map(|choice| choice.hosts.iter().chain(&choice.adds))
    {
        hosts.entry(host.clone()).or_default().extend(groups.iter().cloned());
    }
    let addresses = choices.clone().filter_map(|choice| choice.address.as_deref());
    let address = &Vec::from_iter(addresses).join(" ");
    let form = choices.clone().find_map(|choice| choice.name.as_deref()).unwrap_or("{host}");
    let named = choices.flat_map(|choice| choice.on.iter().chain(choice.adds.keys())).next();
    // Every group is there from the start, so that a new host leaves the file of the others as it is.
    let mut groups = IndexMap::from(
        ["kube_control_plane", "etcd", "kube_node"].map(|group| (group, String::new())),
    );
    let (mut text, mut subject) = (String::new(), String::new());
    for (number, (host, own)) in (11..).zip(&hosts) {
        let fill = |form: &str| form.replace("{host}", host).replace("{n}", &number.to_string());
        text += format!("{} {}", fill(form), fill(address)).trim_end();
        text.push('\n');
        own.iter().for_each(|group| *groups.entry(group).or_default() += &(fill(form) + "\n"));
        if named == Some(host) || named.is_none() && own.iter().any(|group| group == "kube_node") {
            subject = fill(form);
        }
    }
    text.extend(groups.iter().map(|(group, members)| format!("[{group}]\n{members}")));
    text += "[k8s_cluster:children]\n";
    text.extend(groups.keys().filter(|group| **group != "etcd").map(|group| format!("{group}\n")));
    (text, subject)
}

pub(super) fn of_case(space: &Space, case: &Case, site: Option<&Site>, name: &str) -> Scenarios {
    let choices = || space.choices(case);
    let (mut main, subject, flags) = match site {
        Some(site) => (site.definition.clone(), site.last_node.clone(), site.flags.clone()),
        None => {
            let (text, subject) = inventory(choices());
            (Definition::new(name, Inventory::Text(text)), subject, vec!["--become".to_owned()])
        }
    };
    (main.name, main.title) = (name.to_owned(), Some(space.describe(case)));
    for (name, value) in choices().flat_map(|choice| &choice.vars) {
        let value = value.to_string().parse::<Value>().expect("JSON is YAML");
        // An inventory's own folder sets most of these for k8s_cluster, where they would win over `all`.
        for group in ["all"].into_iter().chain((!main.files.is_empty()).then_some("k8s_cluster")) {
            main.set_variable(group, name, value.clone());
        }
    }
    if choices().any(|choice| choice.collection) {
        main.install = Install::Collection;
    }
    let run = |command: &str| {
        let command = command.replace("{host}", &subject);
        let mut words = command.split_whitespace().map(str::to_owned);
        let mut run = Run::default();
        run.set_args(&Vec::from_iter(words.next().into_iter().chain(flags.clone()).chain(words)));
        run
    };
    let mut build = run("cluster.yml");
    build.without.extend(choices().any(|choice| !choice.adds.is_empty()).then(|| subject.clone()));
    main.setup.push(Step::Run(build));

    let full = Vec::from_iter(choices().flat_map(|one| one.run.iter().chain(&one.args)).cloned())
        .join(" ");
    let hosts = choices().find_map(|choice| choice.limit.as_deref()).unwrap_or("{host}");
    let limit = if choices().any(|choice| choice.limited) {
        format!("--limit={hosts}")
    } else {
        String::new()
    };
    let mut twin = main.clone();
    twin.name.push_str("-twin");
    for command in choices().flat_map(|choice| &choice.before) {
        main.steps.push(match command.as_str() {
            "forget" => Step::ForgetFacts,
            "stop" => Step::Stop(subject.clone()),
            _ => Step::Run(run(command)),
        });
    }
    main.steps.push(Step::Run(run(&format!("{full} {limit}"))));
    let twin = choices().find_map(|choice| choice.compare).map(|compare| {
        match compare {
            Compare::FullRun => {
                main.steps.push(Step::Run(run(&full)));
                twin.steps.push(Step::Run(run(&full)));
            }
            Compare::BuiltWhole => {
                (twin.setup, twin.steps) = (Vec::new(), vec![Step::Run(run("cluster.yml"))])
            }
        }
        twin
    });
    Scenarios { main, twin }
}
