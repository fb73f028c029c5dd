//! Finds the code blocks and the comments of a Markdown text.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::regex;

pub(super) enum Kind {
    /// A fenced block, with its content. An indented one is no different from pasted plain text.
    Code(String),
    /// An HTML comment, as in the hints of an issue's template.
    Comment,
    Other,
}

/// The whole text in order, cut at the ends of lines.
pub(super) fn split(text: &str) -> Vec<(Kind, &str)> {
    // People put a fence right below `<details>`, where Markdown would take it for more HTML. The
    // copy has the same length, so that its ranges fit the text.
    let without_tags = regex!(r"(?m)^([ \t]*)<([A-Za-z/])").replace_all(text, "${1}x$2");
    let mut events = Parser::new(&without_tags).into_offset_iter();
    let (mut parts, mut done) = (Vec::new(), 0);
    while let Some((event, range)) = events.next() {
        let kind = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                let lines =
                    events.by_ref().take_while(|(event, _)| matches!(event, Event::Text(_)));
                Kind::Code(lines.map(|(_, range)| &text[range]).collect())
            }
            Event::Start(Tag::HtmlBlock)
                if text[range.clone()].trim_start().starts_with("<!--") =>
            {
                Kind::Comment
            }
            _ => continue,
        };
        let start = text[..range.start].rfind('\n').map_or(0, |end| end + 1).max(done);
        let last = text[..range.end].trim_end_matches('\n').len().max(start);
        let end = text[last..].find('\n').map_or(text.len(), |length| last + length + 1);
        parts.extend([(Kind::Other, &text[done..start]), (kind, &text[start..end])]);
        done = end;
    }
    parts.push((Kind::Other, &text[done..]));
    parts
}

/// The text, cut before each heading if it ends inside a block. A fence that is left open in one
/// field of a form would take in the others, or turn their fences inside out.
pub(super) fn cut_if_unclosed(text: &str, is_heading: impl Fn(&str) -> bool) -> Vec<&str> {
    const END: &str = "the end";
    if !code_blocks(&format!("{text}\n{END}")).last().is_some_and(|last| last.ends_with(END)) {
        return vec![text];
    }
    let headings = regex!("(?m)^#.*").find_iter(text).filter(|line| is_heading(line.as_str()));
    let starts = Vec::from_iter([0].into_iter().chain(headings.map(|line| line.start())));
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    starts.iter().zip(ends).map(|(&start, end)| &text[start..end]).collect()
}

pub(super) fn code_blocks(text: &str) -> Vec<String> {
    let code = |(kind, _)| if let Kind::Code(code) = kind { Some(code) } else { None };
    split(text).into_iter().filter_map(code).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::plain("```ini\n[g]\n <a>\n```\nb")]
    #[case::tildes("a\n~~~\n[g]\n <a>\n~~~")]
    #[case::never_closed("```\n[g]\n <a>\n")]
    #[case::in_a_quote("> ```\n> [g]\n>  <a>\n> ```\n")]
    #[case::in_a_list("1. a\n   - b\n     ```\n     [g]\n      <a>\n     ```\n")]
    #[case::in_details("<details><summary>a</summary>\n```\n[g]\n <a>\n```\n</details>\n")]
    #[case::after_a_comment("<!--\n```\nb\n```\n-->\n```\n[g]\n <a>\n```\n")]
    fn a_block_is_found_wherever_it_stands(#[case] text: &str) {
        assert_eq!(code_blocks(text), ["[g]\n <a>\n"]);
        assert_eq!(split(text).into_iter().map(|(_, written)| written).collect::<String>(), text);
    }
}
