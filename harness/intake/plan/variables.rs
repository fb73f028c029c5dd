//! The variables that a report gives outside its inventory, or that its failure implies.

use regex::regex;

use super::{Key, Plan};
use crate::intake::form::Part;
use crate::intake::{conditions, prose};
use crate::text::regex;

impl Plan<'_> {
    pub(super) fn fill_variables(&mut self) {
        for (name, yaml) in prose::variables(&self.report.sentences()) {
            if !self.sets(&name) {
                self.inventory.set("all", &name, &yaml);
                self.add_gap(Key::Vars, format!("`{name}` is taken from the report's sentences"));
            }
        }
        let title = self.report.sentences().trim().lines().next().map(str::to_owned);
        let plugins =
            format!("{} {}", self.report.form.get(Part::Plugin), title.unwrap_or_default());
        let plugins = plugins.to_lowercase();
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
        // An inventory on this machine is whole, so it lacks nothing that the task needs.
        let tree = self.report.tree.as_ref().filter(|_| self.report.site.is_none());
        let task = self.failure.as_ref().and_then(|failure| failure.task.as_deref());
        let needed = task.zip(tree).map(|(task, tree)| conditions::needed_by(task, tree));
        for (name, value) in needed.into_iter().flatten() {
            if !self.sets(&name) {
                self.inventory.set("all", &name, &format!("{name}: {value}"));
                self.add_gap(Key::Vars, format!("`{name}` is set, as the failing task needs it"));
            }
        }
    }

    fn sets(&self, name: &str) -> bool {
        self.commands.iter().any(|command| command.variable(name).is_some())
            || self.inventory.mentions(&regex(&format!(r"\b{name} *[:=]")))
    }
}
