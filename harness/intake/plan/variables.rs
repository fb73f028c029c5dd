//! The variables that a report gives outside its inventory, or that its failure implies.

use regex::regex;

use super::{Key, Plan};
use crate::intake::form::Part;
use crate::intake::prose;
use crate::playbooks::SHOWS_CAUSES;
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
        let message = self.failure.as_ref().map_or("", |failure| &failure.message);
        let was_shown = !message.is_empty() && !message.contains("output has been hidden");
        if self.needs.hides_cause && was_shown && !self.sets(SHOWS_CAUSES) {
            self.inventory.set("all", SHOWS_CAUSES, &format!("{SHOWS_CAUSES}: true"));
            let gap = format!("`{SHOWS_CAUSES}` is set, as the log shows what the task hides");
            self.add_gap(Key::Vars, gap);
        }
        for (name, value) in std::mem::take(&mut self.needs.settings) {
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
