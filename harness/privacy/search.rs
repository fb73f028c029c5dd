//! Finds known secrets in a text, however it quotes, escapes, wraps or encodes them.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::regex;

const URL_UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// A message that was cut off may end in the start of a secret. Fewer characters than this give
/// nothing away.
const SHORTEST_START: usize = 4;

/// A short value, a plain word or a small number also occurs by chance, as a part of other text.
pub(super) fn is_common(secret: &str) -> bool {
    secret.chars().filter(|&c| is_significant(c)).count() < 6
        || regex!(r"^(?:[A-Za-z][a-z]{0,10}|[A-Z]{1,11}|\d{1,7}|\d+(?:\.\d+)+)$").is_match(secret)
}

/// The search ignores white space, quotes and backslashes, since shells, JSON, YAML and Python add
/// and remove those as they quote and wrap a text.
fn is_significant(c: char) -> bool {
    !(c.is_whitespace() || c.is_control() || matches!(c, '\\' | '\'' | '"'))
}

fn compact_form(text: &str) -> String {
    text.chars().filter(|&c| is_significant(c)).collect()
}

/// The ways in which programs print a secret.
fn spellings(secret: &str) -> Vec<String> {
    let json = serde_json::Value::from(secret).to_string();
    let ascii = json.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    let in_url = utf8_percent_encode(secret, URL_UNSAFE).to_string();
    let in_xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut all = vec![
        secret.to_owned(),
        ascii.collect(),
        json.replace('<', "\\u003c"),
        json,
        in_url.replace("%2F", "/"),
        in_url.replace("%20", "+"),
        in_url,
        in_xml.replace('"', "&quot;").replace('\'', "&apos;"),
        STANDARD_NO_PAD.encode(secret),
    ];
    if !is_common(secret) {
        all.extend([secret.to_lowercase(), secret.to_uppercase(), hex::encode(secret)]);
    }
    // Within a longer text, the base64 of a secret depends on where it starts.
    for shift in (0..3).filter(|_| secret.len() >= 6) {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..shift], secret.as_bytes()].concat());
        all.push(encoded[(shift * 4).div_ceil(3)..(shift + secret.len()) * 4 / 3].to_owned());
    }
    all
}

struct Spelling {
    /// The secret's place in the list that the search was made from.
    secret: usize,
    compact: String,
    is_common: bool,
    has_space: bool,
}

pub(super) struct Search {
    automaton: AhoCorasick,
    spellings: Vec<Spelling>,
}

pub(super) struct Hit {
    pub range: Range<usize>,
    pub secret: usize,
    pub is_common: bool,
}

impl Search {
    /// Takes each secret with its number.
    pub fn new<'a>(secrets: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let mut all = Vec::new();
        for (number, secret) in secrets {
            let own: indexmap::IndexSet<_> =
                spellings(secret).iter().map(|one| compact_form(one)).collect();
            all.extend(own.into_iter().filter(|one| !one.is_empty()).map(|compact| Spelling {
                secret: number,
                is_common: is_common(secret)
                    && (compact.len() < 7 || secret.len() < 6 || compact == compact_form(secret)),
                has_space: secret.contains(char::is_whitespace),
                compact,
            }));
        }
        let automaton = AhoCorasick::new(all.iter().map(|spelling| &spelling.compact))
            .expect("the limits on a scenario keep its secrets far below those of the search");
        Self { automaton, spellings: all }
    }

    /// A common secret is found only as a whole word.
    pub fn find(&self, text: &str) -> Vec<Hit> {
        let compact = compact_form(text);
        let mut found: Vec<_> = self
            .automaton
            .find_overlapping_iter(&compact)
            .map(|found| (found.range(), &self.spellings[found.pattern()]))
            .collect();
        for (end, _) in compact.match_indices('…') {
            found.extend(self.cut_off(&compact[..end]));
        }
        if found.is_empty() {
            return Vec::new();
        }
        let places: Vec<_> = text
            .char_indices()
            .filter(|&(_, c)| is_significant(c))
            .flat_map(|(at, c)| at..at + c.len_utf8())
            .collect();
        let hit = |(range, spelling): (Range<usize>, &Spelling)| {
            let range = places[range.start]..places[range.end - 1] + 1;
            let is_split = !spelling.has_space && text[range.clone()].contains(char::is_whitespace);
            (!spelling.is_common || !is_split && stands_alone(text, &range)).then_some(Hit {
                range,
                secret: spelling.secret,
                is_common: spelling.is_common,
            })
        };
        found.into_iter().filter_map(hit).collect()
    }

    /// The secrets whose start is the end of `text`.
    fn cut_off<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, &'a Spelling)> {
        self.spellings.iter().filter(|spelling| !spelling.is_common).filter_map(|spelling| {
            let ends = spelling.compact.char_indices().skip(SHORTEST_START).map(|(end, _)| end);
            let length = ends.filter(|&end| text.ends_with(&spelling.compact[..end])).last()?;
            Some((text.len() - length..text.len(), spelling))
        })
    }
}

/// A password such as `ansible` is no part of `ansible_host`, `ansible-core` or `ansible.cfg`.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    fn continues(mut outwards: impl Iterator<Item = char>) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        match outwards.next() {
            Some('.' | '-') => outwards.next().is_some_and(is_word),
            next => next.is_some_and(is_word),
        }
    }
    let before = &text[..range.start];
    let is_escape = ["\\n", "\\t", "%20", "%3A", " -p"].iter().any(|end| before.ends_with(end));
    (is_escape || !continues(before.chars().rev())) && !continues(text[range.end..].chars())
}
