//! Finds where in a YAML text something stands, and shows a mistake there.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;

use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use crate::text;

/// Counted with aliases expanded, as Ansible will expand them.
const MAX_VALUES: usize = 200_000;

pub(super) struct Mistake {
    message: String,
    /// Line and column, from 1.
    position: Option<(usize, usize)>,
}

impl Mistake {
    /// A mistake at the key or list item that `path` leads to.
    pub fn at(source: &str, path: &[&str], message: impl Into<String>) -> Self {
        // The parser gives a position only with an error, so raise one there.
        let found = walk(source, Some(path)).err().and_then(|error| error.location());
        Self { message: message.into(), position: found.map(|at| (at.line(), at.column())) }
    }

    pub fn from_parser(source: &str, error: &serde_yaml::Error) -> Self {
        let position = error.location().map(|at| (at.line(), at.column()));
        let whole = error.to_string();
        let mut message = text::regex(r" at line \d+ column \d+").replace(&whole, "").into_owned();
        let line = position.and_then(|(line, _)| source.lines().nth(line - 1)).unwrap_or_default();
        if line.trim_start_matches(' ').starts_with('\t') {
            message = "this line is indented with a tab; YAML needs spaces".into();
        } else if message.contains("inventory: unknown field") {
            message += "; an inventory is a text block, so write `inventory: |`";
        } else if message.contains("unknown field") || message.contains("unknown variant") {
            let mut quoted = message.split('`').skip(1).step_by(2);
            let hint = text::suggestion(quoted.next().unwrap_or_default(), quoted);
            message =
                message.replace("unknown field", "unknown key").replace("variant", "value") + &hint;
        }
        Self { message, position }
    }

    pub fn render(&self, origin: &str, source: &str) -> String {
        let Some((line, column)) = self.position else {
            return format!("{origin}: {}", self.message);
        };
        let shown = text::shorten(source.lines().nth(line - 1).unwrap_or_default(), 120);
        let caret = " ".repeat(column.min(120) - 1);
        format!("{origin}:{line}:{column}: {}\n{line:>5} | {shown}\n      | {caret}^", self.message)
    }
}

/// Refuses duplicate keys, which serde would let overwrite each other, and runaway aliases.
pub(super) fn audit(source: &str) -> Result<(), Mistake> {
    // The parser takes quadratic time over deep brackets before it applies its own limit.
    let mut depth = 0_usize;
    for (number, line) in source.lines().enumerate() {
        for byte in line.bytes() {
            depth = match byte {
                b'[' | b'{' => depth + 1,
                b']' | b'}' => depth.saturating_sub(1),
                _ => depth,
            };
            if depth > 128 {
                let message = "this is nested more than 128 deep".into();
                return Err(Mistake { message, position: Some((number + 1, 1)) });
            }
        }
    }
    walk(source, None).map_err(|error| Mistake::from_parser(source, &error))
}

fn walk(source: &str, target: Option<&[&str]>) -> Result<(), serde_yaml::Error> {
    Walk { target, values: &Cell::new(0) }.deserialize(serde_yaml::Deserializer::from_str(source))
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    /// The rest of the path, while this value lies on it.
    target: Option<&'a [&'a str]>,
    values: &'a Cell<usize>,
}

impl Walk<'_> {
    fn below(self, name: &str) -> Self {
        let rest = self.target.and_then(|path| path.strip_prefix(&[name]));
        Self { target: self.target.zip(rest).map(|(path, _)| &path[1..]), ..self }
    }

    fn arrive<E: de::Error>(self) -> Result<(), E> {
        self.values.set(self.values.get() + 1);
        if self.values.get() > MAX_VALUES {
            return Err(E::custom(format!(
                "with its aliases expanded this has over {MAX_VALUES} values"
            )));
        }
        if self.target.is_some_and(<[_]>::is_empty) { Err(E::custom("here")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $kind:ty),*) => {
        $(fn $method<E: de::Error>(self, _: $kind) -> Result<(), E> { self.arrive() })*
    };
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("YAML")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.arrive()
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.arrive()
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant::<String>()?.1.newtype_variant_seed(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        self.arrive()?;
        let mut index = 0;
        while list.next_element_seed(self.below(&index.to_string()))?.is_some() {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.arrive()?;
        let mut seen = HashSet::new();
        while let Some(value) = map.next_key_seed(Key { parent: self, seen: &mut seen })? {
            map.next_value_seed(value)?;
        }
        Ok(())
    }
}

struct Key<'a, 'b> {
    parent: Walk<'a>,
    seen: &'b mut HashSet<String>,
}

impl<'de, 'a> DeserializeSeed<'de> for Key<'a, '_> {
    type Value = Walk<'a>;
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Walk<'a>, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Key<'a, '_> {
    type Value = Walk<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key; a value that starts with {{ needs quotes")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Walk<'a>, E> {
        if !self.seen.insert(key.to_owned()) {
            return Err(E::custom(format!("duplicate key `{key}`; keep one")));
        }
        let value = self.parent.below(key);
        value.arrive().map(|()| value)
    }
}
