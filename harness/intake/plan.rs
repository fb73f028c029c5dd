//! The scenario for a report: what it says, and a small default for each thing that it lacks.

use indexmap::IndexSet;
use regex::regex;

use super::Report;
use super::command::{self, Command};
use super::form::Part;
use super::inventory::Pasted;
use super::limits;
use super::log::{self, Logged};
use crate::error::Result;
use crate::privacy::Secrets;
use crate::scenario::definition::{Inventory, Run, Signature, Step};
use crate::scenario::{Definition, Expected, Install, Os};
use crate::text::{self, regex};

/// The name of the known error in a new scenario.
const ERROR: &str = "reported";

/// The key that a gap's comment stands above.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Os,
    Inventory,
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
    os: Os,
    setup: Vec<Step>,
    reference: String,
    gaps: IndexSet<(Key, String)>,
}

impl<'a> Plan<'a> {
    pub fn new(report: &'a Report, inventory: Pasted) -> Result<Self> {
        let form = &report.form;
        let commands = form
            .places(Part::Command)
            .map(command::find)
            .find(|found| !found.is_empty())
            .unwrap_or_default();
        limits::commands(commands.len())?;
        let failure = form.places(Part::Output).find_map(log::last_failure);
        let (os, setup, reference, gaps) = Default::default();
        let mut plan = Self { report, inventory, commands, failure, os, setup, reference, gaps };
        plan.fill_commands();
        limits::hosts(plan.tested().limit().into_iter())?;
        plan.fill_inventory();
        plan.fill_setup();
        plan.fill_os();
        plan.fill_reference();
        match &plan.failure {
            None => plan.add_gap(
                Key::Errors,
                "the report shows no failure, so there is no known error; run this to see one",
            ),
            Some(Logged { task: None, host: Some(_), .. }) => {
                plan.add_gap(Key::Errors, "the log has no TASK line, so any task matches")
            }
            Some(_) => {}
        }
        Ok(plan)
    }

    fn add_gap(&mut self, key: Key, what: impl Into<String>) {
        self.gaps.insert((key, what.into()));
    }

    pub fn gaps(&self) -> Vec<String> {
        self.gaps.iter().map(|(_, gap)| gap.clone()).collect()
    }

