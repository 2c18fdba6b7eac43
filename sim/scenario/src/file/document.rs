//! A scenario's keys with `--set` applied, and the way back from a key to its line or its flag.

use std::collections::HashMap;

use serde::Deserialize;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml::{Spanned, Table, Value};
use weir_input::Mistake;
use weir_input::names::{folded, same};

use crate::Assignment;

/// The deepest key that `--set` takes.
const MAX_DEPTH: usize = 16;

pub(crate) struct Document<'a> {
    text: &'a str,
    assignments: &'a [Assignment],
    pub(super) root: Value,
}

impl<'a> Document<'a> {
    pub(crate) fn parse(text: &'a str, assignments: &'a [Assignment]) -> Result<Self, String> {
        let table = DeTable::parse(text).map(|table| Spanned::new(table.span(), DeValue::Table(table.into_inner())));
        let root = table.and_then(plain).map_err(|error| syntax(text, &error))?;
        let mut document = Self { text, assignments, root };
        for Assignment { key, value } in assignments {
            let place = entry(&mut document.root, key).map_err(|why| format!("--set {key:.100}: {why}"))?;
            *place = DeValue::parse(value).and_then(plain).unwrap_or_else(|_| value.as_str().into());
        }
        refuse_twins(&document.root).map_err(|mistake| document.locate(mistake))?;
        Ok(document)
    }

    /// The message of a mistake: its line or its flags, its key and its cause.
    pub(crate) fn locate(&self, Mistake { key, why }: Mistake) -> String {
        let Some(scope) = key else { return why };
        let key = self.first_named(&scope, &why).unwrap_or(scope.clone());
        let flag = |set: &Assignment| format!("--set {:.100}", set.to_string());
        let (place, is_plain) = match self.assignments.iter().rfind(|set| covers(&set.key, &key)) {
            Some(set) => (vec![flag(set)], covers(&scope, &set.key)),
            None => {
                let flags = self.assignments.iter().filter(|set| !scope.is_empty() && covers(&scope, &set.key));
                let line = self.line(&key).map(|line| format!("line {line}"));
                (line.into_iter().chain(flags.map(flag)).collect(), false)
            }
        };
        let parts = [place.join(", "), if is_plain { String::new() } else { scope }, why];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }

    /// Of the keys under `scope` that are set, the one that a message speaks of first.
    fn first_named(&self, scope: &str, why: &str) -> Option<String> {
        let spaced = |text: &str| format!(" {} ", text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), " "));
        let mut keys = Vec::new();
        leaves(get(&self.root, scope)?, scope, &mut keys);
        let words = spaced(why);
        let place = |key: &str| {
            let name = key.rsplit('.').next()?;
            // These are also words of any sentence, so they count only in quotes or after their table.
            let is_word = ["a", "at", "from", "to"].iter().any(|word| same(name, word));
            if is_word && !why.contains(&format!("`{name}`")) && !why.contains(key) {
                return None;
            }
            words.find(&spaced(name))
        };
        keys.into_iter().filter_map(|key| Some((place(&key)?, key))).min().map(|(_, key)| key)
    }

    /// Lines are sought only once there is a mistake, so the text is parsed again.
    fn line(&self, key: &str) -> Option<usize> {
        let root = DeValue::Table(DeTable::parse(self.text).ok()?.into_inner());
        let (mut value, mut start) = (&root, None);
        for part in key.split('.') {
            let (span, inner) = match value {
                DeValue::Table(table) => {
                    let spellings = table.iter().filter(|(name, _)| same(name.get_ref(), part));
                    spellings.map(|(name, inner)| (name.span(), inner)).max_by_key(|(span, _)| span.start)?
                }
                _ => value.get(part.parse::<usize>().ok()?).map(|item| (item.span(), item))?,
            };
            (value, start) = (inner.get_ref(), Some(span.start));
        }
        start.map(|start| line_at(self.text, start))
    }
}

/// A value without its places in the text.
fn plain(mut value: Spanned<DeValue>) -> Result<Value, toml::de::Error> {
    keep_thousands(value.get_mut());
    Value::deserialize(ValueDeserializer::from(value))
}

