//! Small helpers for text that people wrote or will read.

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::error::{Context, Error, Result};

/// Reads at most `limit` bytes, and refuses a longer file.
pub(crate) fn read_limited(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .usage(format_args!("read {}", path.display()))?;
    if bytes.len() as u64 > limit {
        let (path, mib) = (path.display(), limit >> 20);
        return Err(Error::Usage(format!(
            "{path} is larger than {mib} MiB, the most that respray reads"
        )));
    }
    Ok(bytes)
}

/// UTF-8 with no byte-order mark and with Unix line ends.
pub(crate) fn decode(bytes: &[u8], name: impl std::fmt::Display) -> Result<String> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")),
        Err(error) => {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            Err(Error::Usage(format!("{name}:{line}: this is not UTF-8; save the file as UTF-8")))
        }
    }
}

pub(crate) fn read(path: &Path, limit: u64) -> Result<String> {
    decode(&read_limited(path, limit)?, path.display())
}

/// Runs of white space as one space.
pub(crate) fn fold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text without colour codes or anything else that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| regex(r"\x1b\[[0-9;?]*[A-Za-z]"));
    COLOUR
        .replace_all(text, "")
        .chars()
        .filter(|&c| !c.is_control() || c == '\n' || c == '\t')
        .collect()
}

/// The first `chars` characters, with a mark if there were more.
pub(crate) fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// At most `chars` characters from both ends, since a program's verdict follows its warnings.
pub(crate) fn abridge(text: &str, chars: usize) -> String {
    match text.char_indices().nth_back(chars / 2) {
        Some((tail, _)) if text.chars().count() > chars => {
            format!("{} {}", shorten(text, chars / 2), &text[tail..])
        }
        _ => text.to_owned(),
    }
}

pub(crate) fn last_lines(text: &str, count: usize) -> String {
    let lines: Vec<_> = text.trim().lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

/// "; did you mean `x`?" if one of `known` is close to `word`.
pub(crate) fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(word, candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, nearest)| format!("; did you mean `{nearest}`?"))
        .unwrap_or_default()
}

/// For patterns in respray's own source.
pub(crate) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a pattern in the source is valid")
}

/// Such as `1 host` or `2 hosts`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `95.2` as `1m35s`.
pub(crate) fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds => format!("{}m{:02}s", seconds / 60, seconds % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_commands_are_dropped_and_text_is_kept() {
        assert_eq!(printable("\x1b[31mré\x1b[0m\x1b]0;t\x07\r\u{9b}2J\n"), "ré]0;t2J\n");
    }

    #[test]
    fn another_encoding_is_named_with_its_line() {
        let error = decode(b"a\nb\ncaf\xe9", "f").unwrap_err().to_string();
        assert!(error.starts_with("f:3: this is not UTF-8"), "{error}");
    }
}
