//! Secrets in parsed values: those of a scenario, an inventory or a file of variables.

use std::ops::Range;

use regex::regex;

use super::made_up::{self, MARK};
use super::secrets::{Common, Origin, Secrets};
use super::{naming, patterns, splice, template, yaml};
use crate::scenario::inventory::is_vault;
use crate::scenario::yaml::{Content, Node, Scalar, Style, parse};

/// What a part of a YAML document holds.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Role {
    /// A scenario's keys, and those of its steps and errors.
    Scenario,
    /// Names of groups, each with its variables.
    VarsByName,
    /// Names of groups, each with `hosts`, `vars` and `children`.
    Groups,
    Group,
    #[default]
    Variables,
}

#[derive(Clone, Default)]
pub(super) struct Place<'a> {
    pub role: Role,
    /// The keys from the variable's name down.
    pub path: Vec<&'a str>,
    /// This is set if every value below is secret, whatever its name.
    pub secret: Option<Origin>,
}

impl<'a> Place<'a> {
    pub fn new(role: Role, secret: Option<Origin>) -> Self {
        Self { role, path: Vec::new(), secret }
    }

    pub fn below(&self, key: &'a str) -> Self {
        let role = match (self.role, key) {
            (Role::Scenario, "vars") if self.path.is_empty() => Role::VarsByName,
            (Role::Scenario | Role::Variables, _) => {
                return Self { path: [&self.path[..], &[key]].concat(), ..*self };
            }
            (Role::Groups, _) => Role::Group,
            (Role::Group, "hosts") => Role::VarsByName,
            (Role::Group, "children") => Role::Groups,
            (Role::Group, "vars") | (Role::VarsByName, _) => Role::Variables,
            (Role::Group, _) => return Self::new(Role::Variables, self.secret).below(key),
        };
        Self::new(role, self.secret)
    }
}

/// The changes to one YAML text.
struct Edits<'a> {
    source: &'a str,
    changes: Vec<(Range<usize>, String)>,
    /// Where the scalars are. A `#` anywhere else starts a comment.
    scalars: Vec<Range<usize>>,
}

impl Secrets {
    /// A scenario, or some of its keys, without its secrets.
    pub fn scenario(&mut self, text: &str) -> String {
        self.yaml(text, &Place::new(Role::Scenario, None)).unwrap_or_else(|| self.text(text))
    }

    /// Learns from text as people paste it: variables, an inventory and prose, one after the other.
    pub fn learn_pasted(&mut self, text: &str) {
        let keys = regex!(r"(?m)^[\w-]+:(?:[ \t].*)?$(?:\n(?:[ #].*|- .*|$))*");
        let as_yaml: String =
            keys.find_iter(text).map(|found| format!("{}\n", found.as_str())).collect();
        match regex!(r"(?m)^\s+(hosts|children):").is_match(&as_yaml) {
            true => self.inventory(&as_yaml, None),
            false => self.variables(&as_yaml, None),
        };
        let rest = keys.replace_all(text, "");
        self.text(&regex!(r"(?m)^\s*#.*").replace_all(&rest, ""));
        if regex!(r"(?m)^\[").is_match(&rest) {
            self.ini(&rest, None);
        }
    }

    pub(super) fn variables(&mut self, text: &str, secret: Option<Origin>) -> String {
        self.yaml(text, &Place::new(Role::Variables, secret)).unwrap_or_else(|| self.text(text))
    }

    pub(super) fn inventory(&mut self, text: &str, secret: Option<Origin>) -> String {
        let place = Place::new(Role::Groups, secret);
        let as_yaml = yaml::is_mapping(text).then(|| self.yaml(text, &place)).flatten();
        as_yaml.unwrap_or_else(|| self.ini(text, secret))
    }

    /// `None` if the text is no YAML.
    pub(super) fn yaml(&mut self, source: &str, place: &Place) -> Option<String> {
        let mut edits = Edits { source, changes: Vec::new(), scalars: Vec::new() };
        for document in parse(source).ok()? {
            self.node(&document, place, &mut edits);
        }
        edits.scalars.push(source.len()..source.len());
        let mut done = 0;
        for scalar in &edits.scalars {
            let between = &source[done.min(scalar.start)..scalar.start];
            for found in regex!(r"#.*(?:\n[ \t]*#.*)*").find_iter(between) {
                let range = done + found.start()..done + found.end();
                let follows_a_secret = !between[..found.start()].contains('\n')
                    && edits.changes.iter().rev().any(|(changed, _)| changed.end == done);
                let new = self.comment(found.as_str(), follows_a_secret || place.secret.is_some());
                edits.changes.extend((new != found.as_str()).then_some((range, new)));
            }
            done = done.max(scalar.end);
        }
        Some(splice(source, edits.changes))
    }

    /// Lines of comments. Prose can give a secret in any words, so one that may is not kept.
    pub(super) fn comment(&mut self, comment: &str, is_secret: bool) -> String {
        let clean = self.clean_as(comment, Common::None, Origin::Unused);
        if !is_secret && !naming::speaks_of_secrets(comment) {
            return clean;
        }
        regex!(r"(?m)^([ \t]*[#;]).*").replace_all(comment, format!("$1 {MARK}")).into_owned()
    }

