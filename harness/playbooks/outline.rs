//! Every play, role entry, block and task of a tree, with its lines and its conditions.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;

use regex::regex;

use crate::scenario::tree::Tree;
use crate::scenario::yaml::{self, Content, Node};
use crate::text;

/// The keys under which an entry has further ones.
const LISTS: [&str; 7] =
    ["block", "rescue", "always", "pre_tasks", "tasks", "post_tasks", "handlers"];
const ROLE_LISTS: [&str; 2] = ["roles", "dependencies"];

pub(crate) struct Entry<'a> {
    pub path: &'a str,
    pub lines: RangeInclusive<usize>,
    pub text: &'a str,
    pub name: String,
    /// With those of the blocks and the play around it.
    pub conditions: Vec<String>,
    /// What an `assert` wants to hold.
    pub asserts: Vec<String>,
    pub kind: Kind,
    /// The names by which a task notifies it.
    pub listens_to: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// With `refuses`, it is an `assert` or a `fail`, and not in a `rescue`, where one passes a failure on.
    Task { refuses: bool },
    /// A `meta` task, which has no result.
    Silent,
    /// A play or a block.
    Group,
    /// Each file that it may bring in, with the condition that chooses that one.
    Include(Vec<(String, Option<String>)>),
}

pub(crate) struct Outline<'a> {
    pub tree: &'a Tree,
    pub entries: Vec<Entry<'a>>,
    /// The variables that tasks or role entries set, so that no inventory decides them.
    pub(super) set_as_it_runs: BTreeSet<String>,
    /// For each switch that a play turns on for a role, the files of those plays.
    pub(super) turned_on_in: BTreeMap<String, BTreeSet<&'a str>>,
    /// For each file, the entries that bring it in, each with the condition that chooses it.
    pub(super) includers: BTreeMap<String, Vec<(usize, Option<String>)>>,
}

pub(crate) fn role_of(path: &str) -> Option<&str> {
    let folders =
        regex!("^roles/(.*?)/(?:tasks|meta|handlers|templates|files|defaults|vars|library)/");
    Some(folders.captures(path)?.get(1)?.as_str())
}

/// Where a role begins, within its folder.
pub(super) fn files_of_role(tasks: &str) -> Vec<String> {
    let both = |end| [format!("tasks/{tasks}.{end}"), format!("meta/main.{end}")];
    ["yml", "yaml"].into_iter().flat_map(both).collect()
}

fn get<'n>(node: &'n Node, wanted: &str) -> Option<&'n Node> {
    let is_it = |key: &str| key.rsplit('.').next() == Some(wanted);
    node.pairs().iter().find(|(key, _)| is_it(key.text())).map(|(_, value)| value)
}

/// A list's items, or a lone value as the only one.
fn items(node: Option<&Node>) -> &[Node] {
    match node {
        Some(Node { content: Content::List(items), .. }) => items,
        Some(node) if node.scalar().is_none() || !node.text().is_empty() => {
            std::slice::from_ref(node)
        }
        _ => &[],
    }
}

/// Where a node's last word ends.
fn end_of(node: &Node) -> usize {
    match &node.content {
        Content::Scalar(scalar) => scalar.range.end,
        Content::List(items) => items.last().map_or(node.offset, end_of),
        _ => node.pairs().last().map_or(node.offset, |(_, value)| end_of(value)),
    }
}

fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !["", "."].contains(part)) {
        match part {
            ".." => parts.truncate(parts.len().saturating_sub(1)),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// One file as it is being read.
#[derive(Clone, Copy)]
struct File<'a, 'b> {
    path: &'a str,
    text: &'a str,
    /// The offset of each line's end.
    line_ends: &'b [usize],
}

impl<'a> Outline<'a> {
    pub fn has_entries(path: &str) -> bool {
        let shape = regex!(
            r"^(\w*playbooks/[^/]+|[^/.][^/]*|roles/.*/(tasks|handlers)/.*|roles/.*/meta/main)\.ya?ml$"
        );
        shape.is_match(path)
            && !path.contains("/molecule/")
            && !regex!(r"^(galaxy|_config)\.").is_match(path)
    }

    pub fn new(tree: &'a Tree) -> Self {
        let (entries, set_as_it_runs, turned_on_in, includers) = Default::default();
        let mut outline = Self { tree, entries, set_as_it_runs, turned_on_in, includers };
        for (path, text) in tree.texts.iter().filter(|(path, _)| Self::has_entries(path)) {
            let line_ends = &Vec::from_iter(text.match_indices('\n').map(|(at, _)| at));
            let documents = yaml::parse(text).unwrap_or_default();
            for node in items(documents.first()) {
                outline.read(File { path, text, line_ends }, node, &[], false);
            }
        }
        for (at, entry) in outline.entries.iter().enumerate() {
            let Kind::Include(files) = &entry.kind else { continue };
            for (file, condition) in files {
                outline.includers.entry(file.clone()).or_default().push((at, condition.clone()));
            }
        }
        outline
    }

    /// The text of each entry of a lone file.
    pub fn texts_in(text: &str) -> BTreeSet<String> {
        let tree = Tree { texts: [("lone.yml".into(), text.into())].into(), settings: Vec::new() };
        Outline::new(&tree).entries.iter().map(|entry| entry.text.to_owned()).collect()
    }

    pub fn in_file(&self, path: &str) -> impl Iterator<Item = &Entry<'a>> {
        let first = self.entries.partition_point(|entry| entry.path < path);
        let count = self.entries[first..].partition_point(|entry| entry.path == path);
        self.entries[first..first + count].iter()
    }

    /// The task that a result's `path:line` means.
    pub fn at(&self, source: &str) -> Option<&Entry<'a>> {
        let (path, line) = source.rsplit_once(':')?;
        let line = line.parse().ok()?;
        self.in_file(path).filter(|entry| entry.lines.contains(&line)).last()
    }

    fn read(&mut self, file: File<'a, '_>, node: &Node, around: &[String], is_role: bool) {
        let own = items(get(node, "when")).iter().map(|one| text::fold(one.text()));
        let hosts =
            get(node, "hosts").and_then(|one| regex!(r"^(\w+)(\[.*\])?$").captures(one.text()));
        let hosts = hosts.map(|found| format!("'{}' in group_names", &found[1]));
        let conditions: Vec<_> = around.iter().cloned().chain(hosts).chain(own).collect();
        let is_group = LISTS.iter().chain(&ROLE_LISTS).any(|key| get(node, key).is_some());
        let kind = match self.included(file.path, node, is_role) {
            Some(files) => Kind::Include(files),
            None if is_group || file.path.contains("/meta/") => Kind::Group,
            None if get(node, "meta").is_some() => Kind::Silent,
            None => Kind::Task { refuses: get(node, "assert").or(get(node, "fail")).is_some() },
        };
        let parameters = [get(node, "set_fact"), get(node, "vars"), is_role.then_some(node)];
        let names = parameters.into_iter().flatten().flat_map(Node::pairs).map(|(key, _)| key);
        self.set_as_it_runs.extend(names.chain(get(node, "register")).map(|key| key.text().into()));
        let of_a_play = node.pairs().iter().filter(|_| is_role && role_of(file.path).is_none());
        for (name, _) in of_a_play.filter(|(_, value)| value.text() == "true") {
            self.turned_on_in.entry(name.text().into()).or_default().insert(file.path);
        }

        let text = file.text[node.offset..end_of(node).max(node.offset)].trim_end();
        let line = |offset| 1 + file.line_ends.partition_point(|&end| end < offset);
        let name = get(node, "name").map_or("", Node::text).to_owned();
        let topics = items(get(node, "listen")).iter().map(|one| one.text().to_owned());
        let that = items(get(node, "assert").and_then(|arguments| get(arguments, "that")));
        self.entries.push(Entry {
            path: file.path,
            lines: line(node.offset)..=line(node.offset + text.len()),
            text,
            asserts: Vec::from_iter(that.iter().map(|one| format!("({})", text::fold(one.text())))),
            listens_to: topics.chain([name.clone()]).filter(|one| !one.is_empty()).collect(),
            name,
            conditions: conditions.clone(),
            kind,
        });
        for (key, inner) in node.pairs() {
            let is_role = ROLE_LISTS.contains(&key.text());
            let first = self.entries.len();
            if is_role || LISTS.contains(&key.text()) {
                items(Some(inner))
                    .iter()
                    .for_each(|one| self.read(file, one, &conditions, is_role));
            }
            for entry in self.entries[first..].iter_mut().filter(|_| key.text() == "rescue") {
                if let Kind::Task { refuses } = &mut entry.kind {
                    *refuses = false;
                }
            }
        }
    }

    fn included(
        &self,
        from: &str,
        node: &Node,
        is_role: bool,
    ) -> Option<Vec<(String, Option<String>)>> {
        let first = |keys: &[&str]| keys.iter().find_map(|key| get(node, key));
        let folder = Path::new(from).parent().unwrap_or(Path::new("")).display();
        let role = if is_role { Some(node) } else { first(&["include_role", "import_role"]) };
        let patterns = if let Some(role) = role {
            let name = get(role, "role").or(get(role, "name")).unwrap_or(role).text();
            let start = get(role, "tasks_from").map_or("main", Node::text);
            let start = start.trim_end_matches(".yml").trim_end_matches(".yaml");
            let files = files_of_role(start);
            // A role may also be named from the folder of the role that depends on it.
            let roots = ["roles".to_owned(), format!("{folder}/../..")];
            let places = roots.iter().flat_map(|root| files.iter().map(move |file| (root, file)));
            Vec::from_iter(places.map(|(root, file)| format!("{root}/{name}/{file}")))
        } else {
            let file = first(&["include_tasks", "import_tasks", "include", "import_playbook"])?;
            let file = get(file, "file").unwrap_or(file).text();
            let of_role = role_of(from).map(|role| format!("roles/{role}/tasks/{file}"));
            [format!("{folder}/{file}")].into_iter().chain(of_role).collect()
        };
        let found = patterns.iter().flat_map(|pattern| self.matching(&normalised(pattern)));
        let found: BTreeSet<_> = found.filter(|(path, _)| path != from).collect();
        Some(found.into_iter().collect())
    }

    /// The files that a path may mean, if it has a template in it.
    fn matching(&self, pattern: &str) -> Vec<(String, Option<String>)> {
        let Some(found) = regex!(r"^([^{]*)\{\{ *(.*?) *\}\}([^{]*)$").captures(pattern) else {
            let exists = self.tree.texts.contains_key(pattern);
            return Vec::from_iter(exists.then(|| (pattern.to_owned(), None)));
        };
        let (start, expression, end) = (&found[1], &found[2], &found[3]);
        let is_a_setting = self.tree.settings.iter().any(|setting| setting.name == expression);
        let choice = |path: &String| {
            let value = path.strip_prefix(start)?.strip_suffix(end)?;
            let condition = match is_a_setting {
                true => Some(format!("{expression} == '{value}'")),
                false => self.for_a_system(path),
            };
            (!value.contains('/') && value != "main.yml").then(|| (path.clone(), condition))
        };
        self.tree.texts.keys().filter_map(choice).collect()
    }

    /// Where a folder has a file for Debian, its other files but the general ones are for other systems.
    pub fn for_a_system(&self, path: &str) -> Option<String> {
        let found = regex!(r"^(.*)/([A-Za-z][\w.-]*)\.ya?ml$").captures(path)?;
        let has_debian = self.tree.texts.contains_key(&format!("{}/debian.yml", &found[1]));
        let is_general = regex!("^(debian(-12|-bookworm)?|main|defaults?)$").is_match(&found[2]);
        (has_debian && !is_general).then(|| format!("ansible_distribution == '{}'", &found[2]))
    }
}
