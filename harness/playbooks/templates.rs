//! The conditions within a Jinja template.

use regex::regex;

/// For each line from 1, the conditions of the `if` blocks that it begins in.
pub(crate) fn guards_of_lines(template: &str) -> Vec<Vec<String>> {
    let tags = regex!(r"(?s)\{%[-+]?\s*(if|elif|else|endif|for|endfor|set)\b(.*?)[-+]?%\}");
    let mut tags = tags.captures_iter(template).peekable();
    // Each open block has the conditions of its earlier branches, negated, and then its own.
    let mut open: Vec<Vec<String>> = Vec::new();
    // The template's own variables that stand for a condition.
    let mut switches = std::collections::BTreeMap::<String, String>::new();
    let (mut lines, mut start) = (vec![Vec::new()], 0);
    for line in template.split_inclusive('\n') {
        while let Some(tag) = tags.next_if(|tag| tag.get_match().start() < start) {
            let text = crate::text::fold(&tag[2]);
            let meaning = |word: &regex::Captures| {
                switches.get(&word[0]).cloned().unwrap_or(word[0].to_owned())
            };
            let condition = regex!(r"\w+").replace_all(&text, meaning).into_owned();
            match &tag[1] {
                "if" => open.push(vec![condition]),
                "for" => {
                    let list = condition.split_once(" in ").map_or("", |(_, list)| list);
                    open.push(vec![format!("{list} | length > 0")]);
                }
                "set" => {
                    let switch =
                        regex!(r"^(\w+) ?= ?(.*(?: [=!]= | and | or ).*)$").captures(&text);
                    let switch = switch.filter(|found| !found[2].contains(" else "));
                    switches.extend(
                        switch.map(|found| (found[1].to_owned(), format!("({})", &found[2]))),
                    );
                }
                "endif" | "endfor" => drop(open.pop()),
                branch => {
                    let Some(block) = open.last_mut() else { continue };
                    let passed = block.pop().map(|last| format!("not ({last})"));
                    block.extend(passed.into_iter().chain((branch == "elif").then_some(condition)));
                }
            }
        }
        lines.push(open.concat());
        start += line.len();
    }
    lines
}
