//! Finding the settings under which a condition holds on a Debian node.
//!
//! A condition on what only a run can tell, such as a task's result, is taken to hold.

use std::cmp::Ordering::{Equal, Greater, Less};

use indexmap::IndexMap;
use regex::regex;

use super::terms::{Test, is_true, numbers, split};
use super::{Entry, Outline};
use crate::scenario::definition::Variables;
use crate::scenario::{Data, Value};

/// The facts of the default node that kubespray branches on.
const FACTS: [(&str, &str); 10] = [
    ("ansible_os_family", "Debian"),
    ("ansible_distribution", "Debian"),
    ("ansible_distribution_major_version", "'12'"),
    ("ansible_distribution_release", "bookworm"),
    ("ansible_pkg_mgr", "apt"),
    ("ansible_service_mgr", "systemd"),
    ("ansible_system", "Linux"),
    ("ansible_check_mode", "false"),
    ("is_fedora_coreos", "false"),
    ("is_ostree", "false"),
];
/// The groups that a made-up inventory has no host in.
const EMPTY_GROUPS: [&str; 2] = ["bastion", "calico_rr"];
/// The gateway answers for any proxy.
const PROXY: &str = "http://proxy.example.com:3128";
/// A default may be a template that names another. A longer chain is a cycle.
const DEPTH: usize = 24;

/// What some conditions ask of a scenario.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Demands {
    pub set: Variables,
    /// What has been asked of each variable so far, and with which answer.
    asked: Vec<(String, Test, bool)>,
    /// No variable can be set, since the scenario is given.
    is_fixed: bool,
    /// How many terms were only taken to hold, such as those on a task's result.
    pub guesses: usize,
    pub several_control_planes: bool,
}

impl Demands {
    pub fn given(set: Variables) -> Self {
        Self { set, is_fixed: true, ..Self::default() }
    }

    /// Sets the first of the values that gives every answer which has been asked for.
    fn assign(mut self, name: &str, values: Vec<Value>) -> Option<Self> {
        let fits = |value: &Value| {
            let mut asked = self.asked.iter().filter(|(own, ..)| own == name);
            !self.is_fixed && asked.all(|(_, test, answer)| test.holds(Some(value)) == *answer)
        };
        let value = values.into_iter().find(fits)?;
        self.set.insert(name.to_owned(), value);
        Some(self)
    }
}

pub(crate) struct Solver<'a> {
    outline: &'a Outline<'a>,
    /// The sample's win over the roles'.
    defaults: IndexMap<&'a str, &'a Value>,
    /// The values that the sample and the roles show in comments, those of the CI cases, and the docs'.
    examples: IndexMap<String, Value>,
}

fn examples_in(text: &str) -> impl Iterator<Item = (String, Value)> {
    let commented = regex!(r"(?m)^# ?(\w+):.*\n(?:#(?: {2,}| ?- ).*\n)*");
    commented.captures_iter(text).filter_map(|found| {
        let yaml = regex!(r"(?m)^# ?").replace_all(&found[0], "");
        let value = yaml.parse::<Value>().ok()?.get(&found[1])?.clone();
        is_true(&value).then(|| (found[1].to_owned(), value))
    })
}

fn examples_in_doc(text: &str) -> impl Iterator<Item = (String, Value)> {
    let blocks = regex!(r"(?ms)^ *```\w* *\n(.*?)^ *```").captures_iter(text);
    blocks.filter_map(|block| block[1].parse::<Value>().ok()).flat_map(|block| {
        Vec::from_iter(block.entries().map(|(name, value)| (name.to_owned(), value.clone())))
    })
}

impl<'a> Solver<'a> {
    pub fn new(outline: &'a Outline<'a>) -> Self {
        let tree = outline.tree;
        let defaults = tree.settings.iter().map(|one| (one.name.as_str(), &one.value)).collect();
        let has_examples = regex!(r"^(inventory/sample/|roles/.*/defaults/)");
        let texts = tree.texts.iter().rev().filter(|(path, _)| has_examples.is_match(path));
        let mut examples: IndexMap<_, _> = texts.flat_map(|(_, text)| examples_in(text)).collect();
        let cases = tree.cases().unwrap_or_default().into_iter().flat_map(|case| case.variables);
        let docs = tree.texts.iter().filter(|(path, _)| regex!(r"^docs/.*\.md$").is_match(path));
        let shown = cases.chain(docs.flat_map(|(_, text)| examples_in_doc(text)));
        for (name, value) in shown.filter(|(_, value)| is_true(value)) {
            examples.entry(name).or_insert(value);
        }
        examples.insert("ip".into(), "{{ ansible_host }}".into());
        examples.extend(["http_proxy", "https_proxy"].map(|name| (name.into(), PROXY.into())));
        Self { outline, defaults, examples }
    }

