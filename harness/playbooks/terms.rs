//! The terms of a condition, and what one asks of a value.

use std::cmp::Ordering;

use regex::regex;

use crate::scenario::{Data, Value};

/// What a condition asks of one variable.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Test {
    True,
    Defined,
    OneOf(Vec<String>),
    Has(String),
    /// It compares with this version in one of these ways.
    Version(Vec<u32>, &'static [Ordering]),
}

pub(super) fn numbers(version: &str) -> Vec<u32> {
    regex!(r"\d+").find_iter(version).filter_map(|one| one.as_str().parse().ok()).collect()
}

/// What a condition joins with `and`, `or` and `not`.
pub(crate) fn terms_of(text: &str) -> Vec<&str> {
    let text = text.trim();
    let parts = [" or ", " and "].into_iter().map(|operator| split(text, operator));
    let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let inner = text.strip_prefix("not ").or(inner.filter(|_| split(text, " ").len() == 1));
    match parts.into_iter().find(|parts| parts.len() > 1).or(inner.map(|one| vec![one])) {
        Some(parts) => parts.into_iter().flat_map(terms_of).collect(),
        None => vec![text],
    }
}

/// Splits at an operator that is in no brackets and no quotes.
pub(super) fn split<'t>(text: &'t str, operator: &str) -> Vec<&'t str> {
    let (mut parts, mut start, mut depth, mut quote) = (Vec::new(), 0, 0, None);
    for (at, c) in text.char_indices() {
        match c {
            '\'' | '"' if quote.is_none_or(|open| open == c) => quote = quote.xor(Some(c)),
            '(' | '[' if quote.is_none() => depth += 1,
            ')' | ']' if quote.is_none() => depth -= 1,
            _ if depth == 0
                && quote.is_none()
                && at >= start
                && text[at..].starts_with(operator) =>
            {
                parts.push(&text[start..at]);
                start = at + operator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

pub(super) fn is_true(value: &Value) -> bool {
    match &value.data {
        Data::List(items) => !items.is_empty(),
        Data::Map(pairs) => !pairs.is_empty(),
        Data::Text(word) | Data::Typed(word) => {
            !["", "false", "no", "0", "null", "~"].contains(&word.to_lowercase().as_str())
        }
    }
}

impl Test {
    pub fn holds(&self, value: Option<&Value>) -> bool {
        value.is_some_and(|value| match self {
            Self::True => is_true(value),
            Self::Defined => true,
            Self::OneOf(words) => words.iter().any(|word| value.as_str() == Some(word)),
            Self::Has(word) => {
                matches!(&value.data, Data::List(items) if items.iter().any(|one| one.as_str() == Some(word)))
            }
            Self::Version(other, orders) => {
                orders.contains(&numbers(value.as_str().unwrap_or_default()).cmp(other))
            }
        })
    }
}
