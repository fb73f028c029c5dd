//! kubespray's own CI cases, read from its tree and made into scenarios.
//!
//! The steps are those of its tests/scripts/testcases_run.sh, without the checks of running pods.

use std::collections::BTreeMap;

use regex::regex;

use super::definition::{Inventory, Run, Step, Variables};
use super::tree::Tree;
use super::{Data, Definition, Install, Os, Value};
use crate::error::{Error, Result};
use crate::text;

const MACHINES: &str = "tests/cloud_playbooks/roles/packet-ci";
const COMMON: &str = "tests/common_vars.yml";
const IMAGE: &str = "cloud_image";

pub(crate) struct Case {
    pub name: String,
    /// The system that kubespray's CI runs it on.
    pub image: String,
    /// Each host's groups.
    pub layout: Vec<Vec<String>>,
    /// The case's own. Those that all cases share are in `common`.
    pub variables: Variables,
    common: Variables,
    /// The shell variables that choose the playbooks.
    settings: BTreeMap<String, String>,
}

fn items(value: &Value) -> &[Value] {
    if let Data::List(items) = &value.data { items } else { &[] }
}

fn variables(value: &Value) -> Variables {
    value.entries().map(|(name, value)| (name.to_owned(), value.clone())).collect()
}

impl Tree {
    fn yaml(&self, path: &str) -> Value {
        self.texts.get(path).and_then(|text| text.parse().ok()).unwrap_or_else(Value::null)
    }

    pub fn cases(&self) -> Result<Vec<Case>> {
        let layouts = self.yaml(&format!("{MACHINES}/vars/main.yml"));
        let layouts = layouts.get("scenarios").ok_or_else(|| {
            Error::Usage("this commit has no CI cases as data; they are from v2.27.0 on".into())
        })?;
        let machine = self.yaml(&format!("{MACHINES}/defaults/main.yml"));
        let mut common = variables(&self.yaml(COMMON));
        // The conformance tests, which respray does not run, read these.
        common.retain(|name, _| !name.starts_with("hydrophone_"));
        let jobs = self.texts.keys().filter(|path| regex!(r"^\.gitlab-ci/.*\.yml$").is_match(path));
        let jobs = Vec::from_iter(jobs.map(|path| self.yaml(path)));
        let case = |path: &String| {
            let name = regex!(r"^tests/files/([^/]+)\.yml$").captures(path)?[1].to_owned();
            let mut own = variables(&self.yaml(path));
            let image = own.shift_remove(IMAGE)?.as_str()?.to_owned();
            let mode = own.get("mode").or(machine.get("mode"))?.as_str()?;
            let layout = own.get("cluster_layout").or(layouts.get(mode))?;
            let groups = |host: &Value| {
                let groups = items(host.get("node_groups").unwrap_or(host));
                groups.iter().filter_map(Value::as_str).map(str::to_owned).collect()
            };
            let layout = items(layout).iter().map(groups).collect();
            own.retain(|name, _| machine.get(name).is_none());
            let settings = self.settings_of(&name, &jobs);
            Some(Case { name, image, layout, variables: own, common: common.clone(), settings })
        };
        Ok(self.texts.keys().filter_map(case).collect())
    }

    pub fn case(&self, name: &str) -> Result<Case> {
        let mut cases = self.cases()?;
        let name = name.trim_start_matches("tests/files/").trim_end_matches(".yml");
        let Some(at) = cases.iter().position(|case| case.name == name) else {
            let hint = text::suggestion(name, cases.iter().map(|case| case.name.as_str()));
            return Err(Error::Usage(format!("`{name}` is not in `respray list --cases`{hint}")));
        };
        Ok(cases.swap_remove(at))
    }

    /// The pipeline's, then those of the case's job, then those of the file beside the case.
    fn settings_of(&self, case: &str, jobs: &[Value]) -> BTreeMap<String, String> {
        let pipeline = self.yaml(".gitlab-ci.yml");
        let places = [&pipeline].into_iter().chain(jobs.iter().filter_map(|all| all.get(case)));
        let given = places.filter_map(|place| place.get("variables")).flat_map(Value::entries);
        let mut settings: BTreeMap<_, _> = given
            .filter_map(|(name, value)| Some((name.to_owned(), value.as_str()?.to_owned())))
            .collect();
        let script = self.texts.get(&format!("tests/files/{case}"));
        for word in script.and_then(|script| shlex::split(script)).unwrap_or_default() {
            settings.extend(word.split_once('=').map(|(name, value)| (name.into(), value.into())));
        }
        settings
    }
}

