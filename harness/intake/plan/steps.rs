//! A plan's commands, and the setup that they need.

use regex::regex;

use super::{Key, Plan};
use crate::intake::command::{self, Command};
use crate::intake::form::Part;
use crate::intake::{prose, stand_in, version};
use crate::scenario::definition::{Run, Step};
use crate::text::regex;

impl Plan<'_> {
    pub(super) fn fill_commands(&mut self) {
        if self.has_made_up_command {
            let (form, sentences) = (&self.report.form, self.report.sentences());
            let task = self.failure.as_ref().and_then(|failure| failure.task.as_deref());
            let of_task = task.and_then(prose::playbook_of_task);
            let described = prose::playbook_described(&sentences);
            let playbook = prose::playbook_named(form.get(Part::Command))
                .or(prose::playbook_described(form.get(Part::Command)))
                // The role that resets a cluster also resets a node that is removed.
                .or(of_task.filter(|&playbook| playbook != "reset.yml"))
                .or(prose::playbook_named(&sentences))
                .or(of_task.filter(|_| described != Some("remove-node.yml")))
                .or(described)
                .unwrap_or("cluster.yml");
            self.commands = command::find(&format!("ansible-playbook {playbook} --become"));
            self.add_gap(Key::Steps, "the report has no command; this one stands in");
        }
        let root_by_variable = self
            .inventory
            .mentions(regex!(r#"ansible_become\b|ansible_(ssh_)?user(=|: *)["']?root"#));
        for command in &mut self.commands {
            command.spell_out_limit(&self.inventory);
            if !command.is_root() && !root_by_variable {
                command.flags.push(("--become".into(), None));
                command.gaps.push(
                    "the report does not show how the run became root; --become stands in".into(),
                );
            }
            self.gaps.extend(command.gaps.drain(..).map(|gap| (Key::Steps, gap)));
        }
    }

    /// The one that failed, or else the last.
    fn a_worker(&self) -> Option<String> {
        let failing = self.failure.as_ref().and_then(|failure| failure.host.as_ref());
        let workers = self.inventory.workers();
        failing.filter(|host| workers.contains(host)).or(workers.last().copied()).cloned()
    }

    pub(super) fn fill_limit(&mut self) {
        let told = format!("{}\n{}", self.report.command(), self.report.sentences());
        let lacks_limit = self.has_made_up_command
            && ["cluster.yml", "upgrade-cluster.yml"].contains(&self.tested().playbook)
            && (self.needs.limit || prose::tells_of_limit(&told));
        let worker = self.a_worker();
        for command in self.commands.iter_mut().filter(|one| lacks_limit || one.has_blank_limit) {
            command.flags.extend(worker.clone().map(|worker| ("--limit".into(), Some(worker))));
            let gap = match worker {
                Some(_) => "the run seems to have had a --limit; one worker stands in",
                None => "the run seems to have had a --limit, and no worker can stand in",
            };
            self.gaps.insert((Key::Steps, gap.into()));
        }
    }

    /// Gives as variables what the reporter typed at a prompt, or left unsaid.
    pub(super) fn fill_answers(&mut self) {
        let worker = self.a_worker();
        for command in &mut self.commands {
            let answers = match command.playbook {
                "remove-node.yml" => {
                    vec![("node", worker.as_deref()), ("skip_confirmation", Some("true"))]
                }
                "reset.yml" => vec![("reset_confirmation", Some("yes"))],
                _ => continue,
            };
            for (name, value) in answers {
                let is_set = regex(&format!(r#"\b{name}["']? *[:=]"#));
                let is_given = is_set.is_match(&command.line())
                    || name != "node" && self.inventory.mentions(&is_set);
                if let Some(value) = value.filter(|_| !is_given) {
                    command.flags.push(("-e".into(), Some(format!("{name}={value}"))));
                    self.gaps
                        .insert((Key::Steps, format!("the command lacks `{name}`; it is added")));
                }
            }
        }
    }

    /// kubespray's docs ask for `facts.yml` before a `--limit`. A failure was met without it.
    pub fn refresh_facts(&mut self) {
        let wanted = |command: &Command| {
            command.playbook.ends_with("facts.yml") || !command.limit().is_empty()
        };
        let first = self.commands.iter().position(wanted);
        let first = first.filter(|&at| !self.commands[at].playbook.ends_with("facts.yml"));
        if let Some(at) = first.filter(|_| self.failure.is_none()) {
            self.commands.insert(at, self.commands[at].like("playbooks/facts.yml"));
            self.add_gap(
                Key::Steps,
                "facts.yml is added, as kubespray's docs ask before a --limit",
            );
        }
    }

    /// The first run is a step too, in case the error comes with it.
    fn fill_first_run(&mut self) {
        let [only] = &self.commands[..] else { return };
        if only.is_dry_run() || prose::tells_of_second_run(&self.report.sentences()) {
            self.commands.insert(0, only.like("cluster.yml"));
            self.add_gap(Key::Steps, "the cluster seems to exist, so cluster.yml runs first");
        }
    }

    pub(super) fn fill_setup(&mut self) {
        let tested = self.tested();
        let builds = |command: &Command| command.playbook == "cluster.yml";
        let (playbook, is_limited) = (tested.playbook, !tested.limit().is_empty());
        if playbook.ends_with("facts.yml") {
            return;
        } else if builds(tested) {
            return self.fill_first_run();
        } else if playbook == "reset.yml"
            && self.commands.len() == 1
            && prose::tells_of_bare_hosts(&self.report.sentences())
        {
            return self.add_gap(Key::Steps, "the hosts seem to be new, so no cluster is built");
        }
        let mut build = Run::new(&tested.like("cluster.yml").line());
        let hosts_of = |name: &str| match self.inventory.groups.get(name) {
            // One of kubespray's own groups has the old hosts too.
            Some(members) if stand_in::is_host(name) => members.clone(),
            _ => Vec::from_iter(self.inventory.hosts.get(name).cloned()),
        };
        let mut new: Vec<_> = tested.limit().into_iter().flat_map(hosts_of).collect();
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
            if self.has_made_up_command && !new.is_empty() {
                // kubespray's docs add a node this way.
                self.commands[0].flags.push(("--limit".into(), Some(new.join(","))));
            }
            build.without = new;
        } else if playbook == "upgrade-cluster.yml" {
            let from = version::upgraded_from(&self.report.sentences());
            build.reference = Some(from.unwrap_or_else(|| {
                self.add_gap(
                    Key::Setup,
                    "the cluster is built with the release before, which may not be the reporter's",
                );
                "previous".into()
            }));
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
}
