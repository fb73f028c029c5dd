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
use crate::scenario::Os;
use crate::scenario::write::{errors_block, scalar};
use crate::text::{self, regex};

/// A part of the file. Only a private one can have the reporter's names in it.
pub(super) enum Piece {
    Private(String),
    Public(String),
}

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

pub(super) struct Plan<'a> {
    report: &'a Report,
    pub inventory: Pasted,
    commands: Vec<Command>,
    failure: Option<Logged>,
    os: Os,
    setup: String,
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
            None => plan.lacks(
                Key::Errors,
                "the report shows no failure, so there is no known error; run this to see one",
            ),
            Some(Logged { task: None, host: Some(_), .. }) => {
                plan.lacks(Key::Errors, "the log has no TASK line, so any task matches")
            }
            Some(_) => {}
        }
        Ok(plan)
    }

    fn lacks(&mut self, key: Key, what: impl Into<String>) {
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
            self.lacks(Key::Steps, "the report has no command; this one stands in");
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
            self.lacks(Key::Inventory, "the report has no inventory; a small one stands in");
        }
        if self.inventory.hosts.len() > limits::LAB_HOSTS {
            let most = limits::LAB_HOSTS;
            self.lacks(Key::Inventory, format!("a lab has at most {most} hosts; take some out"));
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
        let mut setup = format!("  - run: {}\n", scalar(&tested.builder().line()));
        let mut new: Vec<_> = tested
            .limit()
            .into_iter()
            .filter(|name| self.inventory.hosts.contains(*name))
            .map(scalar)
            .collect();
        // Where the report shows the build too, `setup` stands for it.
        self.commands.retain(|command| !builds(command));
        if playbook == "scale.yml" {
            if new.is_empty() {
                new.extend(self.inventory.workers().last().map(|host| scalar(host)));
                self.lacks(
                    Key::Setup,
                    "the report does not say which node is new; the last worker stands in",
                );
            }
            setup += &format!("    without: [{}]\n", new.join(", "));
        } else if playbook == "upgrade-cluster.yml" {
            setup += "    ref: previous\n";
            self.lacks(
                Key::Setup,
                "the cluster is built with the release before, which may not be the reporter's",
            );
        }
        let misses_a_fact =
            regex!(r"has no attribute 'ansible_(hostname|fqdn|default_ipv[46]|facts)'|not cached");
        if is_limited
            && self.failure.as_ref().is_some_and(|failure| misses_a_fact.is_match(&failure.message))
        {
            setup += "  - forget: facts\n";
            self.lacks(
                Key::Setup,
                "the error is a missing fact, so the reporter's fact cache is taken to be cold",
            );
        }
        self.setup = setup;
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
        // Debian can be built with no registry, and each Ubuntu comes from a Debian.
        if regex!(r"buster|focal|bionic|debian\D{0,12}10|ubuntu\D{0,3}(18|20)").is_match(&text) {
            self.os = Os::Debian11;
        }
        let theirs =
            if text.trim().is_empty() { "names no system" } else { "names another system" };
        self.lacks(Key::Os, format!("the report {theirs}; {} is the nearest", self.os));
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
            self.lacks(Key::Expect, "the report names no commit; master stands in");
            "master".into()
        });
    }

    pub fn pieces(&self, secrets: &mut Secrets) -> Vec<Piece> {
        let comments = |key| {
            let own = self.gaps.iter().filter(|(at, _)| *at == key);
            Piece::Public(format!(
                "\n{}",
                own.map(|(_, gap)| format!("# Check: {}.\n", text::fold(gap))).collect::<String>()
            ))
        };
        let indented = |text: &str, by: usize| {
            text.lines()
                .map(|line| format!("{:by$}{line}", "").trim_end().to_owned() + "\n")
                .collect::<String>()
        };
        let field = |key: &str, value: &Option<String>| {
            value.iter().map(|value| format!("{key}: {}\n", scalar(value))).collect()
        };
        let mut pieces = vec![
            Piece::Private(field("title", &self.report.title)),
            Piece::Public(field("issue", &self.report.url)),
        ];

        pieces.extend([comments(Key::Os), Piece::Public(format!("os: {}\n", self.os))]);
        let in_log = regex!(r"kubernetes_sigs[./]kubespray");
        if self.tested().collection
            || self.report.form.places(Part::Output).any(|text| in_log.is_match(text))
        {
            pieces.push(Piece::Public("install: collection\n".into()));
        }
        let mut inventory = format!("inventory: |\n{}", indented(self.inventory.text.trim(), 2));
        if !self.inventory.vars.is_empty() {
            inventory += "\nvars:\n";
        }
        for (group, variables) in &self.inventory.vars {
            inventory += &format!(
                "  {}:\n{}",
                scalar(group),
                variables.values().map(|yaml| indented(yaml, 4)).collect::<String>()
            );
        }
        pieces.extend([comments(Key::Inventory), Piece::Private(inventory)]);
        if !self.setup.is_empty() {
            pieces
                .extend([comments(Key::Setup), Piece::Private(format!("setup:\n{}", self.setup))]);
        }
        let steps: String = self
            .commands
            .iter()
            .map(|command| format!("  - run: {}\n", scalar(&command.line())))
            .collect();
        pieces.extend([
            comments(Key::Steps),
            Piece::Private(format!("steps:\n{steps}")),
            comments(Key::Errors),
        ]);

        let known = self
            .failure
            .as_ref()
            .filter(|failure| failure.task.is_some() || !failure.message.is_empty());
        if let Some(failure) = known {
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
            let block = errors_block("reported", task.as_deref(), host, &message);
            pieces.extend(block.split_inclusive('\n').map(|line| {
                if line.starts_with("    task:") {
                    Piece::Public(line.into())
                } else {
                    Piece::Private(line.into())
                }
            }));
        }
        let outcome = if known.is_some() { "reported" } else { "success" };
        pieces.extend([
            comments(Key::Expect),
            Piece::Public(format!("expect:\n  {}: {outcome}\n", scalar(&self.reference))),
        ]);
        pieces
    }
}
