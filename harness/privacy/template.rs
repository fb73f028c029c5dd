//! The parts of a Jinja template that can hold a secret.

use std::ops::Range;

use regex::regex;

/// Each `{{ … }}` and `{% … %}`.
pub(super) fn expressions(text: &str) -> impl Iterator<Item = Range<usize>> {
    let expression =
        regex!(r#"(?s)\{\{(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^'"])*?\}\}|\{%.*?%\}"#);
    expression.find_iter(text).map(|found| found.range())
}

/// What a secret value is made of.
#[derive(Default)]
pub(super) struct Parts<'a> {
    /// Text that is written out, in quotes or between the expressions.
    pub literals: Vec<Range<usize>>,
    /// The variables that it takes the rest from.
    pub variables: Vec<&'a str>,
    /// The arguments of its lookups, which may name a file.
    pub lookups: Vec<&'a str>,
}

pub(super) fn parts(text: &str) -> Parts<'_> {
    let (mut parts, mut done) = (Parts::default(), 0);
    for expression in expressions(text).chain(std::iter::once(text.len()..text.len())) {
        let between = &text[done..expression.start];
        let start = done + between.len() - between.trim_start().len();
        parts.literals.push(start..start + between.trim().len());
        done = expression.end;
        parts.add_expression(text, expression);
    }
    parts
}

impl<'a> Parts<'a> {
    fn add_expression(&mut self, text: &'a str, at: Range<usize>) {
        let token = regex!(
            r#"(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?:[A-Za-z_]\w*\s*)?\(|\)|[A-Za-z_]\w*|\d{4,}"#
        );
        let takes_options = regex!(
            r"^(\w*hash|regex_\w+|split|join|\w*attr|map|extract|json_query|b64\w+|strip)\s*\($"
        );
        let mut calls = Vec::new();
        for found in token.find_iter(&text[at.clone()]) {
            let (word, start, end) =
                (found.as_str(), at.start + found.start(), at.start + found.end());
            let before = text[at.start..start].trim_end();
            let in_lookup = calls.iter().any(|call| ["lookup(", "query(", "q("].contains(call));
            let is_default = before.ends_with("default=") || before.ends_with("default(");
            let call: &str = calls.last().copied().unwrap_or_default();
            let is_salt =
                call.starts_with("password_hash") && regex!(r"(,|salt\s*=)$").is_match(before);
            let is_option = takes_options.is_match(call) && !is_salt;
            if word.ends_with('(') {
                calls.push(word);
            } else if word == ")" {
                calls.pop();
            } else if word.starts_with(['\'', '"']) {
                let inner = start + 1..end - 1;
                let is_index = before.strip_suffix('[').is_some_and(|indexed| {
                    indexed.ends_with(|c: char| c.is_alphanumeric() || "_])".contains(c))
                });
                if (is_index || before.ends_with(".get(")) && !in_lookup {
                    self.variables.push(&text[inner]);
                } else if in_lookup && text[inner.clone()].starts_with("echo ") {
                    self.literals.push(inner.start + "echo ".len()..inner.end);
                } else if in_lookup && !is_default {
                    self.lookups.push(&text[inner]);
                } else if !is_option && text[inner.clone()].contains(char::is_alphanumeric) {
                    self.literals.push(inner);
                }
            } else if word.starts_with(|c: char| c.is_ascii_digit()) {
                self.literals.extend((!in_lookup && !is_option).then_some(start..end));
            } else if !in_lookup && !before.ends_with('|') && !text[end..].starts_with(['.', '[']) {
                self.variables.push(word);
            }
        }
    }
}
