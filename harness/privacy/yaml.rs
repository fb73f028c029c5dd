//! Changes one scalar of a YAML text, and leaves the rest as it is typed.

use regex::regex;

use crate::scenario::yaml::{self, Content, Node, Scalar, Style};

/// Whether the text is YAML with a mapping at its top, or with nothing.
pub(super) fn is_mapping(text: &str) -> bool {
    let is_map = |node: &Node| match &node.content {
        Content::Scalar(scalar) => scalar.value.is_empty(),
        content => matches!(content, Content::Map(_)),
    };
    yaml::parse(text).is_ok_and(|documents| documents.iter().all(is_map))
}

/// The YAML for another value, in the scalar's style where the value allows it.
pub(super) fn rewritten(scalar: &Scalar, style: Style, source: &str, new: &str) -> String {
    let old = &source[scalar.range.clone()];
    let properties = regex!(r"^(?:[&!]\S*\s+)*").find(old).map_or("", |found| found.as_str());
    let body = &old[properties.len()..];
    let was_vault = properties.contains("!vault");
    let kept = regex!(r"!vault\S*\s+|!!binary\s+").replace(properties, "");
    // A scalar that has no comma or bracket may stand within brackets.
    let has_flow_marks = |text: &str| text.contains([',', '[', ']', '{', '}']);
    let can_be_plain = regex!(r"^\w").is_match(new)
        && !regex!(r": | #|[: ]$").is_match(new)
        && (has_flow_marks(body) || !has_flow_marks(new));
    let body = match style {
        _ if was_vault => None,
        Style::Literal | Style::LiteralKeep if !new.trim().is_empty() => {
            literal(&scalar.value, body, new)
        }
        _ if new.contains(char::is_control) => None,
        Style::SingleQuoted => Some(format!("'{}'", new.replace('\'', "''"))),
        Style::Plain if can_be_plain => Some(new.into()),
        _ => None,
    };
    format!("{kept}{}", body.unwrap_or_else(|| yaml::double_quoted(new)))
}

/// `body` is the block that holds `old`.
fn literal(old: &str, body: &str, new: &str) -> Option<String> {
    let indent = |text: &str| {
        let first = text.lines().find(|line| !line.trim().is_empty())?;
        Some(first.len() - first.trim_start_matches(' ').len())
    };
    let (header, lines) = body.split_once('\n')?;
    let depth = indent(lines)?.checked_sub(indent(old)?)?;
    let line = |line: &str| {
        if line.is_empty() { "\n".into() } else { format!("\n{:depth$}{line}", "") }
    };
    let header = header.split_whitespace().next()?;
    Some(header.to_owned() + &new.trim_end().lines().map(line).collect::<String>())
}
