//! The types that YAML 1.1 gives to a word without quotes, as Ansible's loader applies them.

use regex::regex;
use serde_json::Value as Json;

#[derive(Clone, Copy)]
enum Type {
    Null,
    Boolean(bool),
    Integer,
    Float,
    /// A date, a time, or one of the special keys `<<` and `=`.
    Other,
}

fn type_of(word: &str) -> Option<Type> {
    let integer = regex!(r"^[-+]?(0b[01_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*|0x[0-9a-fA-F_]+)$");
    let float = regex!(
        r"(?x)^(
            ([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?
            |[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*
            |[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)
        )$"
    );
    let date = regex!(
        r"(?x)^[0-9]{4}-(
            [0-9]{2}-[0-9]{2}
            |[0-9]{1,2}-[0-9]{1,2}([Tt]|[\x20\t]+)[0-9]{1,2}:[0-9]{2}:[0-9]{2}(\.[0-9]*)?
             ([\x20\t]*(Z|[-+][0-9]{1,2}(:[0-9]{2})?))?
        )$"
    );
    Some(match word {
        "" | "~" | "null" | "Null" | "NULL" => Type::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Type::Boolean(true)
        }
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Type::Boolean(false)
        }
        "<<" | "=" => Type::Other,
        _ if integer.is_match(word) => Type::Integer,
        _ if float.is_match(word) => Type::Float,
        _ if date.is_match(word) => Type::Other,
        _ => return None,
    })
}

/// Whether Ansible reads the word as something other than a text when it has no quotes.
pub(super) fn is_typed(word: &str) -> bool {
    type_of(word).is_some()
}

/// What Ansible reads the word as. `None` if JSON has no such value, as for a date or infinity.
pub(super) fn to_json(word: &str) -> Option<Json> {
    let digits = word.trim_start_matches(['-', '+']).replace('_', "");
    let sign: i8 = if word.starts_with('-') { -1 } else { 1 };
    match type_of(word) {
        None => Some(word.into()),
        Some(Type::Null) => Some(Json::Null),
        Some(Type::Boolean(value)) => Some(value.into()),
        Some(Type::Integer) => Some((integer(&digits)? * i64::from(sign)).into()),
        Some(Type::Float) => {
            let add = |sum: f64, part: &str| Some(sum * 60.0 + part.parse::<f64>().ok()?);
            let number = digits.split(':').try_fold(0.0, add)? * f64::from(sign);
            serde_json::Number::from_f64(number).map(Json::Number)
        }
        Some(Type::Other) => None,
    }
}

fn integer(digits: &str) -> Option<i64> {
    let (digits, base) = match digits.split_at_checked(2) {
        Some(("0b", rest)) => (rest, 2),
        Some(("0x", rest)) => (rest, 16),
        _ if digits.starts_with('0') => (digits, 8),
        _ => (digits, 10),
    };
    // `1:30` counts in sixties, as minutes and seconds do.
    digits.split(':').try_fold(0_i64, |sum, part| {
        sum.checked_mul(60)?.checked_add(i64::from_str_radix(part, base).ok()?)
    })
}