    /// `demands` with what the conditions need too, or else the first that cannot hold with them.
    pub fn meet<'c>(
        &self,
        conditions: &'c [String],
        demands: &Demands,
    ) -> Result<Demands, &'c str> {
        conditions.iter().try_fold(demands.clone(), |demands, condition| {
            self.solve(condition, true, demands, DEPTH).ok_or(condition.as_str())
        })
    }

    /// `demands` with a setting that gets past a `fail` or an `assert`, if that takes one.
    ///
    /// Until it `has_refused` in a run, only a switch is turned on, and only where it surely would.
    pub fn get_past(&self, refusal: &Entry, has_refused: bool, demands: Demands) -> Demands {
        let parts = refusal.conditions.iter().flat_map(|one| match split(one, " or ").len() {
            1 => split(one, " and "),
            _ => vec![one.as_str()],
        });
        let mut parts = Vec::from_iter(parts.map(str::to_owned));
        if !refusal.asserts.is_empty() {
            parts.push(format!("not ({})", refusal.asserts.join(" and ")));
        }
        let is_of_a_run = |part: &String| regex!(r"\w\.[a-z]").is_match(part);
        let is_sure = || {
            let given = Demands::given(demands.set.clone());
            !parts.iter().any(is_of_a_run)
                && self.meet(&parts, &given).is_ok_and(|met| met.guesses == 0)
        };
        if !has_refused && !is_sure() {
            return demands;
        }
        let ways = parts.iter().filter_map(|part| self.solve(part, false, demands.clone(), DEPTH));
        let rank = |way: &Demands| {
            let new = || way.set.iter().skip(demands.set.len());
            // The message tends to name the setting that is wanted.
            let mentions: usize = new().map(|(name, _)| refusal.text.matches(name).count()).sum();
            (mentions, new().all(|(_, value)| *value == true.into()))
        };
        let ways = ways.filter(|way| way.set.len() > demands.set.len());
        let way = ways.filter(|way| has_refused || rank(way).1).max_by_key(rank);
        way.unwrap_or(demands)
    }

    fn solve(&self, text: &str, wanted: bool, demands: Demands, depth: usize) -> Option<Demands> {
        let text = text.trim();
        let Some(depth) = depth.checked_sub(1) else { return Some(demands) };
        for (operator, needs_all) in [(" or ", !wanted), (" and ", wanted)] {
            let parts = split(text, operator);
            let solve = |demands, part: &&str| self.solve(part, wanted, demands, depth);
            if parts.len() > 1 && needs_all {
                return parts.iter().try_fold(demands, solve);
            } else if parts.len() > 1 {
                let ways = parts.iter().filter_map(|part| solve(demands.clone(), part));
                return ways.min_by_key(|way| (way.set.len(), way.several_control_planes));
            }
        }
        if let Some(rest) = text.strip_prefix("not ") {
            return self.solve(rest, !wanted, demands, depth);
        }
        match text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            Some(inner) if split(text, " ").len() == 1 => self.solve(inner, wanted, demands, depth),
            _ => self.term(text, wanted, demands, depth),
        }
    }

    fn term(
        &self,
        text: &str,
        wanted: bool,
        mut demands: Demands,
        depth: usize,
    ) -> Option<Demands> {
        let text =
            regex!(r#"ansible_facts(?:\[['"](\w+)['"]\]|\.(\w+))"#).replace(text, "ansible_$1$2");
        // A mapping has items if it is not empty.
        let text = regex!(r"\.(items|keys|values)\(\)").replace(&text, "");
        if let Some(found) = regex!(r#"^['"](\w+)['"] (not )?in group_names$"#).captures(&text) {
            let needs_a_host = wanted == found.get(2).is_none();
            return (!needs_a_host || !EMPTY_GROUPS.contains(&&found[1])).then_some(demands);
        }
        let has_item = regex!(r#"^['"]([^'"]+)['"] (not )?in (\w+)$"#);
        if let Some(found) = has_item.captures(&text) {
            let (name, wanted) = (&found[3], wanted == found.get(2).is_none());
            return self.has_item(name, &found[1], wanted, demands);
        }
        let compares = regex!(
            r#"^(\w+)(?: *\|[^|]+)*? is version\( *['"]([^'"]+)['"], *['"]([<>=]+)['"] *\)$"#
        );
        if let Some(found) = compares.captures(&text) {
            let orders: &[_] = match &found[3] {
                "<" => &[Less],
                "<=" => &[Less, Equal],
                ">" => &[Greater],
                ">=" => &[Greater, Equal],
                _ => &[Equal],
            };
            let test = Test::Version(numbers(&found[2]), orders);
            return self.version(&found[1], test, wanted, demands);
        }
        let not_first = regex!(r"^inventory_hostname != (first_kube_c|groups\W+(kube_c|etcd))");
        demands.several_control_planes |= wanted && not_first.is_match(&text);
        let shape = regex!(
            r#"(?x)^(?<name>\w+)(?<part>[.\w]*)
            (?:\ *\|\ *(?:d|default)\((?<default>[^()]*)\)|\ *\|\ *(?:bool|string|list|dict2items))*
            (?:\ +is\ (?<is_not>not\ )?(?<is>defined|undefined)
              |\ +is\ (?:sameas\ )?true
              |\ *\|\ *length(?:\ *(?:>|!=|(?<is_empty>==))\ *0)?
              |\ *(?<equals>[!=]=)\ *['"](?<word>[^'"]*)['"]
              |\ (?<not_in>not\ )?in\ \[(?<list>.*)\])?$"#
        );
        let Some(found) = shape.captures(&text) else {
            demands.guesses += usize::from(!text.starts_with("inventory_hostname"));
            return Some(demands);
        };
        let has = |group| found.name(group).map(|found| found.as_str());
        let words = |list| {
            Vec::from_iter(
                regex!(r#"['"]([^'"]*)['"]"#).captures_iter(list).map(|one| one[1].to_owned()),
            )
        };
        let (test, is_negated) = match (has("is"), has("word"), has("list")) {
            (Some(is), ..) => (Test::Defined, has("is_not").is_some() != (is == "undefined")),
            (_, Some(word), _) => (Test::OneOf(vec![word.into()]), has("equals") == Some("!=")),
            (.., Some(list)) => (Test::OneOf(words(list)), has("not_in").is_some()),
            _ => (Test::True, has("is_empty").is_some()),
        };
        let (name, wanted) = (&found["name"], wanted != is_negated);
        let fallback = has("default").map(|text| text.parse().unwrap_or_else(|_| Value::null()));
        let current = match FACTS.iter().find(|(fact, _)| *fact == name) {
            Some((_, fact)) => {
                return (test.holds(fact.parse().ok().as_ref()) == wanted).then_some(demands);
            }
            None if self.is_set_as_it_runs(name) => {
                return Some(Demands { guesses: demands.guesses + 1, ..demands });
            }
            None => demands.set.get(name).or(self.defaults.get(name).copied()).cloned(),
        };
        if !found["part"].is_empty() {
            // An example shows the usual parts of a mapping.
            let is_empty = wanted && !current.as_ref().is_some_and(is_true);
            let example = self.examples.get(name).filter(|_| is_empty);
            return match example {
                Some(example) => demands.assign(name, vec![example.clone()]),
                None => Some(demands),
            };
        }
        let template = current.as_ref().and_then(Value::as_str).filter(|text| text.contains('{'));
        match (template, &test) {
            (Some(template), Test::True) => {
                let inner = regex!(r"(?s)^\{\{([^{}]*)\}\}$").captures(template.trim());
                let inner = inner.map_or(String::new(), |found| crate::text::fold(&found[1]));
                return self.solve(&inner, wanted, demands, depth);
            }
            (Some(template), Test::OneOf(words)) => {
                let either = regex!(r"^\{\{ *'([^']*)' if (.*) else '([^']*)' *\}\}$");
                let Some(found) = either.captures(template.trim()) else { return Some(demands) };
                let fits = |at: usize| words.iter().any(|word| *word == found[at]) == wanted;
                return match fits(1) == fits(3) {
                    true => Some(demands),
                    false => self.solve(&found[2], fits(1), demands, depth),
                };
            }
            // Only a run defines it, or a template for itself.
            (None, Test::True | Test::OneOf(_))
                if current.is_none() && fallback.is_none() && !self.examples.contains_key(name) =>
            {
                return Some(demands);
            }
            _ => {}
        }
        let current = current.or(fallback);
        let holds = test.holds(current.as_ref()) == wanted;
        let values = self.values_for(name, &test, wanted, current.as_ref());
        demands.asked.push((name.to_owned(), test, wanted));
        if holds { Some(demands) } else { demands.assign(name, values) }
    }

    fn has_item(&self, name: &str, item: &str, wanted: bool, mut all: Demands) -> Option<Demands> {
        let current = all.set.get(name).or(self.defaults.get(name).copied());
        let items = match current.map(|value| &value.data) {
            Some(Data::List(items)) if !self.is_set_as_it_runs(name) => items.clone(),
            _ => return Some(all),
        };
        if items.iter().any(|one| one.as_str().is_none_or(|text| text.contains('{'))) {
            return Some(all);
        }
        all.asked.push((name.to_owned(), Test::Has(item.to_owned()), wanted));
        let (same, mut others): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|one| one.as_str() == Some(item));
        if same.is_empty() != wanted {
            return Some(all);
        }
        others.extend(wanted.then(|| item.into()));
        all.assign(name, vec![Value::from_iter(others)])
    }

    /// A program can be set to a version that the commit has a checksum for. A default that is
    /// worked out is taken to be the newest of those.
    fn version(&self, name: &str, test: Test, wanted: bool, mut all: Demands) -> Option<Demands> {
        let program = name.replace("kube_version", "kubelet").replace("_version", "");
        let table = ["", "_archive", "_binary"]
            .iter()
            .find_map(|kind| self.defaults.get(format!("{program}{kind}_checksums").as_str()));
        let known = table.and_then(|table| table.get("amd64")).into_iter().flat_map(Value::entries);
        let mut known = Vec::from_iter(known.map(|(version, _)| version));
        known.sort_by_key(|version| std::cmp::Reverse(numbers(version)));
        let known = Vec::from_iter(known.into_iter().map(Value::from));
        let given = all.set.get(name).or(self.defaults.get(name).copied());
        let is_plain = |value: &&Value| value.as_str().is_some_and(|text| !text.contains('{'));
        let Some(current) = given.filter(is_plain).or(known.first()) else { return Some(all) };
        let holds = test.holds(Some(current)) == wanted;
        all.asked.push((name.to_owned(), test, wanted));
        if holds { Some(all) } else { all.assign(name, known) }
    }

    /// Whether a setting is empty by default, and kubespray shows a value for it.
    pub fn can_fill(&self, name: &str) -> bool {
        let is_text = |value: &Value| !matches!(value.data, Data::Typed(_));
        self.examples.get(name).is_some_and(is_text)
            && self.defaults.get(name).is_none_or(|value| !is_true(value))
    }

    /// A task may give a setting a further value, but the sample shows only settings.
    fn is_set_as_it_runs(&self, name: &str) -> bool {
        let in_sample =
            self.outline.tree.settings.iter().any(|one| one.name == name && one.group().is_some());
        let is_ansibles = regex!("^(ansible_|item$|groups$|hostvars$|inventory_|_)").is_match(name);
        is_ansibles
            || self.outline.set_as_it_runs.contains(name)
                && !in_sample
                && !self.examples.contains_key(name)
    }

    /// The values to try, the likeliest first.
    fn values_for(&self, name: &str, test: &Test, wanted: bool, now: Option<&Value>) -> Vec<Value> {
        let is_switch = now.is_some_and(|now| now.to_json().is_some_and(|json| json.is_boolean()));
        match test {
            _ if test.holds(now) == wanted => Vec::new(),
            Test::True if is_switch || !wanted => vec![wanted.into()],
            Test::OneOf(words) if wanted => words.iter().map(|word| word.as_str().into()).collect(),
            _ => self.examples.get(name).cloned().into_iter().chain(self.words_for(name)).collect(),
        }
    }

    /// The words that any condition compares a variable with.
    fn words_for(&self, name: &str) -> impl Iterator<Item = Value> {
        let conditions = self.outline.entries.iter().flat_map(|entry| &entry.conditions);
        let comparisons = conditions
            .flat_map(|one| regex!(r#"(\w+) *[=!]= *['"]([\w-]+)['"]"#).captures_iter(one));
        comparisons.filter(move |found| &found[1] == name).map(|found| found[2].into())
    }
}