    fn node(&mut self, node: &Node, place: &Place, edits: &mut Edits) {
        let is_source = |anchor: &String| self.sources.contains(&format!("*{anchor}"));
        let mut place = place.clone();
        if node.anchor.as_ref().is_some_and(is_source) {
            place.secret.get_or_insert(Origin::Value);
        }
        match &node.content {
            Content::Scalar(scalar) => {
                let new = self.scalar(node, &place);
                edits.note(scalar, node.style, &new);
            }
            Content::Alias(anchor) if self.origin(&place).is_some() => {
                self.sources.insert(format!("*{anchor}"));
            }
            Content::Alias(_) => {}
            Content::List(items) => items.iter().for_each(|item| self.node(item, &place, edits)),
            Content::Map(pairs) => {
                // A list of environment variables has each as a `name` and a `value`.
                let name = pairs.iter().find(|(key, _)| key.text() == "name");
                for (key, value) in pairs {
                    match key.scalar() {
                        Some(scalar) => {
                            edits.note(scalar, key.style, &self.clean(&scalar.value, Common::None))
                        }
                        None => self.node(key, &place, edits),
                    }
                    let mut below = place.below(key.text());
                    below.path.extend(
                        name.filter(|_| key.text() == "value").map(|(_, name)| name.text()),
                    );
                    self.node(value, &below, edits);
                }
            }
        }
    }

    fn scalar(&mut self, node: &Node, place: &Place) -> String {
        let value = node.text();
        let name = place.path.last().copied().unwrap_or_default();
        if place.role == Role::Scenario {
            return match name {
                "inventory" => self.inventory(value, None),
                "run" => self.command(value),
                "title" | "shell" | "message" | "regex" => self.text(value),
                _ => self.clean(value, Common::None),
            };
        }
        match self.origin(place) {
            Some(origin) if node.tag.as_deref() == Some("!unsafe") => {
                self.redact(name, value, origin)
            }
            // Ansible may read such a number in another base, and prints it in decimal.
            Some(origin)
                if node.style == Style::Plain
                    && regex!(r"^0[0-7]+$|^0x[0-9a-fA-F]+$").is_match(value) =>
            {
                let (digits, base) = value.strip_prefix("0x").map_or((value, 8), |hex| (hex, 16));
                if let Ok(number) = u128::from_str_radix(digits, base) {
                    self.redact(name, &number.to_string(), origin);
                }
                self.redact(name, value, origin)
            }
            _ => self.value(value, place),
        }
    }

    /// Why the value at this place is secret, if it is.
    pub(super) fn origin(&self, place: &Place) -> Option<Origin> {
        let is_secret = || {
            naming::is_secret_path(&place.path)
                || place.path.iter().any(|key| self.sources.contains(*key))
        };
        place
            .secret
            .or_else(|| (place.role == Role::Variables && is_secret()).then_some(Origin::Value))
    }

    /// A variable's value, or a part of one.
    pub(super) fn value(&mut self, value: &str, place: &Place) -> String {
        let name = place.path.last().copied().unwrap_or("a value");
        if is_vault(value) {
            return match self.open(value) {
                Some(plain) => self.redact(name, &plain, Origin::Vault),
                None => self.redact("a vault block", value.trim(), Origin::Value),
            };
        }
        // A replay would fail with made-up values for these, and the real ones reveal nothing.
        let is_fixed = regex!(r"^ansible_(connection|become_method|python_interpreter)$")
            .is_match(name)
            || name.ends_with("_user") && value == "root";
        match self.origin(place) {
            _ if is_fixed => value.to_owned(),
            Some(origin) => self.redact_template(name, value, origin),
            None if !regex!("bgp_?peers$").is_match(name) && holds_a_secret(name, value) => {
                self.redact(name, value, Origin::Value)
            }
            None => self.ordinary_value(name, value),
        }
    }

    /// A value that is no secret as a whole.
    fn ordinary_value(&mut self, name: &str, value: &str) -> String {
        // kube-vip writes a peer as `address:AS:password:multihop`.
        let peer = regex!(r"(?:^|,)(?:\[[^\]]*\]|[^:,]+):\d+:(.*?)(?::(?:true|false)[^,]*|:?$)");
        if regex!("bgp_?peers$").is_match(name) && peer.is_match(value) {
            let passwords = peer.captures_iter(value).filter_map(|found| found.get(1));
            let redact = |found: regex::Match| {
                (found.range(), self.redact_template(name, found.as_str(), Origin::Value))
            };
            return splice(value, passwords.map(redact).collect());
        }
        let is_document = (value.trim().contains('\n') || value.starts_with('{'))
            && template::expressions(value).next().is_none()
            && !value.contains('=')
            && yaml::is_mapping(value);
        if is_document {
            self.variables(value, None)
        } else {
            self.clean(value, Common::InLongerValues)
        }
    }
}

/// Whether a value with an innocent name is random, or has a secret in it in base64.
fn holds_a_secret(name: &str, value: &str) -> bool {
    match made_up::decoded(value.trim()) {
        Some(text) => {
            !patterns::find(&text).is_empty() || regex!(r"^[\w.@-]+:[^\s/]\S*\n?$").is_match(&text)
        }
        None => patterns::looks_random(value) && !naming::only_describes(name),
    }
}

impl Edits<'_> {
    fn note(&mut self, scalar: &Scalar, style: Style, new: &str) {
        self.scalars.push(scalar.range.clone());
        if new != scalar.value {
            self.changes
                .push((scalar.range.clone(), yaml::rewritten(scalar, style, self.source, new)));
        }
    }
}