/// To TOML `1.000` is 1, but to its author it may be a thousand. As text it is refused where it could be either.
fn keep_thousands(value: &mut DeValue) {
    match value {
        DeValue::Float(float) if float.as_str().ends_with(".000") => {
            *value = DeValue::String(float.as_str().to_owned().into())
        }
        DeValue::Array(items) => items.iter_mut().for_each(|item| keep_thousands(item.get_mut())),
        DeValue::Table(table) => table.iter_mut().for_each(|(_, inner)| keep_thousands(inner.get_mut())),
        _ => {}
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Whether `key` is `outer` or lies under it.
fn covers(outer: &str, key: &str) -> bool {
    let mut parts = key.split('.');
    outer.is_empty() || outer.split('.').all(|part| parts.next().is_some_and(|its| same(part, its)))
}

/// The value of a dotted key, however the document spells it.
pub(super) fn get<'a>(root: &'a Value, key: &str) -> Option<&'a Value> {
    key.split_terminator('.').try_fold(root, |value, part| match value {
        Value::Table(table) => table.iter().find(|(name, _)| same(name, part)).map(|(_, inner)| inner),
        _ => value.get(part.parse::<usize>().ok()?),
    })
}

/// The place of a dotted key, which is made if need be. A number picks an item of a list, or the next number adds one.
pub(super) fn entry<'a>(root: &'a mut Value, key: &str) -> Result<&'a mut Value, String> {
    let parts: Vec<_> = key.split('.').collect();
    if parts.len() > MAX_DEPTH || parts.contains(&"") {
        return Err("write a key as in switch.buffer or flows.0.size".into());
    }
    parts.iter().enumerate().try_fold(root, |place, (depth, part)| {
        let holds_items = parts.get(depth + 1).is_some_and(|next| next.parse::<usize>().is_ok());
        let empty = if holds_items { Value::Array(Vec::new()) } else { Table::new().into() };
        match place {
            Value::Table(table) => {
                let name = table.keys().find(|name| same(name, part)).map_or(*part, String::as_str).to_owned();
                Ok(table.entry(name).or_insert(empty))
            }
            Value::Array(items) => {
                let count = items.len();
                items.extend((part.parse() == Ok(count)).then_some(empty));
                part.parse().ok().and_then(|index: usize| items.get_mut(index)).ok_or_else(|| {
                    format!("{part:?} must be the number of one of {count} items, from 0, or {count} to add one")
                })
            }
            _ => Err(format!("{part:?} follows a key that has no keys of its own")),
        }
    })
}

/// The dotted keys under `value` that are no tables.
fn leaves(value: &Value, key: &str, found: &mut Vec<String>) {
    for (name, inner) in value.as_table().into_iter().flatten() {
        let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
        if inner.is_table() { leaves(inner, &key, found) } else { found.push(key) }
    }
}

/// Refuses two spellings of one key in one table.
fn refuse_twins(value: &Value) -> Result<(), Mistake> {
    let mut seen = HashMap::new();
    for (name, inner) in value.as_table().into_iter().flatten() {
        if let Some(first) = seen.insert(folded(name).collect::<String>(), name) {
            return Err(Mistake::at(name)(format!("{first:?} and {name:?} are the same key; keep one")));
        }
        refuse_twins(inner).map_err(|mistake| mistake.within(name))?;
    }
    let mut items = value.as_array().into_iter().flatten().enumerate();
    items.try_for_each(|(index, item)| refuse_twins(item).map_err(|mistake| mistake.within(index)))
}

/// The message for text that is no TOML.
fn syntax(text: &str, error: &toml::de::Error) -> String {
    let offset = error.span().map_or(0, |span| span.start);
    let (before, after) = text.split_at_checked(offset).unwrap_or(("", text));
    let (before, after) = (before.rsplit('\n').next().unwrap_or(before), after.lines().next().unwrap_or(after));
    let line = format!("{before}{after}");
    let unseen = line.trim_end_matches('\r').chars().find(|letter| letter.is_whitespace() && !" \t".contains(*letter));
    let why = match (unseen, bare_value(before, after)) {
        (Some('\r'), _) => "its lines end in CR alone; save it with LF or CRLF".into(),
        (Some(space), _) => format!("it has the character {}; write a plain space", space.escape_unicode()),
        (_, Some((key, value))) => format!("this value needs straight quotes: write {key} = {}", Value::from(value)),
        _ if before.contains('\\') => "a path with backslashes needs single quotes, as in 'C:\\data'".into(),
        _ => format!("{}, in `{:.80}`", error.message(), line.trim()),
    };
    format!("line {}: {why}", line_at(text, offset))
}

/// The key and the unquoted value between these halves of a line.
fn bare_value(before: &str, after: &str) -> Option<(String, String)> {
    let (key, start) = before.rsplit_once('=')?;
    let ends: &[char] = if key.contains('{') { &['#', ',', '}'] } else { &['#'] };
    let value = format!("{start}{after}");
    let value = value.split(ends).next()?.trim().trim_matches(['“', '”', '‘', '’']);
    let is_bare = !value.is_empty() && !value.contains(['"', '\'', '[', '{', '=']) && !key.contains('#');
    let key = key.rsplit(['{', ',']).next()?.trim();
    is_bare.then(|| (key.into(), value.into()))
}