impl Case {
    fn setting(&self, name: &str) -> &str {
        self.settings.get(name).map_or("false", String::as_str)
    }

    /// The case's own system if that is a Debian, which can be built anywhere.
    pub fn os(&self) -> Os {
        let debians = [Os::Debian11, Os::Debian13];
        debians.into_iter().find(|os| os.to_string() == self.image).unwrap_or(Os::Debian12)
    }

    /// The arguments of each playbook, and whether the release before runs it.
    pub fn playbooks(&self) -> Vec<(Vec<String>, bool)> {
        let upgrade = match self.setting("UPGRADE_TEST") {
            "basic" => Some("cluster.yml"),
            "graceful" => Some("upgrade-cluster.yml"),
            _ => None,
        };
        let mut all = Vec::new();
        let mut run = |words: &[&str], is_previous| {
            let words = words[..1].iter().chain(&["--become"]).chain(&words[1..]);
            all.push((words.map(|&word| word.to_owned()).collect(), is_previous));
        };
        if self.layout.iter().flatten().any(|group| group == "for_scale") {
            run(&["cluster.yml", "--limit=!for_scale"], upgrade.is_some());
            run(&["scale.yml", "--limit=for_scale"], upgrade.is_some());
        } else {
            run(&["cluster.yml"], upgrade.is_some());
        }
        upgrade.into_iter().for_each(|playbook| run(&[playbook], false));
        if self.setting("RECOVER_CONTROL_PLANE_TEST") != "false" {
            let lost = format!("--limit={}", self.setting("RECOVER_CONTROL_PLANE_TEST_GROUPS"));
            run(&["reset.yml", &lost, "-e", "reset_confirmation=yes"], false);
            let limit = "--limit=etcd:kube_control_plane";
            run(&["recover-control-plane.yml", limit, "-e", "etcd_retries=10"], false);
        }
        if self.setting("REMOVE_NODE_CHECK") == "true" {
            let node = format!("node={}", self.setting("REMOVE_NODE_NAME"));
            run(&["remove-node.yml", "-e", "skip_confirmation=yes", "-e", &node], false);
        }
        if self.setting("RESET_CHECK") == "true" {
            run(&["reset.yml", "-e", "reset_confirmation=yes"], false);
        }
        all
    }

    fn inventory(&self) -> String {
        let is_on = |name| self.variables.get(name).and_then(Value::to_json) == Some(true.into());
        let has_ipv6 = is_on("ipv6_stack") || is_on("enable_dual_stack_networks");
        let (mut text, mut groups) = (String::new(), indexmap::IndexMap::<_, String>::new());
        for (number, own) in (1..).zip(&self.layout) {
            let ipv6 = if has_ipv6 { format!(" ip6=fd00:10::{}", 10 + number) } else { "".into() };
            text += &format!("instance-{number} ansible_host=10.0.0.{}{ipv6}\n", 10 + number);
            for group in own {
                *groups.entry(group).or_default() += &format!("instance-{number}\n");
            }
        }
        groups.iter().fold(text, |text, (group, hosts)| format!("{text}[{group}]\n{hosts}"))
    }

    pub fn definition(&self) -> Definition {
        let mut definition = Definition::new(&self.name, Inventory::Text(self.inventory()));
        definition.title = Some(format!("kubespray's CI case {}", self.name));
        (definition.os, definition.sample_vars) = (Some(self.os()), Some(false));
        if self.os().to_string() != self.image {
            definition.comment("os", &format!("kubespray's CI runs this on {}.", self.image));
        }
        if self.name.contains("collection") {
            definition.install = Install::Collection;
        }
        let all = self.common.iter().chain(&self.variables);
        let all = all.map(|(name, value)| (name.clone(), value.clone()));
        definition.vars.insert("all".into(), all.collect());
        for (args, is_previous) in self.playbooks() {
            let mut run = Run::default();
            run.set_args(&args);
            run.reference = is_previous.then(|| "previous".into());
            let steps = if is_previous { &mut definition.setup } else { &mut definition.steps };
            steps.push(Step::Run(run));
        }
        definition
    }
}

#[cfg(test)]
mod tests;