    fn fill_commands(&mut self) {
        if self.commands.is_empty() {
            let named = regex!(r"(scale|upgrade.cluster|remove.node|reset|cluster)\.yml");
            let playbook = self
                .report
                .form
                .places(Part::Command)
                .find_map(|text| named.find(text))
                .map_or("cluster.yml", |found| found.as_str());
            self.commands = command::find(&format!("ansible-playbook {playbook} --become"));
            self.add_gap(Key::Steps, "the report has no command; this one stands in");
        }
        let root_by_variable = self
            .inventory
            .mentions(regex!(r#"ansible_become\b|ansible_(ssh_)?user(=|: *)["']?root"#));
        for command in &mut self.commands {
            if !command.is_root() && !root_by_variable {
                command.flags.push(("--become".into(), None));
                command.gaps.push(
                    "the report does not show how the run became root; --become stands in".into(),
                );
            }
            self.gaps.extend(command.gaps.drain(..).map(|gap| (Key::Steps, gap)));
        }
    }

    fn tested(&self) -> &Command {
        self.commands.last().expect("there is at least the default")
    }

    fn fill_inventory(&mut self) {
        if self.inventory.hosts.is_empty() {
            let failing = self.failure.iter().filter_map(|failure| failure.host.as_deref());
            let is_host = |name: &&str| {
                regex!(r"^[A-Za-z0-9][\w.-]*$").is_match(name)
                    && !regex!("^(kube.|etcd$|k8s.cluster|all$|localhost$)").is_match(name)
            };
            let named: IndexSet<_> =
                failing.chain(self.tested().limit()).filter(is_host).map(str::to_owned).collect();
            let (planes, workers): (Vec<_>, Vec<_>) = named
                .iter()
                .map(String::as_str)
                .partition(|name| regex!("master|control|cp").is_match(name));
            let plane = if planes.is_empty() { "cp1".into() } else { planes.join("\n") };
            let workers = std::iter::once("worker1")
                .chain(workers)
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect::<Vec<_>>()
                .join("\n");
            let hosts = plane
                .lines()
                .chain(workers.lines())
                .zip(11..)
                .map(|(name, at)| format!("{name} ansible_host=10.0.0.{at} ip=10.0.0.{at}\n"));
            let (hosts, first) =
                (hosts.collect::<String>(), plane.lines().next().unwrap_or_default());
            let groups = "[k8s_cluster:children]\nkube_control_plane\nkube_node";
            self.inventory.add(&format!("[all]\n{hosts}[kube_control_plane]\n{plane}\n[etcd]\n{first}\n[kube_node]\n{workers}\n{groups}"));
            self.add_gap(Key::Inventory, "the report has no inventory; a small one stands in");
        }
        if self.inventory.hosts.len() > limits::LAB_HOSTS {
            let most = limits::LAB_HOSTS;
            self.add_gap(Key::Inventory, format!("a lab has at most {most} hosts; take some out"));
        }
        let plugins = self.report.form.get(Part::Plugin).to_lowercase();
        let plugin = regex!(r"calico|cilium|flannel|weave|kube-ovn|kube-router|macvlan")
            .find(&plugins)
            .map(|found| found.as_str());
        if let Some(plugin) = plugin.filter(|&plugin| {
            plugin != "calico" && !self.inventory.mentions(regex!(r"kube_network_plugin\b"))
        }) {
            self.inventory.set(
                "all",
                "kube_network_plugin",
                &format!("kube_network_plugin: {plugin}"),
            );
        }
        if plugins.contains("multus")
            && !self.inventory.mentions(regex!("kube_network_plugin_multus"))
        {
            self.inventory.set(
                "all",
                "kube_network_plugin_multus",
                "kube_network_plugin_multus: true",
            );
        }
        self.gaps.extend(self.inventory.gaps.drain(..).map(|gap| (Key::Inventory, gap)));
    }

    fn fill_setup(&mut self) {
        let tested = self.tested();
        let builds = |command: &Command| command.playbook == "cluster.yml";
        let (playbook, is_limited) = (tested.playbook, !tested.limit().is_empty());
        if builds(tested) || playbook.ends_with("facts.yml") {
            return;
        }
        let mut build = Run::new(&tested.cluster_command().line());
        let mut new: Vec<_> = tested
            .limit()
            .into_iter()
            .filter(|name| self.inventory.hosts.contains(*name))
            .map(str::to_owned)
            .collect();
        // `setup` builds the cluster, so the report's own cluster.yml is not run again.
        self.commands.retain(|command| !builds(command));
        if playbook == "scale.yml" {
            if new.is_empty() {
                new.extend(self.inventory.workers().last().map(|&host| host.clone()));
                self.add_gap(
                    Key::Setup,
                    "the report does not say which node is new; the last worker stands in",
                );
            }
            build.without = new;
        } else if playbook == "upgrade-cluster.yml" {
            build.reference = Some("previous".into());
            self.add_gap(
                Key::Setup,
                "the cluster is built with the release before, which may not be the reporter's",
            );
        }
        self.setup.push(Step::Run(build));
        let misses_a_fact =
            regex!(r"has no attribute 'ansible_(hostname|fqdn|default_ipv[46]|facts)'|not cached");
        if is_limited
            && self.failure.as_ref().is_some_and(|failure| misses_a_fact.is_match(&failure.message))
        {
            self.setup.push(Step::ForgetFacts);
            self.add_gap(
                Key::Setup,
                "the error is a missing fact, so the reporter's fact cache is taken to be cold",
            );
        }
    }

    fn fill_os(&mut self) {
        let text = self.report.form.get(Part::Os).to_lowercase();
        let exact = [
            (r"bullseye|debian\D{0,12}11", Os::Debian11),
            (r"bookworm|debian\D{0,12}12", Os::Debian12),
            (r"trixie|debian\D{0,12}13", Os::Debian13),
        ];
        if let Some((_, os)) = exact.iter().find(|(pattern, _)| regex(pattern).is_match(&text)) {
            self.os = *os;
            return;
        }
        // Only Debian can be built without a registry, so Ubuntu gets the Debian that it comes from.
        if regex!(r"buster|focal|bionic|debian\D{0,12}10|ubuntu\D{0,3}(18|20)").is_match(&text) {
            self.os = Os::Debian11;
        }
        let theirs =
            if text.trim().is_empty() { "names no system" } else { "names another system" };
        self.add_gap(Key::Os, format!("the report {theirs}; {} is the nearest", self.os));
    }

    fn fill_reference(&mut self) {
        let text = self.report.form.get(Part::Version);
        let found = |pattern: &str| regex(pattern).captures(text).map(|found| found[1].to_owned());
        let stated = found(r"\b([0-9a-f]{7,40})\b")
            .or_else(|| found(r"\b(release-2\.\d+)"))
            .or_else(|| found(r"\bv?(2\.\d+\.\d+)").map(|version| format!("v{version}")))
            .or_else(|| found(r"\bv?(2\.\d+)").map(|version| format!("v{version}.0")))
            .or_else(|| found(r"\b(master)\b"));
        self.reference = self.report.reference.clone().or(stated).unwrap_or_else(|| {
            self.add_gap(Key::Expect, "the report names no commit; master stands in");
            "master".into()
        });
    }

    /// The parts that come from the reporter's site, without their secrets.
    pub fn private_parts(&self, secrets: &mut Secrets) -> Result<Definition> {
        let lines = self.inventory.text.trim().lines();
        let inventory = lines.map(|line| format!("{}\n", line.trim_end())).collect();
        let mut definition = Definition::new(super::NAME, Inventory::Text(inventory));
        definition.title.clone_from(&self.report.title);
        definition.vars = self.inventory.variables()?;
        definition.setup.clone_from(&self.setup);
        definition.steps = self.commands.iter().map(|command| Step::run(&command.line())).collect();
        definition.errors.extend(self.signature(secrets).map(|known| (ERROR.into(), vec![known])));
        let clean = secrets.scenario(&definition.to_yaml());
        Definition::parse(super::NAME, &clean, definition.files)
    }

    fn signature(&self, secrets: &mut Secrets) -> Option<Signature> {
        let failure = self.failure.as_ref();
        let failure =
            failure.filter(|failure| failure.task.is_some() || !failure.message.is_empty())?;
        // Every failure must match, so the signature names a host only if no other failed with it.
        let host = failure
            .host
            .as_deref()
            .filter(|host| self.inventory.hosts.contains(*host) && !failure.with_others);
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
        let in_log = regex!(r"kubernetes_sigs[./]kubespray");
        if self.tested().collection
            || self.report.form.places(Part::Output).any(|text| in_log.is_match(text))
        {
            definition.install = Install::Collection;
        }
        let outcome = match definition.errors.is_empty() {
            true => Expected::Success,
            false => Expected::Error(ERROR.into()),
        };
        definition.expect.insert(self.reference.clone(), outcome);
        definition.reset_layout();
        for (key, gap) in &self.gaps {
            definition.comment(key.name(), &format!("Check: {}.", text::fold(gap)));
        }
    }
}
